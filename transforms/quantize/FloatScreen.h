// Decides which ops must stay float whatever scales they would get, and warns about the ranges that
// are to blame.
#pragma once

#include "transforms/quantize/Scales.h"
#include "transforms/quantize/TensorRanges.h"
#include "transforms/quantize/Variables.h"

namespace tac::quantize {

class FloatScreen {
public:
  /// All the arguments must outlive this object. A tensor in `pins` has its type already.
  FloatScreen(mlir::ModuleOp module, const Options &options, quantization::WeightStore &store,
              const TensorRanges &ranges, const Scales::Given &pins,
              const WholeNumbers &wholeNumbers);

  /// Keeps the input of a slice or split in float if its scale would round away one of the results.
  void protectSmallParts(tfl::Operator op);
  /// Keeps the ops that update a variable in float, if their rounding errors would pile up in it.
  void protectLoop(const Variables &variables, const Variable &variable);

  /// Returns why the op stays float, or an empty string. It must be called in program order, after
  /// the two functions above.
  std::string whyStaysFloat(tfl::Operator op);
  /// Whether no scale suits the tensor. The first call for such a tensor warns.
  bool isTooWide(mlir::Value tensor);

  /// Only the first few warnings are shown.
  void warn(mlir::Value tensor, const llvm::Twine &message);
  void reportOmittedWarnings(mlir::MLIRContext *context) const;

private:
  void markOutliers(mlir::Value tensor);
  /// Propagates the mark for outliers through data movement and elementwise arithmetic, until the
  /// range shrinks enough to show that the outliers are gone.
  void propagateOutliers(tfl::Operator op);

  const Options &options;
  quantization::Storage storage;
  quantization::WeightStore &store;
  const TensorRanges &ranges;
  const Scales::Given &pins;
  const WholeNumbers &wholeNumbers;
  llvm::DenseMap<mlir::Value, bool> wide;
  /// The wide tensors that have outliers, and whose small values still matter.
  llvm::DenseSet<mlir::Value> hasOutliers;
  llvm::DenseSet<mlir::Operation *> loopControl, batchReductions;
  size_t warnings = 0;
};

} // namespace tac::quantize
