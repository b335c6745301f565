// Decides which ops may be quantized, given the available kernels and the user's options.
#pragma once

#include "dialect/Interfaces.h"
#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Returns the op's f32 data and weight tensors, and its weights if it is hybrid. Quantizing the op
/// means giving all of them a quantized type.
llvm::SmallVector<tfl::OperatorTensor, 4> floatTensorsOf(tfl::Operator op);

/// Returns the op's scale rule. A custom op that the user has declared has unconstrained scales.
tfl::ScaleRule ruleOf(tfl::Operator op, const Options &options);

/// Whether `holder`, or an op of the source that it replaces, matches the name and one of the
/// kinds. A null name matches every op, and so does an empty list of kinds.
bool standsFor(mlir::Operation *holder, const Pattern *name,
               llvm::ArrayRef<std::string> kinds = {});
/// Whether a block list names the op.
bool isKept(tfl::Operator op, const Options &options);
/// Reports an entry of the options' lists that matches no op.
mlir::LogicalResult checkLists(mlir::ModuleOp module, const Options &options);

/// Whether the op has float computation to quantize. Conversions and integer ops do not.
bool computesOnFloats(tfl::Operator op);
/// Returns why the op's kind or a block list rules out a quantized kernel, or an empty string.
std::string whyNoKernel(tfl::Operator op, const Options &options);
/// Returns why the op must stay float regardless of its ranges, or an empty string.
std::string whyIneligible(tfl::Operator op, const Options &options);

} // namespace tac::quantize
