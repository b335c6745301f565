#pragma once

#include "transforms/quantize/OpFormat.h"

#include "llvm/ADT/MapVector.h"

#include <functional>

namespace tac::quantize {

class FormatBuilder;

/// The new format of each op, in module order.
using OpFormats = llvm::MapVector<mlir::Operation *, OpFormat>;

/// Replaces the requested formats by the best mix above the accuracy floor, or reports why there is
/// none. That takes the devices' costs and the solver, which this library does not know.
using FormatChooser =
    std::function<llvm::LogicalResult(const std::shared_ptr<FormatBuilder> &, OpFormats &)>;

/// Returns why the devices could not run `op` in the format of its copy, or an empty string.
using FormatFilter = std::function<std::string(tfl::Operator op, tfl::Operator copy)>;

/// What the devices contribute to the choice of formats. Either part may be null.
struct FormatPolicy {
  FormatChooser choose;
  FormatFilter whyRefused;
};

} // namespace tac::quantize
