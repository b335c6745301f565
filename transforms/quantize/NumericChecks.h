// Inserts NumericVerify ops, with which the stock runtime compares quantized and float results.
#pragma once

#include "transforms/quantize/ApplyFormats.h"

namespace tac::quantize {

class NumericChecks {
public:
  /// Adds a float copy of each op as a reference. It must be called before the ops are quantized.
  NumericChecks(mlir::ModuleOp module, const OpFormats &formats, NumericVerify mode);
  /// Adds the comparisons, once the ops are quantized.
  void connect();

private:
  /// An op to be quantized, and its float copy.
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Operation *>> copies;
};

} // namespace tac::quantize
