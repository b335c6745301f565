// Ops with weights.
#include "transforms/rewrites/BuiltIns.h"

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

static Value biasOf(tfl::Operator op) {
  bool hasBias = op->getNumOperands() > 2 && !isa<NoneType>(op->getOperand(2).getType());
  return hasBias ? op->getOperand(2) : nullptr;
}

/// Null if the types allow no bias.
static Type biasElementOf(tfl::Operator op, Builder builder) {
  Type input = getElementTypeOrSelf(op->getOperand(0));
  if (input.isF32())
    return input;
  tfl::Affine data = tfl::affineOf(input);
  tfl::Affine weights = tfl::affineOf(op->getOperand(1).getType());
  if (data.scales.size() != 1 || weights.scales.empty())
    return nullptr;
  auto stated = op->getAttrOfType<TypeAttr>("quantized_bias_type");
  bool isWide =
      tfl::elementOf(input) == tfl::Element::I16 && !(stated && stated.getValue().isInteger(32));
  tfl::Affine bias{{}, SmallVector<int64_t, 1>(weights.scales.size())};
  for (double scale : weights.scales)
    bias.scales.push_back(scale * data.scales.front());
  return tfl::quantizedType(isWide ? tfl::Element::I64 : tfl::Element::I32, bias,
                            builder.getContext());
}

static Value zeroBias(tfl::Operator op, Restatement &out) {
  Shape filter = out.shapeOf(op->getOperand(1));
  Type element = biasElementOf(op, out.attributes());
  if (!element || filter.empty())
    return nullptr;
  Size channels =
      op.getFacts().work == tfl::Work::ChannelsLastFilter ? filter.back() : filter.front();
  return channels.canChange() ? nullptr : out.splat(0, channels.stored, element);
}

LogicalResult addZeroBias(tfl::Operator op, Restatement &out) {
  // A 16-bit kernel with a bias rounds differently from one without.
  if (tfl::elementOf(op->getOperand(0).getType()) == tfl::Element::I16)
    return failure();
  Value bias = biasOf(op) || op->getNumResults() != 1 ? nullptr : zeroBias(op, out);
  if (!bias)
    return failure();
  Value result = op->getResult(0);
  out.replace(result, out.addLike(op, {op->getOperand(0), op->getOperand(1), bias},
                                  out.shapeOf(result), getElementTypeOrSelf(result)));
  return success();
}

/// Hybrid kernels quantize their input in different ways, and a signed convolution's weights have
/// no zero point.
static bool convolutionTakes(Value input, Value filter, Value result) {
  using enum tfl::Element;
  std::optional<tfl::Element> data = tfl::elementOf(input.getType());
  std::optional<tfl::Element> weights = tfl::elementOf(filter.getType());
  if (data != tfl::elementOf(result.getType()))
    return false;
  if (data == F32 || data == U8)
    return weights == data;
  return (data == I8 || data == I16) && weights == I8 && !tfl::firstNonZeroZeroPoint(filter);
}

LogicalResult fullyConnectedToConv(tfl::Operator op, Restatement &out) {
  Value input = op->getOperand(0);
  Value filter = op->getOperand(1);
  Value result = op->getResult(0);
  Shape weights = out.shapeOf(filter);
  if (op->getAttrOfType<StringAttr>("weights_format") != "DEFAULT" || op->hasAttr("quant_spec") ||
      weights.size() != 2 || productOf(weights).canChange() ||
      !convolutionTakes(input, filter, result))
    return failure();
  // The op flattens its input into rows as long as those of its weights.
  Size rows = productOf(out.shapeOf(input));
  rows.stored /= weights[1].stored;
  // An image needs no reshape, and so may have any number of sizes that can change.
  Shape image = out.shapeOf(input);
  if (image.size() != 4 || out.shapeOf(result).size() != 4 || image.back() != weights[1])
    image = {{}, {}, rows, weights[1]};
  Value pixels = out.inShape(input, image);
  image.back() = weights[0];
  Value kernel = out.inShape(filter, {weights[0], {}, {}, weights[1]});
  Value bias = biasOf(op) ? out.inShape(biasOf(op), {weights[0]}) : zeroBias(op, out);
  if (!bias)
    return failure();
  SmallVector<NamedAttribute> options = {out.option("padding", "VALID")};
  for (StringRef key : {"stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"})
    options.push_back(out.option(key, 1));
  for (StringRef key : {"fused_activation_function", "quantized_bias_type"})
    if (Attribute value = op->getAttr(key))
      options.emplace_back(key, value);
  out.replace(result, out.add("conv_2d", {pixels, kernel, bias}, options, image,
                              getElementTypeOrSelf(result)));
  return success();
}

} // namespace tac::rewrites
