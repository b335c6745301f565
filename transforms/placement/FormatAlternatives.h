// The alternative number formats of each op, for when the solver chooses formats.
#pragma once

#include "transforms/placement/Legalizer.h"
#include "transforms/quantize/FormatBuilder.h"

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
  /// For `--precision=auto`. It checks the options against the module. The result is null, with a
  /// warning, if no format can change.
  static mlir::FailureOr<std::shared_ptr<FormatAlternatives>>
  create(mlir::ModuleOp module, const quantize::Options &options);

  /// If `widensOnly`, each op is offered the requested format and wider ones.
  FormatAlternatives(std::shared_ptr<quantize::FormatBuilder> builder, bool widensOnly);

  /// Adds a variant for each op in each other format, and for each rewrite of it in that format,
  /// with a choice for each device that runs the variant.
  void addChoices(ModelProblem &model, Legalizer &legalizer, const PlacementSettings &settings);

  /// The formats other than `kAsWritten`.
  auto all() const { return llvm::seq<Format>(1, static_cast<Format>(formats.size())); }
  std::string nameOf(Format format) const;
  /// Whether some op is offered quantized data of two widths.
  bool mixesWidths() const { return hasTwoWidths; }
  /// Null if the op cannot take the format.
  const FormatAlternative *find(mlir::Operation *op, Format format) const;
  /// Returns the format that the options ask for, or `kAsWritten` if the op cannot take it.
  Format requestedOf(mlir::Operation *op) const { return requested.lookup(op); }

  /// Returns the drafts of these formats, and notes why the other ops stay float.
  quantize::OpFormats select(const llvm::DenseMap<mlir::Operation *, Format> &chosen);
  /// Gives these ops their new formats, with conversions between them and the others.
  mlir::LogicalResult apply(const llvm::DenseMap<mlir::Operation *, Format> &chosen);

  const std::shared_ptr<quantize::FormatBuilder> builder;
  const bool widensOnly;

private:
  void listFormats(const PlacementSettings &settings);
  bool isOffered(tfl::Operator op, const solver::Node &node, Format format, const System &system);
  bool suitsDevice(const solver::Node &node, Format format, int device, const System &system) const;
  void addAlternative(tfl::Operator op, Format format);
  void limitSecondRounding();
  solver::Cost noisePriceOf(tfl::Operator op, const quantize::OpFormat &format) const;
  mlir::Value operandOfCopy(mlir::OpBuilder &copier, mlir::Value operand,
                            const quantize::ConvertedOperand &wanted, Format format);
  void exposeResults(tfl::Operator op, Format format);
  void addChoices(ModelProblem &model, Legalizer &legalizer, const PlacementSettings &settings,
                  Format format);
  void joinVariableAccesses(ModelProblem &model) const;
  void enforceBindingRules(ModelProblem &model) const;

  mlir::ModuleOp module;
  const quantize::Options &options;
  /// Indexed by `Format`. The first entry stands for `kAsWritten`.
  llvm::SmallVector<quantize::NumberFormat> formats;
  /// The format for devices that refuse a scale for each channel, if there is one.
  Format perTensor = solver::kNone;
  /// Indexed by device. False if no op with 16-bit data could run there.
  llvm::SmallVector<bool> takes16Bits;
  bool hasTwoWidths = false, hasSensitivities = false;
  /// Holds the copies. Copies in one format are connected like the original ops, so that rules and
  /// rewrites see the neighbours that an op would have if they all took that format.
  mlir::Block copies;
  llvm::DenseMap<std::pair<mlir::Operation *, Format>, std::unique_ptr<FormatAlternative>>
      alternatives;
  llvm::DenseMap<mlir::Operation *, Format> requested;
  /// Maps each non-constant tensor of the copies to the original tensor in the module.
  llvm::DenseMap<mlir::Value, mlir::Value> originals;
  /// The ops whose weights must not be rounded a second time.
  llvm::DenseSet<mlir::Operation *> tooNoisy;
};

} // namespace tac
