#include "transforms/memory/Stage.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tac::memory {

using Windows = std::array<Window, 2>;

static constexpr size_t kImageRank = 4;
static constexpr int64_t kLargestScale = 1 << 20;

Pair sizeOf(Value image) {
  SmallVector<int64_t, 6> shape = tfl::storedShape(image);
  return {shape[1], shape[2]};
}

static bool isImage(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  return type && type.getRank() == kImageRank && element && tfl::hasFixedWidth(*element) &&
         tfl::granularityOf(tensor) <= tfl::Granularity::PerTensor && !tfl::isConstant(tensor) &&
         !tfl::isVariable(tensor) && tfl::workingShape(tensor) == tfl::storedShape(tensor);
}

/// Returns nullopt unless the stored shapes are those that the windows give.
template <typename Op>
static std::optional<Windows> slidingWindows(Op op, Pair extents) {
  Pair strides{static_cast<int32_t>(op.getStrideH()), static_cast<int32_t>(op.getStrideW())};
  Pair input = sizeOf(op.getInput()), output = sizeOf(op->getResult(0));
  bool isSame = op.getPadding() == "SAME";
  Windows windows;
  for (auto [window, stride, extent, from, to] :
       llvm::zip(windows, strides, extents, input, output)) {
    int64_t starts = isSame ? from : from - extent + 1;
    if (stride < 1 || extent < 1 || starts < 1 || to != (starts + stride - 1) / stride)
      return std::nullopt;
    int64_t overhang = ((to - 1) * stride) + extent - from;
    int64_t before = isSame ? std::max<int64_t>(overhang, 0) / 2 : 0;
    window = {stride, before, overhang - before};
  }
  return windows;
}

template <typename Op>
static std::optional<Windows> convolutionWindows(Op op) {
  SmallVector<int64_t, 6> filter = tfl::storedShape(op.getFilter());
  // A hybrid kernel scales its input by the range of the whole tensor.
  if (filter.size() != kImageRank ||
      tfl::isQuantized(op.getFilter()) != tfl::isQuantized(op.getInput()))
    return std::nullopt;
  return slidingWindows(op,
                        {((filter[1] - 1) * static_cast<int32_t>(op.getDilationHFactor())) + 1,
                         ((filter[2] - 1) * static_cast<int32_t>(op.getDilationWFactor())) + 1});
}

static std::optional<Windows> paddingWindows(Value padding) {
  auto amounts = tfl::constantIntegers(padding);
  if (!amounts || amounts->size() != 2 * kImageRank || std::ranges::min(*amounts) < 0)
    return std::nullopt;
  return Windows{{{1, (*amounts)[2], (*amounts)[3]}, {1, (*amounts)[4], (*amounts)[5]}}};
}

/// Handles an op that computes each position from the same position of its operands.
static std::optional<ImageOp> pointwise(tfl::Operator op) {
  ImageOp own{op};
  for (Value operand : op->getOperands()) {
    SmallVector<int64_t, 6> shape = tfl::storedShape(operand);
    if (isImage(operand) && sizeOf(operand) == sizeOf(op->getResult(0)))
      own.images.push_back(operand);
    else if (shape.size() > 1 && !llvm::all_of(ArrayRef(shape).drop_back().take_back(2),
                                               [](int64_t size) { return size == 1; }))
      return std::nullopt;
  }
  return own.images.empty() ? std::nullopt : std::optional(own);
}

std::optional<ImageOp> ImageOp::of(tfl::Operator op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 || !isImage(op->getResult(0)) ||
      !isMemoryEffectFree(op) || tfl::controlId(op) || !tfl::controlPredecessors(op).empty())
    return std::nullopt;
  auto join = dyn_cast<tfl::ConcatenationOp>(*op);
  if (op->hasTrait<tfl::trait::Elementwise>() ||
      (join && llvm::is_contained({-1, 3}, static_cast<int32_t>(join.getAxis()))))
    return pointwise(op);
  Value input = op->getOperand(0);
  if (!isImage(input) || llvm::is_contained(op->getOperands().drop_front(), input))
    return std::nullopt;
  std::optional<Windows> windows =
      llvm::TypeSwitch<Operation *, std::optional<Windows>>(op)
          .Case<tfl::Conv2DOp, tfl::DepthwiseConv2DOp>(
              [](auto layer) { return convolutionWindows(layer); })
          .Case<tfl::AveragePool2DOp, tfl::L2Pool2DOp, tfl::MaxPool2DOp>([](auto pool) {
            return slidingWindows(pool, {static_cast<int32_t>(pool.getFilterHeight()),
                                         static_cast<int32_t>(pool.getFilterWidth())});
          })
          .Case<tfl::PadOp, tfl::PadV2Op>([](auto pad) { return paddingWindows(pad.getPadding()); })
          .Default([](Operation *) { return std::nullopt; });
  return windows ? std::optional(ImageOp{op, *windows, {input}}) : std::nullopt;
}

std::optional<Stage> Stage::of(ArrayRef<ImageOp> ops) {
  Stage stage;
  stage.ops = ops;
  stage.images[stage.result()] = {sizeOf(stage.result()), {1, 1}};
  for (const ImageOp &own : llvm::reverse(ops)) {
    auto result = stage.images.find(own.op->getResult(0));
    if (result == stage.images.end())
      return std::nullopt;
    Pair scale{result->second.scale[0] * own.windows[0].stride,
               result->second.scale[1] * own.windows[1].stride};
    for (Value image : own.images)
      if (std::ranges::max(scale) > kLargestScale ||
          stage.images.try_emplace(image, sizeOf(image), scale).first->second.scale != scale)
        return std::nullopt;
  }

  // For each result, its wrong rows and columns after a cut, and before one.
  llvm::SmallDenseMap<Value, std::pair<Pair, Pair>, 16> halos;
  for (const ImageOp &own : ops) {
    // No tile has the whole of one of the stage's results.
    for (Value operand : own.op->getOperands())
      if (halos.contains(operand) && !llvm::is_contained(own.images, operand))
        return std::nullopt;
    Pair before{}, after{};
    for (Value image : own.images)
      for (auto [axis, window] : llvm::enumerate(own.windows)) {
        auto spread = [&](int64_t wrong) { return llvm::divideCeilSigned(wrong, window.stride); };
        auto [wrongBefore, wrongAfter] = halos.lookup(image);
        before[axis] = std::max(before[axis], spread(wrongBefore[axis] + window.before));
        after[axis] = std::max(after[axis], spread(wrongAfter[axis] + window.after));
      }
    halos[own.op->getResult(0)] = {before, after};
  }
  std::tie(stage.haloBefore, stage.haloAfter) = halos.at(stage.result());
  return stage;
}

Region Stage::coreOf(Pair tile, Pair grid) const {
  Region core;
  for (auto [axis, size] : llvm::enumerate(images.at(result()).size)) {
    core.start[axis] = size * tile[axis] / grid[axis];
    core.size[axis] = (size * (tile[axis] + 1) / grid[axis]) - core.start[axis];
  }
  return core;
}

Region Stage::regionOf(Value image, const Region &core) const {
  const Image &own = images.at(image);
  Region region;
  for (auto [axis, size] : llvm::enumerate(images.at(result()).size)) {
    int64_t before = std::max<int64_t>(core.start[axis] - haloBefore[axis], 0);
    int64_t after =
        std::max<int64_t>(size - core.start[axis] - core.size[axis] - haloAfter[axis], 0);
    region.start[axis] = before * own.scale[axis];
    region.size[axis] = own.size[axis] - ((before + after) * own.scale[axis]);
  }
  return region;
}

} // namespace tac::memory
