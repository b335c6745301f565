// Tells the user what quantization has done, in remarks and in attributes that reports read.
#pragma once

#include "transforms/quantize/FormatBuilder.h"

namespace tac::quantize {

/// Records on each op why it stays float, and summarizes the formats in a remark.
void reportFormats(const FormatBuilder &builder, const OpFormats &formats);

/// Records why the op has not kept the format `from`. `to` is null if it stays as it is.
void recordWidening(FormatBuilder &builder, tfl::Operator op, const OpFormat &from,
                    const OpFormat *to);
/// Records the expected noise on the module.
void recordAccuracy(const FormatBuilder &builder, double noise, bool isWidened);

/// Whether `wide` rounds neither data nor weights more coarsely than `narrow` does.
bool isAtLeastAsWide(NumberFormat wide, NumberFormat narrow);

} // namespace tac::quantize
