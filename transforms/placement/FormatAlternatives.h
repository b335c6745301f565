// The alternative number formats of each op, for when the solver chooses formats.
#pragma once

#include "transforms/placement/Legalizer.h"
#include "transforms/quantize/OpFormat.h"

namespace tac {

/// One op in another format.
struct FormatAlternative {
  quantize::OpFormat format;
  /// A copy of the op in that format. It is outside the module, and uses none of the module's
  /// values.
  tfl::Operator copy;
  /// The penalty that the solver pays for this format's quantization noise.
  solver::Cost noisePrice = 0;
};

class FormatAlternatives {
public:
  /// Checks the options against the module, and chooses scales. The result is null, with a warning,
  /// if no format can change.
  static mlir::FailureOr<std::shared_ptr<FormatAlternatives>>
  create(mlir::ModuleOp module, const quantize::Options &options);

  FormatAlternatives(mlir::ModuleOp module, const quantize::Options &options);

  /// Adds a variant for each op in each other format, and for each rewrite of it in that format,
  /// with a choice for each device that runs the variant.
  void addChoices(ModelProblem &model, Legalizer &legalizer, const PlacementSettings &settings);

  /// Null if the op cannot take the format.
  const FormatAlternative *find(mlir::Operation *op, Format format) const;

  /// Gives these ops their new formats, with conversions between them and the others.
  mlir::LogicalResult apply(const llvm::DenseMap<mlir::Operation *, Format> &chosen);

private:
  std::optional<quantize::OpFormat> formatOf(tfl::Operator op, Format format);
  void addAlternative(tfl::Operator op, Format format);
  void limitSecondRounding();
  mlir::Value operandOfCopy(mlir::OpBuilder &builder, mlir::Value operand,
                            const quantize::OpFormat::Operand &wanted, Format format);
  void exposeResults(tfl::Operator op, Format format);
  void addChoices(ModelProblem &model, Legalizer &legalizer, const PlacementSettings &settings,
                  Format format);

  mlir::ModuleOp module;
  quantize::Options options;
  quantization::WeightStore ownStore;
  quantization::WeightStore &store;
  quantize::Scales scales;
  /// Holds the copies. Copies in one format are connected like the original ops, so that rules and
  /// rewrites see the neighbours that an op would have if they all took that format.
  mlir::Block copies;
  llvm::DenseMap<std::pair<mlir::Operation *, int>, FormatAlternative> alternatives;
  /// Maps each non-constant tensor of the copies to the original tensor in the module.
  llvm::DenseMap<mlir::Value, mlir::Value> originals;
  /// The ops whose weights must not be rounded a second time.
  llvm::DenseSet<mlir::Operation *> tooNoisy;
};

} // namespace tac
