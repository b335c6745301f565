// The integer format of a fused LSTM: int8 data, weights and hidden state, int32 biases, and an
// int16 cell.
#pragma once

#include "transforms/quantize/OpFormat.h"

namespace tac::quantize {

/// Whether the op is the LSTM that has integer kernels in both LiteRT and TFLite Micro.
bool isSequenceLstm(mlir::Operation *op);
/// Returns the variable tensor that holds such an op's cell.
mlir::Value cellStateOf(mlir::Operation *lstm);

/// Returns why the integer format cannot be built for the LSTM, or an empty string. The variants
/// that some kernel lacks are among the kernel limits instead.
llvm::StringRef whyLstmStaysFloat(tfl::Operator lstm);

/// `scales.mayQuantize(lstm)` must hold.
OpFormat integerLstmFormat(tfl::Operator lstm, const Scales &scales, NumberFormat wanted,
                           WeightRounder &rounder, Effort effort);

/// Appends the absent operands that an old file leaves out, since TFLite Micro requires them all.
void completeLstmOperands(mlir::Operation *lstm);

} // namespace tac::quantize
