// Every stage is priced on every grid. For a given peak, the cheapest cover of the ops by stages
// and single ops that stay within it is then a shortest path over their positions.
#include "transforms/memory/Tilings.h"

#include "dialect/Resizing.h"
#include "dialect/TensorFacts.h"
#include "dialect/Work.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Sources.h"
#include "transforms/memory/Dataflow.h"

using namespace mlir;

namespace tac::memory {

namespace {

constexpr int kMostOpsPerStage = 32;
/// TFLite Micro joins at most ten tensors at once.
constexpr int64_t kMostTilesPerAxis = 10;
constexpr int64_t kMostTilesPerSide = 8;

double costOn(const Device &device, tfl::Operator op) {
  return llvm::expectedToOptional(device.costs.microseconds(op)).value_or(0);
}

/// The time of an op that only copies, from the host's costs of a small and a large slice.
struct CopyCost {
  CopyCost(const Device &host, MLIRContext *context) {
    constexpr int32_t kElements = 1 << 14;
    Block block;
    OpBuilder builder(context);
    builder.setInsertionPointToEnd(&block);
    Location nowhere = builder.getUnknownLoc();
    auto typeOf = [&](int64_t size) { return RankedTensorType::get({size}, builder.getF32Type()); };
    auto index = [&](int32_t value) {
      ElementsAttr values = builder.getI32TensorAttr({value});
      return tfl::ConstOp::create(builder, nowhere, values.getType(), values);
    };
    auto timeOf = [&](int32_t size) {
      Value input = block.addArgument(typeOf(size), nowhere);
      return costOn(
          host, tfl::SliceOp::create(builder, nowhere, typeOf(size), input, index(0), index(size)));
    };
    fixedUs = timeOf(1);
    usPerByte = std::max(timeOf(kElements) - fixedUs, 0.0) / (kElements * sizeof(float));
  }

  double fixedUs, usPerByte;
};

class TilingFinder {
public:
  TilingFinder(FunctionDataflow dataflow, const tfl::Subgraphs &subgraphs, const System &system)
      : flow(std::move(dataflow)), rules(system), count(static_cast<int>(flow.ops.size())),
        host(system.devices[system.host]), copy(host, flow.ops.front()->getContext()),
        live(liveBytesOf(flow.graph)), lastRead(flow.values.size(), -1), endingAt(count) {
    tfl::Resizing resizing(subgraphs);
    for (auto [index, op, step] : llvm::enumerate(flow.ops, flow.graph.steps)) {
      imageOps.push_back(resizing.canChangeAround(op) ? ImageOp()
                                                      : ImageOp::of(op).value_or(ImageOp()));
      floor = std::max(floor, imageOps.back().op ? 0 : live[index]);
      wholes.push_back({.extraUs = costOn(host, op),
                        .extraMultiplyAccumulates = tfl::workloadOf(op).multiplyAccumulates,
                        .extraBookkeepingBytes = rules.arena ? rules.arena->bookkeepingOf(op) : 0});
      for (int tensor : step.inputs)
        lastRead[tensor] = static_cast<int>(index);
    }
    for (auto [tensor, last] : llvm::zip_equal(flow.graph.tensors, lastRead))
      last = tensor.isKept ? count : last;
  }

  std::vector<Tiling> run() {
    for (int last = 0; last < count; ++last)
      addStagesEndingAt(last);
    std::vector<Tiling> tilings;
    int64_t peak = std::ranges::max(live);
    while (std::optional<Tiling> next = cheapestWithin(peak - 1)) {
      peak = next->peakBytes;
      tilings.push_back(std::move(*next));
    }
    return tilings;
  }

private:
  void addStagesEndingAt(int last) {
    int64_t untiled = 0;
    for (int first = last; first >= 0 && last - first < kMostOpsPerStage; --first) {
      if (!imageOps[first].op ||
          (first < last && lastRead[flow.graph.steps[first].outputs.front()] > last))
        return;
      untiled = std::max(untiled, live[first]);
      std::optional<Stage> stage =
          untiled > floor ? Stage::of(ArrayRef(imageOps).slice(first, last - first + 1))
                          : std::nullopt;
      if (!stage)
        continue;
      Pair size = sizeOf(stage->result());
      for (int64_t n = 2; n <= kMostTilesPerAxis; ++n)
        for (Pair grid : {size[1] > size[0] ? Pair{1, n} : Pair{n, 1}, Pair{n, n}}) {
          if (grid[0] > size[0] || grid[1] > size[1] || std::ranges::min(grid) > kMostTilesPerSide)
            continue;
          if (auto own = price(*stage, {first, last, grid}); own && own->peakBytes < untiled)
            endingAt[last].push_back(std::move(*own));
        }
    }
  }

