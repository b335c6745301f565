// Rewrites of convolutions and fully_connected.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/ElementTypes.h"
#include "dialect/ops/Layers.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

/// The op's bias, or null if it has none.
template <typename Op>
static Value biasOf(Op op) {
  return op.getBias() && !isa<NoneType>(op.getBias().getType()) ? op.getBias() : Value();
}

template <typename Op>
static bool hasWideBias(Op op) {
  if constexpr (requires { op.getQuantizedBiasType(); })
    if (std::optional<Type> stated = op.getQuantizedBiasType(); stated && stated->isInteger(32))
      return false;
  return tfl::elementOf(op.getInput().getType()) == tfl::Element::I16;
}

/// The element type that a bias of the op must have, or null if its types allow no bias.
template <typename Op>
static Type biasElementOf(Op op) {
  Type input = getElementTypeOrSelf(op.getInput());
  if (input.isF32())
    return input;
  tfl::Affine data = tfl::affineOf(input);
  tfl::Affine weights = tfl::affineOf(op.getFilter().getType());
  if (data.scales.size() != 1 || weights.scales.empty())
    return nullptr;
  tfl::Affine bias{{}, SmallVector<int64_t, 1>(weights.scales.size())};
  for (double scale : weights.scales)
    bias.scales.push_back(scale * data.scales.front());
  return tfl::quantizedType(hasWideBias(op) ? tfl::Element::I64 : tfl::Element::I32, bias,
                            op.getContext());
}

template <typename Op>
static Value zeroBias(Op op, Restatement &out) {
  Shape filter = out.shapeOf(op.getFilter());
  Type element = biasElementOf(op);
  if (!element || filter.empty())
    return nullptr;
  Size channels =
      op.getFacts().work == tfl::Work::ChannelsLastFilter ? filter.back() : filter.front();
  return channels.canChange() ? nullptr : out.splat(0, channels.stored, element);
}

/// op(x, filter) -> op(x, filter, zeros)
template <typename Op>
static LogicalResult addZeroBias(Op op, Restatement &out) {
  // A 16-bit kernel with a bias rounds differently from one without.
  if (tfl::elementOf(op.getInput().getType()) == tfl::Element::I16)
    return failure();
  Value bias = biasOf(op) || op->getNumResults() != 1 ? nullptr : zeroBias(op, out);
  if (!bias)
    return failure();
  Value result = op.getOutput();
  out.replace(result, out.addLike(op, {op.getInput(), op.getFilter(), bias}, out.shapeOf(result),
                                  getElementTypeOrSelf(result)));
  return success();
}

/// Whether conv_2d computes the same results on these types. Hybrid kernels differ in how they
/// quantize their input, and a signed convolution supports no zero point on its weights.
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

/// fully_connected(x, filter) -> reshape(conv_2d(reshape(x), filter as 1x1 kernels))
static LogicalResult fullyConnectedToConv(tfl::FullyConnectedOp op, Restatement &out) {
  Value input = op.getInput();
  Value filter = op.getFilter();
  Value result = op.getOutput();
  Shape weights = out.shapeOf(filter);
  if (op.getWeightsFormat() != "DEFAULT" || op.getQuantSpec() || weights.size() != 2 ||
      productOf(weights).canChange() || !convolutionTakes(input, filter, result))
    return failure();
  // The op flattens its input into rows as long as those of its weights.
  Size rows = productOf(out.shapeOf(input));
  rows.stored /= weights[1].stored;
  // A rank-4 input needs no reshape, so any number of its dimensions may be resizable.
  Shape image = out.shapeOf(input);
  if (image.size() != 4 || out.shapeOf(result).size() != 4 || image.back() != weights[1])
    image = {{}, {}, rows, weights[1]};
  Value pixels = out.inShape(input, image);
  image.back() = weights[0];
  Value kernel = out.inShape(filter, {weights[0], {}, {}, weights[1]});
  Value bias = biasOf(op) ? out.inShape(biasOf(op), {weights[0]}) : zeroBias(op, out);
  if (!bias)
    return failure();
  out.replace(result,
              out.create<tfl::Conv2DOp>(image, getElementTypeOrSelf(result), pixels, kernel, bias,
                                        "VALID", /*stride_h=*/1, /*stride_w=*/1,
                                        op.getFusedActivationFunction(), /*dilation_h_factor=*/1,
                                        /*dilation_w_factor=*/1, op.getQuantizedBiasTypeAttr()));
  return success();
}

// add_zero_bias: For convolutions and `fully_connected`, on any data but int16.
// fully_connected_to_conv: The weights keep their bytes.
// quantized_fully_connected_to_conv: The two kernels round differently. It gets per-axis weights
// onto `hexagon`.
std::vector<Rewrite> layerRewrites() {
  return {
      rewriteOf("add_zero_bias", addZeroBias<tfl::Conv2DOp>, addZeroBias<tfl::DepthwiseConv2DOp>,
                addZeroBias<tfl::FullyConnectedOp>),
      onFloats(rewriteOf("fully_connected_to_conv", fullyConnectedToConv)),
      onQuantized(rewriteOf("quantized_fully_connected_to_conv", fullyConnectedToConv)),
  };
}

} // namespace tac::rewrites
