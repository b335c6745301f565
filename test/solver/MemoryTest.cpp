#include "solver/memory/Ordering.h"
#include "solver/memory/Packing.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace tac::solver::memory {
namespace {

Dataflow randomDataflow(unsigned seed, int steps) {
  std::mt19937 random(seed);
  auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
  Dataflow graph{.tensors = {{8}, {4}}};
  for (int index = 0; index < steps; ++index) {
    Step step{.scratchBytes = below(4) == 0 ? below(9) : 0};
    for (int count = 1 + below(2); count > 0; --count)
      if (int tensor = below(graph.tensors.size()); !llvm::is_contained(step.inputs, tensor))
        step.inputs.push_back(tensor);
    if (index > 0 && below(6) == 0)
      step.after.push_back(below(index));
    int64_t bytes = 1 + below(30);
    if (below(3) == 0) {
      step.overwritable.push_back(step.inputs.front());
      bytes = graph.tensors[step.inputs.front()].bytes;
    }
    step.outputs.push_back(static_cast<int>(graph.tensors.size()));
    graph.tensors.push_back({bytes, /*isKept=*/index + 1 == steps || below(8) == 0});
    graph.steps.push_back(step);
  }
  return graph;
}

/// Counts the live tensors at each step afresh. Returns nullopt if the order is not valid.
std::optional<int64_t> peakOf(const Dataflow &graph, llvm::ArrayRef<int> order) {
  auto count = static_cast<int>(order.size());
  std::vector<int> made(graph.tensors.size(), -1), read(made), position(count);
  for (int time = 0; time < count; ++time) {
    position[order[time]] = time;
    made[graph.steps[order[time]].outputs.front()] = time;
    for (int tensor : graph.steps[order[time]].inputs)
      read[tensor] = graph.tensors[tensor].isKept ? count : time;
  }
  int64_t peak = 0;
  for (int time = 0; time < count; ++time) {
    const Step &step = graph.steps[order[time]];
    if (llvm::any_of(step.inputs, [&](int tensor) { return made[tensor] > time; }) ||
        llvm::any_of(step.after, [&](int other) { return position[other] > time; }))
      return std::nullopt;
    int64_t live = step.scratchBytes;
    for (auto [index, tensor] : llvm::enumerate(graph.tensors))
      if (made[index] == time || (made[index] < time && (tensor.isKept || read[index] >= time)))
        live +=
            read[index] == time && llvm::is_contained(step.overwritable, index) ? 0 : tensor.bytes;
    peak = std::max(peak, live);
  }
  return peak;
}

int64_t leastPeakOf(const Dataflow &graph) {
  std::vector<int> order(graph.steps.size());
  std::iota(order.begin(), order.end(), 0);
  int64_t least = INT64_MAX;
  for (bool isNew = true; isNew; isNew = std::ranges::next_permutation(order).found)
    least = std::min(least, peakOf(graph, order).value_or(INT64_MAX));
  return least;
}

TEST(Ordering, IsExactOnSmallGraphsAndBoundedWithLittleWork) {
  int improved = 0, unproved = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Dataflow graph = randomDataflow(seed, 7);
    int64_t least = leastPeakOf(graph);
    Ordering exact = orderForLeastPeak(graph), rough = orderForLeastPeak(graph, /*work=*/1);
    EXPECT_EQ(peakOf(graph, exact.order), least);
    EXPECT_EQ(exact.peakBytes, least);
    EXPECT_EQ(exact.lowerBoundBytes, least);
    EXPECT_EQ(peakOf(graph, rough.order), rough.peakBytes);
    EXPECT_LE(rough.lowerBoundBytes, least);
    improved += least < std::ranges::max(liveBytesOf(graph));
    unproved += rough.lowerBoundBytes < rough.peakBytes;
  }
  EXPECT_GT(improved, 50);
  EXPECT_GT(unproved, 10);
}

TEST(Ordering, NeverWorsensALargeGraph) {
  Dataflow graph = randomDataflow(1, 400);
  Ordering ordering = orderForLeastPeak(graph, /*work=*/1'000'000);
  EXPECT_EQ(peakOf(graph, ordering.order), ordering.peakBytes);
  EXPECT_LE(ordering.peakBytes, std::ranges::max(liveBytesOf(graph)));
}

bool anyOverlap(llvm::ArrayRef<Buffer> buffers) {
  for (auto [index, a] : llvm::enumerate(buffers))
    for (const Buffer &b : buffers.take_front(index))
      if (a.first <= b.last && b.first <= a.last && a.offset < b.offset + b.bytes &&
          b.offset < a.offset + a.bytes)
        return true;
  return false;
}

TEST(Packing, IsValidAndNoWorseThanGreedy) {
  int improved = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::minstd_rand random(seed + 1);
    std::vector<Buffer> greedy;
    greedy.reserve(20);
    for (int time = 0; time < 20; ++time)
      greedy.push_back({static_cast<int64_t>(1 + (random() % 100)), time,
                        time + 1 + static_cast<int>(random() % 4)});
    std::vector<Buffer> tight = greedy;
    packGreedily(greedy);
    packTightly(tight);
    EXPECT_FALSE(anyOverlap(greedy));
    EXPECT_FALSE(anyOverlap(tight));
    EXPECT_LE(extentOf(tight), extentOf(greedy));
    improved += extentOf(tight) < extentOf(greedy);
  }
  EXPECT_GT(improved, 20);
}

TEST(Packing, LeavesNoGapInAChain) {
  std::vector<Buffer> buffers;
  buffers.reserve(500);
  for (int time = 0; time < 500; ++time)
    buffers.push_back({1 + (time * time * 37 % 1000), time, time + 1});
  packTightly(buffers);
  EXPECT_EQ(extentOf(buffers), std::ranges::max(liveBytesOf(buffers)));
}

TEST(Packing, GreedyFillsTheGapsBetweenGivenOffsets) {
  std::vector<Buffer> buffers{{10, 0, 1, 0}, {10, 0, 1, 30}, {20, 1, 1}, {5, 1, 1}};
  packGreedily(buffers);
  EXPECT_EQ(buffers[2].offset, 10);
  EXPECT_EQ(buffers[3].offset, 40);
}

} // namespace
} // namespace tac::solver::memory
