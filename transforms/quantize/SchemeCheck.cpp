#include "transforms/quantize/SchemeCheck.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "transforms/quantize/Eligibility.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;

namespace tac::quantize {

/// Whether ops of that precision are a valid input or output of the scheme.
static bool takes(Scheme scheme, StringRef precision) {
  if (precision == "f32" || precision == tfl::kHybridPrecision)
    return true;
  if (!needsRanges(scheme))
    return false;
  return scheme == Scheme::Int16x8 ? precision == "i16" : precision == "i8" || precision == "u8";
}

LogicalResult checkSchemeApplies(ModuleOp module, const Options &options) {
  // Decide by the layers with weights, so that a final float softmax does not make an int8 model
  // count as float.
  std::set<StringRef> ofLayers;
  std::set<StringRef> ofAll;
  module.walk([&](tfl::Operator op) {
    if (op->hasTrait<tfl::trait::Converts>() || tfl::expandsConstant(op))
      return;
    StringRef precision = tfl::precisionOf(op);
    if (precision != tfl::kHybridPrecision && computesOnFloats(op))
      precision = "f32";
    ofAll.insert(precision);
    if (op.getFacts().work != tfl::Work::None)
      ofLayers.insert(precision);
  });
  const std::set<StringRef> &precisions = ofLayers.empty() ? ofAll : ofLayers;
  if (precisions.empty() ||
      llvm::any_of(precisions, [&](StringRef own) { return takes(options.scheme, own); }))
    return success();
  bool wasFloat = llvm::any_of(precisions, [](StringRef own) {
    return llvm::is_contained<StringRef>({"i8", "u8", "i16"}, own);
  });
  return emitError(UnknownLoc::get(module.getContext()))
         << "--quantize=" << nameOf(options.scheme) << " does not apply, since the model's "
         << (ofLayers.empty() ? "ops" : "layers") << " are " << llvm::join(precisions, " and ")
         << (wasFloat ? "; quantize the float model instead, which -tac-dequantize approximates"
                      : "; leave it out");
}

} // namespace tac::quantize