  /// Follows the live bytes through the ops that `applyTiling` would build. Returns nullopt if a
  /// tile of some tensor would be empty.
  std::optional<Tiling> price(const Stage &stage, const TiledStage &where) const {
    Tiling tiling{{where}};
    // For each image that the stage touches, its last op there.
    llvm::SmallDenseMap<int, int, 16> lastUse;
    for (int index = where.first; index <= where.last; ++index) {
      for (int tensor : flow.graph.steps[index].inputs)
        lastUse[tensor] = index;
      tiling.extraUs -= wholes[index].extraUs;
      tiling.extraMultiplyAccumulates -= wholes[index].extraMultiplyAccumulates;
      tiling.extraBookkeepingBytes -= wholes[index].extraBookkeepingBytes;
    }
    int64_t now = liveBefore(where.first);
    auto allocate = [&](int64_t bytes) {
      tiling.peakBytes = std::max(tiling.peakBytes, now += bytes);
    };
    auto addCopy = [&](int64_t bytes, int64_t tensors) {
      allocate(bytes);
      tiling.extraUs += copy.fixedUs + (copy.usPerByte * static_cast<double>(bytes));
      if (rules.arena)
        tiling.extraBookkeepingBytes +=
            rules.arena->bytesPerOp + (tensors * rules.arena->bytesPerTensor);
    };
    int result = flow.graph.steps[where.last].outputs.front();
    int64_t rowBytes = 0;
    for (int64_t tile = 0, tiles = where.grid[0] * where.grid[1]; tile < tiles; ++tile) {
      Region core = stage.coreOf({tile / where.grid[1], tile % where.grid[1]}, where.grid);
      llvm::SmallDenseMap<int, int64_t, 16> parts;
      for (int index = where.first; index <= where.last; ++index) {
        const solver::memory::Step &step = flow.graph.steps[index];
        int64_t freed = 0;
        bool isInPlace = false;
        for (int tensor : step.inputs) {
          if (!llvm::is_contained(imageOps[index].images, flow.values[tensor]))
            continue;
          if (!parts.contains(tensor)) {
            double share = shareOf(tensor, stage.regionOf(flow.values[tensor], core));
            if (share <= 0)
              return std::nullopt;
            addCopy(parts[tensor] = bytesOf(tensor, share), /*tensors=*/3);
            if (tile + 1 == tiles && lastRead[tensor] <= where.last)
              now -= flow.graph.tensors[tensor].bytes;
          }
          if (lastUse.at(tensor) == index) {
            freed += parts.at(tensor);
            isInPlace |= llvm::is_contained(step.overwritable, tensor);
          }
        }
        int output = step.outputs.front();
        double share = shareOf(output, stage.regionOf(flow.values[output], core));
        if (share <= 0)
          return std::nullopt;
        int64_t bytes = parts[output] = bytesOf(output, share);
        allocate(step.scratchBytes + (isInPlace ? 0 : bytes));
        now -= step.scratchBytes + freed - (isInPlace ? bytes : 0);
        const Tiling &whole = wholes[index];
        tiling.extraUs +=
            (whole.extraUs * share) + (std::min(copy.fixedUs, whole.extraUs) * (1 - share));
        tiling.extraMultiplyAccumulates += whole.extraMultiplyAccumulates * share;
        tiling.extraBookkeepingBytes += whole.extraBookkeepingBytes;
      }
      int64_t coreBytes = bytesOf(result, shareOf(result, core));
      if (stage.regionOf(stage.result(), core) != core) {
        addCopy(coreBytes, /*tensors=*/3);
        now -= parts.at(result);
      }
      rowBytes += coreBytes;
      if (std::ranges::min(where.grid) > 1 && (tile + 1) % where.grid[1] == 0) {
        addCopy(rowBytes, /*tensors=*/1);
        now -= std::exchange(rowBytes, 0);
      }
    }
    addCopy(flow.graph.tensors[result].bytes, /*tensors=*/1);
    return tiling;
  }

