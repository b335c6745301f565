// This is dynamic storage allocation, which is NP-hard. Some order of the buffers makes first fit
// optimal, so the search is over orders. It starts from those of Pisarchyk and Lee ("Efficient
// Memory Management for Deep Neural Net Inference", 2020) and one that suits chains. It then moves
// the buffers that stick out towards the front (Joslin and Clements, "Squeaky Wheel Optimization",
// 1999), until the arena equals the most that is live at once or its work is spent.
#include "solver/memory/Packing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>
#include <random>

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace tac::solver::memory {

namespace {

using Order = std::vector<int>;

/// The buffers that have offsets, sorted by them.
class Shelf {
public:
  void add(const Buffer &buffer) {
    placed.insert(std::ranges::upper_bound(placed, buffer.offset, {}, &Buffer::offset), buffer);
  }

  /// Calls `take` with the start and end of each gap that holds the buffer, from the lowest, until
  /// it returns true. The last gap has no end.
  template <typename Take>
  void forEachGap(const Buffer &buffer, Take take) const {
    int64_t start = 0;
    for (const Buffer &other : placed) {
      if (other.last < buffer.first || buffer.last < other.first)
        continue;
      if (other.offset - start >= buffer.bytes && take(start, other.offset))
        return;
      start = std::max(start, other.offset + other.bytes);
    }
    take(start, INT64_MAX);
  }

  void addLowest(Buffer &buffer) {
    forEachGap(buffer, [&](int64_t start, int64_t) {
      buffer.offset = start;
      return true;
    });
    add(buffer);
  }

private:
  std::vector<Buffer> placed;
};

/// Sorts by descending key. Of equal buffers the later comes first, as in TFLite Micro.
template <typename Key>
Order orderBy(ArrayRef<Buffer> buffers, Key key) {
  auto indices = llvm::seq(static_cast<int>(buffers.size()));
  Order order(indices.begin(), indices.end());
  auto keys = llvm::map_to_vector<0>(buffers, key);
  llvm::sort(order, [&](int a, int b) { return std::tie(keys[b], b) < std::tie(keys[a], a); });
  return order;
}

Order bySize(ArrayRef<Buffer> buffers) {
  return orderBy(buffers, [](const Buffer &own) { return own.bytes; });
}

/// Goes through time, and puts each buffer as near to either end of the arena as it can. A chain's
/// tensors then alternate between the two ends. Returns the buffers in the order of those offsets.
Order fromBothEnds(std::vector<Buffer> buffers, int64_t capacity) {
  Shelf shelf;
  auto earliest = [](const Buffer &own) { return std::pair(-own.first, own.last); };
  for (int index : orderBy(buffers, earliest)) {
    Buffer &buffer = buffers[index];
    int64_t leastDistance = INT64_MAX;
    auto consider = [&](int64_t offset, int64_t distance) {
      if (distance < leastDistance)
        std::tie(buffer.offset, leastDistance) = std::pair(offset, distance);
    };
    shelf.forEachGap(buffer, [&](int64_t start, int64_t end) {
      consider(start, start);
      if (int64_t top = std::min(end, capacity); top - start >= buffer.bytes)
        consider(top - buffer.bytes, capacity - top);
      return false;
    });
    shelf.add(buffer);
  }
  return orderBy(buffers, [](const Buffer &own) { return -own.offset; });
}

int64_t fitInOrder(MutableArrayRef<Buffer> buffers, ArrayRef<int> order) {
  Shelf shelf;
  for (int index : order)
    shelf.addLowest(buffers[index]);
  return extentOf(buffers);
}

} // namespace

std::vector<int64_t> liveBytesOf(ArrayRef<Buffer> buffers) {
  std::vector<int64_t> bytes(1);
  for (const Buffer &buffer : buffers) {
    bytes.resize(std::max<size_t>(bytes.size(), buffer.last + 2));
    bytes[buffer.first] += buffer.bytes;
    bytes[buffer.last + 1] -= buffer.bytes;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

int64_t extentOf(ArrayRef<Buffer> buffers) {
  int64_t extent = 0;
  for (const Buffer &buffer : buffers)
    extent = std::max(extent, buffer.offset + buffer.bytes);
  return extent;
}

void packGreedily(MutableArrayRef<Buffer> buffers) {
  Shelf shelf;
  for (const Buffer &buffer : buffers)
    if (buffer.offset != kNoOffset)
      shelf.add(buffer);
  for (int index : bySize(buffers))
    if (buffers[index].offset == kNoOffset)
      shelf.addLowest(buffers[index]);
}

void packTightly(MutableArrayRef<Buffer> buffers) {
  constexpr int64_t kWork = 50'000'000, kMostRounds = 2000;
  std::vector<int64_t> live = liveBytesOf(buffers);
  int64_t floor = std::ranges::max(live), least = INT64_MAX;
  Order best;
  auto attempt = [&](const Order &order) {
    if (least == floor)
      return;
    if (int64_t extent = fitInOrder(buffers, order); extent < least)
      std::tie(least, best) = std::tie(extent, order);
  };
  attempt(bySize(buffers));
  attempt(fromBothEnds(buffers.vec(), floor));
  attempt(orderBy(buffers, [&](const Buffer &own) {
    return std::pair(*std::max_element(&live[own.first], &live[own.last + 1]), own.bytes);
  }));
  attempt(orderBy(buffers,
                  [](const Buffer &own) { return std::pair(own.last - own.first, own.bytes); }));

  constexpr int64_t kRoundsPerRestart = 40;
  int64_t count = std::ssize(buffers);
  std::minstd_rand random(count + 1);
  Order order;
  for (int64_t round = 0; least > floor && round < std::min(kWork / count / count, kMostRounds);
       ++round) {
    if (round % kRoundsPerRestart == 0)
      fitInOrder(buffers, order = best);
    int64_t extent = extentOf(buffers);
    for (auto position = order.begin(); position != order.end(); ++position)
      if (const Buffer &own = buffers[*position]; own.offset + own.bytes >= std::min(extent, least))
        std::rotate(order.begin() + static_cast<int64_t>(random() % (position - order.begin() + 1)),
                    position, position + 1);
    attempt(order);
  }
  fitInOrder(buffers, best);
}

} // namespace tac::solver::memory
