// The formats that change only an op's constants, and so need no ranges.
#pragma once

#include "transforms/quantize/OpFormat.h"

#include <map>

namespace tac::quantize {

class WeightFormats {
public:
  WeightFormats(mlir::ModuleOp module, WeightRounder &rounder, const WholeNumbers &wholeNumbers)
      : module(module), rounder(rounder), store(rounder.store), wholeNumbers(wholeNumbers) {}

  /// Returns the op in that format, or in the nearest one that its kernels have. Returns nullopt if
  /// it has no constant that is worth converting. For a lookup, any scheme may be given.
  std::optional<OpFormat> of(tfl::Operator op, NumberFormat wanted, Effort effort);

  /// The ops that keep f32 constants although fp16 was wanted.
  llvm::DenseSet<mlir::Operation *> spared;
  /// The ops whose weights are expanded on loading because of a kernel's limit, with that limit.
  llvm::DenseMap<mlir::Operation *, std::string> expanded;

private:
  bool fitsHalf(mlir::Value constant);
  bool feedsIntegerOps(mlir::Operation *op);
  std::optional<OpFormat> withF16Constants(tfl::Operator op, Effort effort);
  llvm::SmallVector<mlir::OpOperand *> weightsOf(tfl::Operator op);
  std::optional<OpFormat> withIntegerWeights(tfl::Operator op,
                                             llvm::ArrayRef<mlir::OpOperand *> weights,
                                             NumberFormat wanted, Effort effort);
  std::optional<OpFormat> asLookup(tfl::Operator op, NumberFormat wanted, Effort effort);

  mlir::ModuleOp module;
  WeightRounder &rounder;
  quantization::WeightStore &store;
  const WholeNumbers &wholeNumbers;
  std::optional<llvm::DenseSet<mlir::Operation *>> beforeIntegers;
};

} // namespace tac::quantize
