// Rewrites that give an op float operands: a quantized op between conversions, or expanded weights.
#include "transforms/rewrites/ToFloat.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Layers.h"
#include "quantization/FloatConstants.h"
#include "quantization/Vectorized.h"
#include "transforms/rewrites/Patterns.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

static Value floatConstant(Value constant, Restatement &out, bool isHalf = false) {
  std::optional<quantization::FloatConstant> values = quantization::readFloats(constant);
  if (!values)
    return nullptr;
  ArrayRef floats(values->values(), values->count);
  DenseElementsAttr dense;
  if (isHalf) {
    std::vector<char> halves(floats.size() * sizeof(_Float16));
    quantization::supportedKernels().front().toHalves(floats.data(), floats.size(), halves.data());
    dense = DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get(values->shape, out.attributes().getF16Type()), halves);
  } else {
    dense = DenseElementsAttr::get(
        RankedTensorType::get(values->shape, out.attributes().getF32Type()), floats);
  }
  Value expanded = out.constant(dense, dense.getElementType());
  if (StringAttr name = tfl::describeTensor(constant).name; name && !isHalf)
    tfl::rename(expanded, name);
  return expanded;
}

/// Marks the op that defines the value as a conversion that tac-opt has added.
static Value marked(Value converted) {
  converted.getDefiningOp()->setDiscardableAttr(tfl::kConversion,
                                                UnitAttr::get(converted.getContext()));
  return converted;
}

static Value quantizedLike(Value result, Value real, Restatement &out) {
  Value rounded = out.create<tfl::QuantizeOp>(out.shapeOf(result), getElementTypeOrSelf(result),
                                              real, /*qtype=*/nullptr);
  rounded.getDefiningOp<tfl::QuantizeOp>().setQtype(rounded.getType());
  return marked(rounded);
}

bool isConvertibleToFloat(Value tensor, bool isResult) {
  using enum tfl::Element;
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  tfl::Granularity granularity = tfl::granularityOf(tensor);
  if (granularity == tfl::Granularity::PerAxis)
    return element == I8 && !isResult;
  return granularity == tfl::Granularity::PerTensor && !tfl::describeTensor(tensor).sparsity &&
         (element == I8 || element == U8 || element == I16);
}

static LogicalResult toFloat(tfl::Operator op, Restatement &out, bool expandsWeights) {
  if (op->hasTrait<tfl::trait::Converts>() || op->hasTrait<tfl::trait::ReadsShapeOnly>() ||
      llvm::none_of(op->getOperands(), tfl::isQuantized))
    return failure();
  Type real = out.attributes().getF32Type();
  SmallVector<Value> operands(op->getOperands());
  for (auto [position, operand] : llvm::enumerate(operands)) {
    tfl::Role role = op.getFacts().operandRole(position);
    if (role == tfl::Role::Index || isa<NoneType>(operand.getType()) ||
        getElementTypeOrSelf(operand).isF32())
      continue;
    // No kernel dequantizes a bias.
    if (role == tfl::Role::Bias ||
        (expandsWeights && tfl::isConstant(operand) && tfl::isQuantized(operand)))
      operand = floatConstant(operand, out);
    else
      operand = isConvertibleToFloat(operand, /*isResult=*/false)
                    ? marked(out.create<tfl::DequantizeOp>(out.shapeOf(operand), real, operand))
                    : nullptr;
    if (!operand)
      return failure();
  }

  SmallVector<Shape, 1> shapes;
  SmallVector<Type, 1> elements;
  for (Value result : op->getResults()) {
    if (tfl::isQuantized(result) && !isConvertibleToFloat(result, /*isResult=*/true))
      return failure();
    shapes.push_back(out.shapeOf(result));
    elements.push_back(tfl::isQuantized(result) ? real : getElementTypeOrSelf(result));
  }
  if (auto dense = dyn_cast<tfl::FullyConnectedOp>(*op);
      dense && dense.getWeightsFormat() != "DEFAULT")
    return failure();
  Operation *computed = out.createLike(op, operands, shapes, elements);
  computed->removeAttr("quantized_bias_type");
  for (auto [result, value] : llvm::zip_equal(op->getResults(), computed->getResults()))
    if (StringRef name = tfl::tensorName(result); !name.empty())
      tfl::rename(value, out.attributes().getStringAttr(name + tfl::kFloatSuffix));
  for (auto [result, value] : llvm::zip_equal(op->getResults(), computed->getResults()))
    out.replace(result, tfl::isQuantized(result) ? quantizedLike(result, value, out) : value);
  return success();
}

