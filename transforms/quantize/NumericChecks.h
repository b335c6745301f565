// NumericVerify ops, by which the stock runtime compares quantized results with float ones.
#pragma once

#include "transforms/quantize/ApplyFormats.h"

namespace tac::quantize {

class NumericChecks {
public:
  /// Adds the float copies. The ops must still be float.
  NumericChecks(mlir::ModuleOp module, const OpFormats &formats, NumericVerify mode);
  /// Adds the comparisons, once the ops are quantized.
  void connect();

private:
  /// An op to be quantized, and its float copy.
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Operation *>> copies;
};

} // namespace tac::quantize
