#include "transforms/quantize/Passes.h"

#include "transforms/quantize/QuantizeModel.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_DEQUANTIZE
#include "transforms/quantize/Passes.h.inc"

namespace {

class Dequantize : public impl::DequantizeBase<Dequantize> {
  void runOnOperation() override { dequantizeModel(getOperation()); }
};

} // namespace

} // namespace tac::quantize
