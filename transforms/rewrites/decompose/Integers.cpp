#include "transforms/rewrites/decompose/Integers.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Datum.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::decompose {

namespace {

/// Casts the stored values to `element`. LiteRT's cast ignores quantization scales.
Value castTo(Emitter &emitter, Value tensor, Type element) {
  NamedAttrList options;
  options.set(decomp::kResultType, TypeAttr::get(element));
  FailureOr<ValueRange> results = emitter.builtin("cast", tensor, options);
  return failed(results) ? nullptr : results->front();
}

bool checkIntegers(Emitter &emitter, Value tensor) {
  return getElementTypeOrSelf(tensor).isSignlessInteger(32) ||
         succeeded(emitter.fail(llvm::formatv("it needs i32, but has {0}", tensor.getType())));
}

/// factor = (high * 2^15 + low) * 2^(left - 31 - right), with 30 significant bits.
struct FixedPoint {
  SmallVector<int64_t> left, high, low, half, right;

  void add(double factor) {
    int exponent = 0;
    int64_t mantissa = std::min<int64_t>(
        std::llround(std::ldexp(std::frexp(factor, &exponent), 30)), (1 << 30) - 1);
    int shift = -1 - exponent;
    // With a factor below about 2^-31, every product rounds to 0.
    if (shift > 30)
      std::tie(mantissa, shift) = std::pair(0, 1);
    // Always shift right by at least one bit, for rounding.
    left.push_back(int64_t{1} << std::max(1 - shift, 0));
    right.push_back(std::max(shift, 1));
    half.push_back(int64_t{1} << (right.back() - 1));
    high.push_back(mantissa >> 15);
    low.push_back(mantissa & 0x7fff);
  }
};

} // namespace

Value rawData(Emitter &emitter, Value quantized) {
  constexpr size_t kMaxValues = size_t{1} << 26;
  std::optional<tfl::Element> storage = tfl::elementOf(quantized.getType());
  if (!tfl::isQuantized(quantized) || !storage || tfl::bitWidth(*storage) > 32) {
    (void)emitter.fail(
        llvm::formatv("{0} is not quantized in 32 bits or fewer", quantized.getType()));
    return nullptr;
  }
  Type wide = emitter.out.attributes().getI32Type();
  std::optional<std::vector<double>> stored = tfl::storedNumbers(quantized, kMaxValues);
  if (!stored)
    return castTo(emitter, quantized, wide);
  auto type = RankedTensorType::get(tfl::storedShape(quantized), wide);
  auto values = llvm::map_to_vector(*stored, [](double n) { return static_cast<int32_t>(n); });
  return emitter.out.constant(DenseElementsAttr::get(type, ArrayRef(values)), wide);
}

Value fromRaw(Emitter &emitter, Value integers, Value like) {
  if (!checkIntegers(emitter, integers))
    return nullptr;
  return castTo(emitter, integers, getElementTypeOrSelf(like));
}

Value rescale(Emitter &emitter, Value integers, Attribute factors) {
  if (!checkIntegers(emitter, integers))
    return nullptr;
  tfl::Datum given = tfl::Datum::ofOption(factors);
  FixedPoint fixed;
  for (const tfl::Datum &item : given.list() ? *given.list() : tfl::Datum::List{given}) {
    double factor = item.number().value_or(-1);
    if (std::isnan(factor) || factor < 0 || factor >= 0x1p24) {
      (void)emitter.fail(item.text() + " is not a factor from 0 to 2^24");
      return nullptr;
    }
    fixed.add(factor);
  }

  auto apply = [&](StringRef builtin, Value a, Value b) -> Value {
    if (!a || !b)
      return nullptr;
    std::array operands = {a, b};
    FailureOr<ValueRange> results = emitter.builtin(builtin, operands);
    return failed(results) ? nullptr : results->front();
  };
  auto of = [&](ArrayRef<int64_t> values) {
    Builder &builder = emitter.out.attributes();
    return emitter.constant(given.list() && values.size() != 1
                                ? Attribute(builder.getI64ArrayAttr(values))
                                : builder.getI64IntegerAttr(values.front()));
  };
  // The runtime has no 64-bit shift, so the product is built from halves, each of which fits i32.
  Value x = integers;
  if (llvm::any_of(fixed.left, [](int64_t scale) { return scale != 1; }))
    x = apply("mul", x, of(fixed.left));
  Value high = of(fixed.high);
  Value low = of(fixed.low);
  Value upper = apply("right_shift", x, of(16));
  Value lower = apply("sub", x, apply("mul", upper, of(1 << 16)));
  Value sum = apply("mul", lower, low);
  for (auto [bits, part, factor] :
       {std::tuple{15, lower, high}, std::tuple{1, upper, low}, std::tuple{15, upper, high}}) {
    Value carry = apply("right_shift", sum, of(bits));
    sum = apply("add", apply("mul", part, factor), carry);
  }
  Value rounded = apply("add", sum, of(fixed.half));
  return apply("right_shift", rounded, of(fixed.right));
}

} // namespace tac::decompose
