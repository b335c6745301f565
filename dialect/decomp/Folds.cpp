// Folders for the compile-time ops, which add nothing to the model.
#include "dialect/decomp/Ops.h"

#include "dialect/ElementTypes.h"
#include "dialect/expression/Datum.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::decomp {

Attribute asValueOf(Type type, Attribute attribute) {
  if (isa<AnyTensorType>(type))
    return dyn_cast<TensorRefAttr>(attribute);
  if (!type.isIntOrFloat())
    return attribute;
  if (auto resizable = dyn_cast<ResizableAttr>(attribute)) {
    Attribute stored = asValueOf(type, resizable.getStored());
    return stored ? ResizableAttr::get(type.getContext(), stored) : nullptr;
  }
  if (auto integer = dyn_cast<IntegerAttr>(attribute); integer && integer.getType() == type)
    return attribute;
  std::optional<double> number = tfl::Datum::ofOption(attribute).number();
  if (!number)
    return nullptr;
  if (isa<FloatType>(type))
    return FloatAttr::get(type, *number);
  if (type.isInteger(1))
    return BoolAttr::get(type.getContext(), *number != 0);
  bool isWhole = *number == std::floor(*number) && std::abs(*number) < 0x1p63;
  return isWhole ? IntegerAttr::get(type, static_cast<int64_t>(*number)) : nullptr;
}

/// Returns the referenced tensor's type, or null if the tensor is absent or unknown.
static TensorType typeOfRef(Attribute tensor) {
  auto ref = dyn_cast_if_present<TensorRefAttr>(tensor);
  return ref ? dyn_cast<TensorType>(ref.getTensorType()) : nullptr;
}

static tfl::Affine affineOfRef(Attribute tensor) {
  return typeOfRef(tensor) ? tfl::affineOf(typeOfRef(tensor)) : tfl::Affine();
}

template <typename Adaptor>
static Attribute givenOf(Adaptor adaptor) {
  return adaptor.getLiteralAttr() ? adaptor.getLiteralAttr() : adaptor.getGiven();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (auto earlier = getInput().getDefiningOp<CastOp>();
      earlier && earlier.getInput().getType() == getType() && !adaptor.getInput())
    return earlier.getInput();
  TensorType actual = typeOfRef(adaptor.getInput());
  auto wanted = dyn_cast<TensorType>(getType());
  bool fits = !wanted || (actual && actual.getElementType() == wanted.getElementType() &&
                          succeeded(verifyCompatibleShape(actual, wanted)));
  return fits ? adaptor.getInput() : nullptr;
}

OpFoldResult ShapeOp::fold(FoldAdaptor adaptor) {
  TensorType type = typeOfRef(adaptor.getTensor());
  if (!type || !type.hasRank())
    return nullptr;
  return Builder(*this).getI64ArrayAttr(llvm::map_to_vector(
      type.getShape(), [](int64_t size) { return std::max<int64_t>(size, -1); }));
}

OpFoldResult ElementTypeOp::fold(FoldAdaptor adaptor) {
  TensorType type = typeOfRef(adaptor.getTensor());
  return type ? TypeAttr::get(type.getElementType()) : nullptr;
}

OpFoldResult IsPresentOp::fold(FoldAdaptor adaptor) {
  if (!adaptor.getTensor())
    return nullptr;
  return BoolAttr::get(getContext(), static_cast<bool>(typeOfRef(adaptor.getTensor())));
}

OpFoldResult EqualOp::fold(FoldAdaptor adaptor) {
  Attribute left = adaptor.getInput();
  Attribute right = givenOf(adaptor);
  if (!left || !right)
    return nullptr;
  // When compared with a type name, a quantized type is treated as its storage type.
  tfl::Datum value = tfl::Datum::ofOption(left);
  bool goesByValue = !value.isNull() && !(isa<TypeAttr>(left) && isa<TypeAttr>(right));
  return BoolAttr::get(getContext(),
                       goesByValue ? value == tfl::Datum::ofOption(right) : left == right);
}

OpFoldResult BuildListOp::fold(FoldAdaptor adaptor) {
  SmallVector<Attribute> items;
  for (Attribute value : adaptor.getValues()) {
    if (!value)
      return nullptr;
    auto list = dyn_cast<ArrayAttr>(value);
    llvm::append_range(items, list ? list.getValue() : ArrayRef(value));
  }
  return ArrayAttr::get(getContext(), items);
}

/// A number counts as a list of one, so that one scale and many can be read alike.
static ArrayAttr asList(Attribute value) {
  if (isa_and_present<IntegerAttr, FloatAttr, ResizableAttr>(value))
    return ArrayAttr::get(value.getContext(), value);
  return dyn_cast_if_present<ArrayAttr>(value);
}

