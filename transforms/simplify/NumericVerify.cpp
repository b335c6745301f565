#include "transforms/simplify/NumericVerify.h"

#include "dialect/ops/Opaque.h"

#include "flatbuffers/flexbuffers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

Operation *createNumericVerify(OpBuilder &builder, Location location, Type type,
                               ValueRange quantizedAndFloat, float tolerance, bool failsOutside) {
  flexbuffers::Builder options;
  options.Map([&] {
    options.Float("tolerance", tolerance);
    options.Bool("log_if_failed", failsOutside);
  });
  options.Finish();
  auto bytes =
      tfl::ConstBytesAttr::get(builder.getContext(), llvm::toStringRef(options.GetBuffer()));
  return tfl::CustomOp::create(builder, location, type, quantizedAndFloat, "NumericVerify", bytes);
}

} // namespace tac