  int64_t liveBefore(int index) const {
    const solver::memory::Step &step = flow.graph.steps[index];
    bool isInPlace =
        llvm::any_of(step.overwritable, [&](int tensor) { return lastRead[tensor] == index; });
    return live[index] - step.scratchBytes -
           (isInPlace ? 0 : flow.graph.tensors[step.outputs.front()].bytes);
  }

  double shareOf(int tensor, const Region &region) const {
    auto [entry, isNew] = areas.try_emplace(tensor);
    if (isNew) {
      Pair size = sizeOf(flow.values[tensor]);
      entry->second = static_cast<double>(size[0]) * static_cast<double>(size[1]);
    }
    return std::ranges::min(region.size) < 1
               ? 0
               : static_cast<double>(region.size[0]) * static_cast<double>(region.size[1]) /
                     entry->second;
  }

  int64_t bytesOf(int tensor, double share) const {
    int64_t bytes = std::llround(static_cast<double>(flow.graph.tensors[tensor].bytes) * share);
    return rules.arena ? rules.arena->aligned(bytes) : bytes;
  }

  std::optional<Tiling> cheapestWithin(int64_t peak) const {
    // For each number of ops: the least cost of those, and the stage that ends with them, if any.
    std::vector<std::pair<double, const Tiling *>> best(count + 1, {INFINITY, nullptr});
    best[0].first = 0;
    for (int last = 0; last < count; ++last) {
      if (live[last] <= peak)
        best[last + 1].first = best[last].first;
      for (const Tiling &own : endingAt[last])
        if (double cost = best[own.stages.front().first].first + own.extraUs;
            own.peakBytes <= peak && cost < best[last + 1].first)
          best[last + 1] = {cost, &own};
    }
    if (std::isinf(best.back().first))
      return std::nullopt;
    Tiling all{.extraUs = best.back().first};
    for (int end = count; end > 0;) {
      const Tiling *own = best[end].second;
      all.peakBytes = std::max(all.peakBytes, own ? own->peakBytes : live[end - 1]);
      end = own ? own->stages.front().first : end - 1;
      if (!own)
        continue;
      all.stages.insert(all.stages.begin(), own->stages.front());
      all.extraMultiplyAccumulates += own->extraMultiplyAccumulates;
      all.extraBookkeepingBytes += own->extraBookkeepingBytes;
    }
    return all;
  }

  FunctionDataflow flow;
  Rules rules;
  int count;
  const Device &host;
  CopyCost copy;
  /// By step. An op that cannot be tiled has an empty `ImageOp`.
  std::vector<int64_t> live;
  std::vector<ImageOp> imageOps;
  /// What one more run of each whole op would add.
  std::vector<Tiling> wholes;
  /// By tensor: the last step that needs it, which for an output is one past the end.
  std::vector<int> lastRead;
  mutable llvm::DenseMap<int, double> areas;
  /// No tiling lowers the peak of the ops that cannot be tiled.
  int64_t floor = 0;
  /// By step: the tilings of one stage that ends there.
  std::vector<std::vector<Tiling>> endingAt;
};

} // namespace

std::vector<Tiling> findTilings(const tfl::Subgraphs &subgraphs, const System &system) {
  std::vector<Tiling> tilings;
  forEachDataflow(subgraphs, Rules(system), [&](func::FuncOp function, FunctionDataflow &flow) {
    if (flow.ops.empty())
      return int64_t{0};
    if (function == subgraphs.inFileOrder().front())
      tilings = TilingFinder(flow, subgraphs, system).run();
    return std::ranges::max(liveBytesOf(flow.graph));
  });
  return tilings;
}

} // namespace tac::memory
