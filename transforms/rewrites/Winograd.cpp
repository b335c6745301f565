// Computes a 3x3 convolution with fewer multiplications, by Winograd's minimal filtering (Lavin and
// Gray, "Fast Algorithms for Convolutional Neural Networks", 2015).
//
// Along one axis, F(m, 3) gives m results from m + 2 inputs with m + 2 multiplications, not 3m:
// sums of the inputs are multiplied by sums of the weights, and the products are summed again.
// Nested along both axes, that leaves (m + 2)^2 convolutions of 1x1 on one pixel of each m x m
// tile.
//
// `space_to_depth` puts each tile's pixels side by side as channels, so that the sums are plain
// elementwise ops on slices. No op states a height or a width, and `space_to_depth` fails at any
// size that the padding does not fit.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"
#include "dialect/SymbolicSize.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "quantization/FloatConstants.h"
#include "transforms/simplify/ScalarFunctions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

namespace {

constexpr size_t kHeight = 1, kWidth = 2, kChannels = 3;
constexpr int64_t kTaps = 3;
/// With fewer tiles, reading the larger weights from memory takes what the products save. A cost
/// model misses that, since an op that is timed alone has its weights in the cache.
constexpr int64_t kMinTiles = 32;
/// With fewer channels, the sums take longer than the products that they save.
constexpr int64_t kMinChannels = 16;

/// The paper's matrices G, which give the sums of weights.
using Taps = std::array<double, kTaps>;
constexpr std::array<Taps, 4> kWeightSums2 = {
    {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
constexpr std::array<Taps, 6> kWeightSums4 = {{{1.0 / 4, 0, 0},
                                               {-1.0 / 6, -1.0 / 6, -1.0 / 6},
                                               {-1.0 / 6, 1.0 / 6, -1.0 / 6},
                                               {1.0 / 24, 1.0 / 12, 1.0 / 6},
                                               {1.0 / 24, -1.0 / 12, 1.0 / 6},
                                               {0, 0, 1}}};

using Values = SmallVector<Value, 6>;

class WinogradBuilder {
public:
  WinogradBuilder(tfl::Conv2DOp op, const quantization::FloatConstant &filter, int64_t tile,
                  Restatement &out)
      : op(op), filter(filter), tile(tile), out(out), f32(getElementTypeOrSelf(op.getInput())) {}

  Value build() {
    Shape result = out.shapeOf(op.getOutput());
    Shape padded = out.shapeOf(op.getInput());
    Shape cells = padded;
    Shape whole = result;
    int64_t before = op.getPadding() == "SAME" ? 1 : 0;
    SmallVector<int32_t, 8> amounts(2 * padded.size());
    Axes excess(padded.size());
    for (size_t axis : {kHeight, kWidth}) {
      // A tile's inputs reach into the next cell, so there is one more cell than there are tiles.
      cells[axis] = resized(result[axis], llvm::divideCeilSigned(result[axis].stored, tile) + 1);
      int64_t size = cells[axis].stored * tile;
      amounts[2 * axis] = static_cast<int32_t>(before);
      amounts[(2 * axis) + 1] = static_cast<int32_t>(size - before - padded[axis].stored);
      padded[axis] = resized(result[axis], size);
      whole[axis] = resized(result[axis], size - tile);
      excess[axis] = result[axis].stored - whole[axis].stored;
    }
    cells[kChannels].stored *= tile * tile;
    Type i32 = out.attributes().getI32Type();
    auto padding = DenseElementsAttr::get(RankedTensorType::get({4, 2}, i32), ArrayRef(amounts));
    Value x = out.create<tfl::PadOp>(padded, f32, op.getInput(), out.constant(padding, i32),
                                     /*fill=*/Value());
    x = out.create<tfl::SpaceToDepthOp>(cells, f32, x, static_cast<uint32_t>(tile));

    Value tiles =
        filterAlong(kHeight, x, op.getFusedActivationFunction(), [&](Value row, size_t i) {
          return filterAlong(kWidth, row, "NONE",
                             [&](Value v, size_t j) { return product(v, i, j); });
        });
    Value y = out.create<tfl::DepthToSpaceOp>(whole, f32, tiles, static_cast<uint32_t>(tile));
    return whole == result ? y : slice(y, result, Axes(excess.size()), excess);
  }

private:
  /// Returns a size that can change whenever `size` can.
  static Size resized(Size size, int64_t stored) {
    if (stored == size.stored || !size.canChange())
      return {stored, size.isDynamic, size.symbol};
    return {stored, size.isDynamic, tfl::symbolFrom({size.symbol, static_cast<uint64_t>(stored)})};
  }

  /// An end of 0 stands for the end of its axis.
  Value slice(Value x, const Shape &shape, const Axes &begins, const Axes &ends) {
    uint32_t endMask = 0;
    for (auto [axis, end] : llvm::enumerate(ends))
      endMask |= (end == 0 ? 1U : 0U) << axis;
    return out.create<tfl::StridedSliceOp>(
        shape, f32, x, out.integers(begins), out.integers(ends), out.integers(Axes(ends.size(), 1)),
        /*begin_mask=*/0, endMask, /*ellipsis_mask=*/0, /*new_axis_mask=*/0,
        /*shrink_axis_mask=*/0, /*offset=*/nullptr);
  }

  /// Applies F(m, 3) along an axis of cells, whose m positions divide the channels of `x`.
  Value filterAlong(size_t axis, Value x, StringRef activation,
                    function_ref<Value(Value, size_t)> multiply) {
    Shape shape = out.shapeOf(x);
    shape[axis] = resized(out.shapeOf(op.getOutput())[axis], shape[axis].stored - 1);
    int64_t channels = shape[kChannels].stored /= tile;
    Values inputs;
    for (int64_t position = 0; position < tile + kTaps - 1; ++position) {
      Axes begins(shape.size());
      Axes ends(shape.size());
      begins[axis] = position / tile;
      ends[axis] = begins[axis] - 1;
      begins[kChannels] = position % tile * channels;
      ends[kChannels] = begins[kChannels] + channels;
      inputs.push_back(slice(x, shape, begins, ends));
    }
    Values products = sumsOfInputs(inputs);
    for (auto [index, value] : llvm::enumerate(products))
      value = multiply(value, index);
    shape = out.shapeOf(products.front());
    shape[kChannels].stored *= tile;
    return out.create<tfl::ConcatenationOp>(shape, f32, sumsOfProducts(products, activation),
                                            "NONE", static_cast<uint32_t>(kChannels));
  }

  /// Multiplies by the paper's matrix B^T.
  Values sumsOfInputs(const Values &d) {
    if (tile == 2)
      return {sub(d[0], d[2]), add(d[1], d[2]), sub(d[2], d[1]), sub(d[1], d[3])};
    Value even4 = sub(d[4], times(d[2], 4));
    Value odd4 = sub(d[3], times(d[1], 4));
    Value even = sub(d[4], d[2]);
    Value odd = times(sub(d[3], d[1]), 2);
    Value ends = sub(d[5], d[3]);
    return {add(times(sub(d[0], d[2]), 4), even),
            add(even4, odd4),
            sub(even4, odd4),
            add(even, odd),
            sub(even, odd),
            sub(ends, times(odd, 2))};
  }

  /// Multiplies by the paper's matrix A^T.
  Values sumsOfProducts(const Values &p, StringRef activation) {
    Value sum = add(p[1], p[2]);
    Value difference = sub(p[1], p[2]);
    if (tile == 2)
      return {add(sum, p[0], activation), sub(difference, p[3], activation)};
    Value farSum = add(p[3], p[4]);
    Value farDifference = sub(p[3], p[4]);
    return {add(add(sum, p[0]), farSum, activation),
            add(difference, times(farDifference, 2), activation),
            add(sum, times(farSum, 4), activation),
            add(add(difference, times(farDifference, 8)), p[5], activation)};
  }

  /// Convolves with the sum of weights at row `i` and column `j`.
  Value product(Value x, size_t i, size_t j) {
    ArrayRef<Taps> sums = tile == 2 ? ArrayRef<Taps>(kWeightSums2) : ArrayRef<Taps>(kWeightSums4);
    int64_t units = filter.shape.front();
    int64_t depth = filter.shape.back();
    std::vector<float> weights;
    for (int64_t unit = 0; unit < units; ++unit)
      for (int64_t channel = 0; channel < depth; ++channel) {
        double sum = 0;
        for (int64_t tap = 0; tap < kTaps * kTaps; ++tap)
          sum += sums[i][tap / kTaps] * sums[j][tap % kTaps] *
                 filter.at((((unit * kTaps * kTaps) + tap) * depth) + channel);
        weights.push_back(static_cast<float>(sum));
      }
    auto type = RankedTensorType::get({units, 1, 1, depth}, f32);
    Value kernel = out.constant(DenseElementsAttr::get(type, ArrayRef(weights)), f32);
    // Every result of a tile takes this one product exactly once, so it carries the bias.
    bool hasBias = i == 1 && j == 1 && op.getBias() && isa<TensorType>(op.getBias().getType());
    if (!zeros)
      zeros = out.splat(0, units, f32);
    Shape shape = out.shapeOf(x);
    shape[kChannels] = {units};
    return out.create<tfl::Conv2DOp>(shape, f32, x, kernel, hasBias ? op.getBias() : zeros, "VALID",
                                     /*stride_h=*/1, /*stride_w=*/1, "NONE",
                                     /*dilation_h_factor=*/1, /*dilation_w_factor=*/1,
                                     /*quantized_bias_type=*/nullptr);
  }

  Value add(Value a, Value b, StringRef activation = "NONE") {
    return out.create<tfl::AddOp>(out.shapeOf(a), f32, a, b, activation, BoolAttr());
  }
  Value sub(Value a, Value b, StringRef activation = "NONE") {
    return out.create<tfl::SubOp>(out.shapeOf(a), f32, a, b, activation, BoolAttr());
  }
  Value times(Value x, double factor) {
    return out.create<tfl::MulOp>(out.shapeOf(x), f32, x, out.splat(factor, {}, f32), "NONE");
  }

  tfl::Conv2DOp op;
  const quantization::FloatConstant &filter;
  int64_t tile;
  Restatement &out;
  Type f32;
  Value zeros;
};

/// conv_2d(x, 3x3 filter) -> sums of conv_2d(sums of slices of x, 1x1 filters)
template <int64_t Tile>
LogicalResult convolveByWinograd(tfl::Conv2DOp op, Restatement &out) {
  Shape input = out.shapeOf(op.getInput());
  Shape result = out.shapeOf(op.getOutput());
  Shape filter = out.shapeOf(op.getFilter());
  auto isF32 = [](Value tensor) { return getElementTypeOrSelf(tensor).isF32(); };
  if (input.size() != 4 || result.size() != 4 || !isF32(op.getInput()) || !isF32(op.getOutput()) ||
      filter[kHeight].stored != kTaps || filter[kWidth].stored != kTaps ||
      filter[kChannels].stored != input[kChannels].stored ||
      filter.front().stored != result[kChannels].stored || fusedBoundsOf(op) == std::nullopt ||
      !llvm::all_equal(
          {1U, op.getStrideH(), op.getStrideW(), op.getDilationHFactor(), op.getDilationWFactor()}))
    return failure();
  int64_t tiles = 1;
  for (size_t axis : {kHeight, kWidth}) {
    if (input[axis].isDynamic || result[axis].isDynamic || input[kChannels].canChange())
      return out.decline(kReliesOnSize.str());
    if (result[axis].stored != input[axis].stored - (op.getPadding() == "SAME" ? 0 : kTaps - 1))
      return failure();
    tiles *= llvm::divideCeilSigned(result[axis].stored, Tile);
  }
  if (tiles < kMinTiles || std::min(filter.front().stored, filter.back().stored) < kMinChannels)
    return out.decline("it has too few pixels or channels to gain");
  if (out.context().computesInHalf)
    return out.decline("its sums would lose too much precision in f16");
  std::optional<quantization::FloatConstant> weights =
      tfl::isConstant(op.getFilter()) && tfl::isSource(op.getFilter().getDefiningOp()) &&
              isF32(op.getFilter())
          ? quantization::readFloats(op.getFilter())
          : std::nullopt;
  if (!weights)
    return out.decline("its weights are not stored as f32");
  out.replace(op.getOutput(), WinogradBuilder(op, *weights, Tile, out).build());
  return success();
}

} // namespace

// winograd_2x2: 4/9 of the multiplications and 16/9 of the weights, in about 85 ops that XNNPACK
// runs. It needs stride 1, no dilation or groups, f32 weights, 16 channels on each side, 32 tiles
// and no dynamic height or width. The image can then be resized only in steps of a tile. A profile
// of XNNPACK turns it on, for the host too. It is not used in f16, where its sums cancel.
// winograd_4x4: Like `winograd_2x2`, with 1/4 of the multiplications and 4 times the weights, in
// about 300 ops.
std::vector<Rewrite> winogradRewrites() {
  std::vector<Rewrite> rewrites = {rewriteOf("winograd_2x2", convolveByWinograd<2>),
                                   rewriteOf("winograd_4x4", convolveByWinograd<4>)};
  for (Rewrite &rewrite : rewrites)
    rewrite.changesResults = rewrite.isForSpeed = true;
  return rewrites;
}

} // namespace tac::rewrites
