#include "dialect/ElementTypes.h"

#include "dialect/compat/TensorFlow.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <array>
#include <cmath>

using namespace mlir;

namespace tac::tfl {

namespace {

enum class Family : uint8_t { Signed, Unsigned, Float, Other };

struct Description {
  StringLiteral name;
  unsigned bits;
  Family family;
};

using enum Family;

constexpr std::array<Description, kElementCount> kDescriptions = {{
    {"f32", 32, Float},     {"f16", 16, Float},      {"i32", 32, Signed},
    {"u8", 8, Unsigned},    {"i64", 64, Signed},     {"string", 64, Other},
    {"bool", 8, Other},     {"i16", 16, Signed},     {"complex64", 64, Other},
    {"i8", 8, Signed},      {"f64", 64, Float},      {"complex128", 128, Other},
    {"u64", 64, Unsigned},  {"resource", 64, Other}, {"variant", 64, Other},
    {"u32", 32, Unsigned},  {"u16", 16, Unsigned},   {"i4", 4, Signed},
    {"bf16", 16, Float},    {"i2", 2, Signed},       {"u4", 4, Unsigned},
    {"f8e4m3fn", 8, Float}, {"f8e5m2", 8, Float},
}};

const Description &describe(Element element) { return kDescriptions[static_cast<size_t>(element)]; }

std::optional<Element> integerElement(unsigned bits, bool isSigned) {
  if (bits == 1)
    return Element::Bool;
  for (auto [index, description] : llvm::enumerate(kDescriptions))
    if (description.bits == bits && description.family == (isSigned ? Signed : Unsigned))
      return static_cast<Element>(index);
  return std::nullopt;
}

/// `getElementTypeOrSelf` with a fast path for ranked tensors, which avoids an interface lookup.
Type scalarOf(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked ? ranked.getElementType() : getElementTypeOrSelf(type);
}

} // namespace

ArrayRef<StringRef> elementNames() {
  static const auto names = llvm::map_to_vector(
      kDescriptions, [](const Description &description) -> StringRef { return description.name; });
  return names;
}

std::optional<Element> elementNamed(StringRef name) {
  size_t position = llvm::find(elementNames(), name) - elementNames().begin();
  return position < kElementCount ? std::optional(static_cast<Element>(position)) : std::nullopt;
}

StringRef nameOf(Element element) { return describe(element).name; }

unsigned bitWidth(Element element) { return describe(element).bits; }

bool hasFixedWidth(Element element) {
  return element != Element::String && element != Element::Resource && element != Element::Variant;
}

bool isFloat(Element element) { return describe(element).family == Float; }

Type typeOf(Element element, MLIRContext *context) {
  switch (element) {
  case Element::F32:
    return Float32Type::get(context);
  case Element::F16:
    return Float16Type::get(context);
  case Element::BF16:
    return BFloat16Type::get(context);
  case Element::F64:
    return Float64Type::get(context);
  case Element::F8E4M3FN:
    return Float8E4M3FNType::get(context);
  case Element::F8E5M2:
    return Float8E5M2Type::get(context);
  case Element::Complex64:
    return ComplexType::get(Float32Type::get(context));
  case Element::Complex128:
    return ComplexType::get(Float64Type::get(context));
  case Element::Bool:
    return IntegerType::get(context, 1);
  case Element::String:
    return tf::StringType::get(context);
  case Element::Resource:
    return tf::ResourceType::get(context, {});
  case Element::Variant:
    return tf::VariantType::get(context, {});
  default:
    return IntegerType::get(context, bitWidth(element),
                            describe(element).family == Unsigned ? IntegerType::Unsigned
                                                                 : IntegerType::Signless);
  }
}

std::optional<Element> elementOf(Type type) {
  using Result = std::optional<Element>;
  return TypeSwitch<Type, Result>(scalarOf(type))
      .Case([](Float32Type) { return Element::F32; })
      .Case([](IntegerType t) { return integerElement(t.getWidth(), !t.isUnsigned()); })
      .Case([](quant::CalibratedQuantizedType t) { return elementOf(t.getExpressedType()); })
      .Case([](quant::QuantizedType t) -> Result {
        auto storage = dyn_cast<IntegerType>(t.getStorageType());
        return storage ? integerElement(storage.getWidth(), t.isSigned()) : std::nullopt;
      })
      .Case([](RawQuantizedType t) { return elementOf(t.getStorage()); })
      .Case([](Float16Type) { return Element::F16; })
      .Case([](BFloat16Type) { return Element::BF16; })
      .Case([](Float64Type) { return Element::F64; })
      .Case([](Float8E4M3FNType) { return Element::F8E4M3FN; })
      .Case([](Float8E5M2Type) { return Element::F8E5M2; })
      .Case([](ComplexType t) -> Result {
        if (t.getElementType().isF32())
          return Element::Complex64;
        return t.getElementType().isF64() ? Result(Element::Complex128) : std::nullopt;
      })
      .Case([](tf::StringType) { return Element::String; })
      .Case([](tf::ResourceType) { return Element::Resource; })
      .Case([](tf::VariantType) { return Element::Variant; })
      .Case([](tf::Qint8Type) { return Element::I8; })
      .Case([](tf::Quint8Type) { return Element::U8; })
      .Case([](tf::Qint16Type) { return Element::I16; })
      .Case([](tf::Quint16Type) { return Element::U16; })
      .Case([](tf::Qint32Type) { return Element::I32; })
      .Default([](Type) { return std::nullopt; });
}

Granularity granularityOf(Value tensor) {
  Type type = scalarOf(tensor.getType());
  if (isa<quant::UniformQuantizedType>(type))
    return Granularity::PerTensor;
  if (isa<quant::UniformQuantizedPerAxisType>(type))
    return Granularity::PerAxis;
  if (isa<quant::UniformQuantizedSubChannelType, quant::AnyQuantizedType>(type))
    return Granularity::Blockwise;
  if (auto raw = dyn_cast<RawQuantizedType>(type))
    return raw.getScales().size() > 1 ? Granularity::PerAxis : Granularity::PerTensor;
  return Granularity::NotQuantized;
}

Affine affineOf(Type type) {
  return TypeSwitch<Type, Affine>(scalarOf(type))
      .Case(
          [](quant::UniformQuantizedType t) { return Affine{{t.getScale()}, {t.getZeroPoint()}}; })
      .Case([](quant::UniformQuantizedPerAxisType t) {
        return Affine{SmallVector<double, 1>(t.getScales()),
                      SmallVector<int64_t, 1>(t.getZeroPoints()), t.getQuantizedDimension()};
      })
      .Case([](RawQuantizedType t) {
        return Affine{SmallVector<double, 1>(t.getScales().asArrayRef()),
                      SmallVector<int64_t, 1>(t.getZeroPoints().asArrayRef()), t.getAxis()};
      })
      .Default([](Type) { return Affine(); });
}

Type quantizedType(Element storage, Affine affine, MLIRContext *context, bool fitsShape) {
  SmallVector<float> scales(affine.scales.begin(), affine.scales.end());
  auto axis = static_cast<int32_t>(affine.axis);
  unsigned bits = bitWidth(storage);
  bool isSigned = describe(storage).family == Signed;
  if (bits > quant::QuantizedType::MaxStorageBits || !fitsShape ||
      scales.size() != affine.zeroPoints.size() ||
      !llvm::all_of(scales, [](float scale) { return std::isnormal(scale) && scale > 0; }))
    return RawQuantizedType::get(context, cast<IntegerType>(typeOf(storage, context)),
                                 DenseF32ArrayAttr::get(context, scales),
                                 DenseI64ArrayAttr::get(context, affine.zeroPoints), axis);

  llvm::copy(scales, affine.scales.begin());
  unsigned flags = isSigned ? quant::QuantizationFlags::Signed : 0;
  Type signless = IntegerType::get(context, bits);
  Type real = Float32Type::get(context);
  int64_t least = quant::QuantizedType::getDefaultMinimumForInteger(isSigned, bits);
  int64_t most = quant::QuantizedType::getDefaultMaximumForInteger(isSigned, bits);
  if (scales.size() == 1)
    return quant::UniformQuantizedType::get(flags, signless, real, scales[0], affine.zeroPoints[0],
                                            least, most);
  return quant::UniformQuantizedPerAxisType::get(flags, signless, real, affine.scales,
                                                 affine.zeroPoints, axis, least, most);
}

template <typename Range>
static std::optional<int64_t> firstNonZero(const Range &zeroPoints) {
  for (int64_t zeroPoint : zeroPoints)
    if (zeroPoint != 0)
      return zeroPoint;
  return std::nullopt;
}

std::optional<int64_t> firstNonZeroZeroPoint(Value tensor) {
  return TypeSwitch<Type, std::optional<int64_t>>(scalarOf(tensor.getType()))
      .Case(
          [](quant::UniformQuantizedType t) { return firstNonZero(std::array{t.getZeroPoint()}); })
      .Case([](quant::UniformQuantizedPerAxisType t) { return firstNonZero(t.getZeroPoints()); })
      .Case([](quant::UniformQuantizedSubChannelType t) {
        return firstNonZero(llvm::map_range(t.getZeroPoints().getValues<APInt>(),
                                            [](const APInt &z) { return z.getSExtValue(); }));
      })
      .Case([](RawQuantizedType t) { return firstNonZero(t.getZeroPoints().asArrayRef()); })
      .Default([](Type) { return std::nullopt; });
}

} // namespace tac::tfl