/// Whether f16 covers the tensor's whole range, and distinguishes adjacent quantized values.
static bool fitsHalfPrecision(const tfl::OperatorTensor &tensor) {
  std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
  tfl::Affine affine = tfl::affineOf(tensor.value.getType());
  if (!element || affine.scales.empty() || tensor.role == tfl::Role::Bias)
    return true;
  // f16 has 11 significant bits, and its least step is 2^-24.
  constexpr double kMinScale = 0x1p-22;
  double scale = *llvm::max_element(affine.scales);
  return tfl::bitWidth(*element) <= 8 && scale >= kMinScale &&
         scale * UINT8_MAX <= tfl::kLargestHalf;
}

/// op(x) -> quantize(op(dequantize(x)))
static LogicalResult quantizedToFloat(tfl::Operator op, Restatement &out) {
  bool fits = true;
  if (out.context().computesInHalf)
    tfl::forEachTensor(op, [&](const tfl::OperatorTensor &t) { fits &= fitsHalfPrecision(t); });
  return fits ? toFloat(op, out, false) : out.decline("f16 cannot hold its values");
}

static Value sparseSourceOf(Value operand) {
  if (!getElementTypeOrSelf(operand).isF32() || !tfl::isConstant(operand))
    return nullptr;
  Value stored = tfl::constantSource(operand)->getResult(0);
  return tfl::describeTensor(stored).sparsity ? stored : nullptr;
}

/// op(x, densify(w)) -> op(x, dense w). Weights that were stored in f16 stay so.
static LogicalResult expandSparseWeights(tfl::Operator op, Restatement &out) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands) {
    Value stored = sparseSourceOf(operand);
    if (!stored)
      continue;
    Shape shape = out.shapeOf(operand);
    bool isHalf = getElementTypeOrSelf(stored).isF16();
    operand = floatConstant(operand, out, isHalf);
    if (!operand)
      return failure();
    if (isHalf)
      operand = out.create<tfl::DequantizeOp>(shape, out.attributes().getF32Type(), operand);
  }
  auto shapes =
      llvm::map_to_vector<1>(op->getResults(), [&](Value own) { return out.shapeOf(own); });
  auto elements =
      llvm::map_to_vector<1>(op->getResults(), [](Value own) { return getElementTypeOrSelf(own); });
  Operation *dense = out.createLike(op, operands, shapes, elements);
  for (auto [result, value] : llvm::zip_equal(op->getResults(), dense->getResults()))
    out.replace(result, value);
  return success();
}

const Rewrite &withDequantizedWeights() {
  static const Rewrite rewrite{.name = "float", .build = quantizedToFloat};
  return rewrite;
}

const Rewrite &withFloatWeights() {
  static const Rewrite rewrite{
      .name = "float",
      .build = [](tfl::Operator op, Restatement &out) { return toFloat(op, out, true); },
      .sizeTracking = SizeTracking::Stated};
  return rewrite;
}

// quantized_to_float: For any op without state. In f16, it is not used on 16-bit values, or with a
// scale above 256 or under 2^-22.
std::vector<Rewrite> floatRewrites() {
  return {
      {.name = "quantized_to_float",
       .build = quantizedToFloat,
       .changesResults = true,
       .changesTypes = true,
       .sizeTracking = SizeTracking::Stated},
      {.name = "expand_sparse_weights",
       .build = expandSparseWeights,
       .changesTypes = true,
       .isFor = [](tfl::Operator op) { return llvm::any_of(op->getOperands(), sparseSourceOf); },
       .sizeTracking = SizeTracking::Stated}};
}

} // namespace tac::rewrites