OpFoldResult LengthOp::fold(FoldAdaptor adaptor) {
  ArrayAttr list = asList(adaptor.getList());
  return list ? Builder(*this).getI64IntegerAttr(std::ssize(list)) : nullptr;
}

OpFoldResult GetElementOp::fold(FoldAdaptor adaptor) {
  ArrayAttr list = asList(adaptor.getList());
  auto index = dyn_cast_if_present<IntegerAttr>(givenOf(adaptor));
  if (!list || !index)
    return nullptr;
  int64_t position = index.getValue().trySExtValue().value_or(INT64_MAX);
  position += position < 0 ? std::ssize(list) : 0;
  if (position < 0 || position >= std::ssize(list))
    return nullptr;
  return asValueOf(getType(), list[position]);
}

LogicalResult QuantizationOp::fold(FoldAdaptor adaptor, SmallVectorImpl<OpFoldResult> &results) {
  tfl::Affine affine = affineOfRef(adaptor.getTensor());
  if (affine.scales.empty() || affine.zeroPoints.empty())
    return failure();
  Builder builder(*this);
  if (affine.scales.size() == 1)
    results.assign({builder.getF64FloatAttr(affine.scales.front()),
                    builder.getI64IntegerAttr(affine.zeroPoints.front()),
                    builder.getI64IntegerAttr(-1)});
  else
    results.assign({builder.getF64ArrayAttr(affine.scales),
                    builder.getI64ArrayAttr(affine.zeroPoints),
                    builder.getI64IntegerAttr(affine.axis)});
  return success();
}

OpFoldResult QuantizedTypeOp::fold(FoldAdaptor adaptor) {
  auto scale = dyn_cast_if_present<FloatAttr>(adaptor.getScale());
  auto zeroPoint = dyn_cast_if_present<IntegerAttr>(adaptor.getZeroPoint());
  std::optional<tfl::Element> storage = tfl::elementOf(getStorage());
  if (!scale || !zeroPoint || !storage || !isa<IntegerType>(getStorage()))
    return nullptr;
  Type type = tfl::quantizedType(*storage, {{scale.getValueAsDouble()}, {zeroPoint.getInt()}},
                                 getContext());
  return isa<quant::UniformQuantizedType>(type) ? TypeAttr::get(type) : nullptr;
}

OpFoldResult ScaleFactorOp::fold(FoldAdaptor adaptor) {
  auto input = affineOfRef(adaptor.getInput()).scales;
  auto factors = affineOfRef(adaptor.getFilter()).scales;
  auto output = affineOfRef(adaptor.getLike()).scales;
  if (input.size() != 1 || factors.empty() || output.size() != 1)
    return nullptr;
  for (double &factor : factors)
    factor = input.front() * factor / output.front();
  Builder builder(*this);
  return factors.size() == 1 ? Attribute(builder.getF64FloatAttr(factors.front()))
                             : builder.getF64ArrayAttr(factors);
}

LogicalResult ActivationRangeOp::fold(FoldAdaptor adaptor, SmallVectorImpl<OpFoldResult> &results) {
  using Bounds = std::array<float, 2>;
  auto name = dyn_cast_if_present<StringAttr>(givenOf(adaptor));
  TensorType tensor = typeOfRef(adaptor.getLike());
  auto type = tensor ? dyn_cast<quant::UniformQuantizedType>(tensor.getElementType()) : nullptr;
  if (!name || !type)
    return failure();
  auto bounds = llvm::StringSwitch<std::optional<Bounds>>(name.getValue())
                    .Case("NONE", Bounds{-INFINITY, INFINITY})
                    .Case("RELU", Bounds{0, INFINITY})
                    .Case("RELU6", Bounds{0, 6})
                    .Case("RELU_N1_TO_1", Bounds{-1, 1})
                    .Default(std::nullopt);
  if (!bounds)
    return failure();
  // Match the kernels: divide in f32, and clamp to the full range of the storage type.
  unsigned bits = type.getStorageTypeIntegralWidth();
  auto least = static_cast<double>(type.getDefaultMinimumForInteger(type.isSigned(), bits));
  auto most = static_cast<double>(type.getDefaultMaximumForInteger(type.isSigned(), bits));
  for (float bound : *bounds) {
    double stored = static_cast<double>(type.getZeroPoint()) +
                    std::round(bound / static_cast<float>(type.getScale()));
    results.push_back(
        Builder(*this).getI64IntegerAttr(static_cast<int64_t>(std::clamp(stored, least, most))));
  }
  return success();
}

} // namespace tac::decomp
