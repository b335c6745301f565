#include "quantization/Values.h"

#include "quantization/Vectorized.h"

#include "llvm/Support/Parallel.h"

#include <atomic>
#include <cmath>
#include <mutex>

namespace tac::quantization {

Layout Layout::of(llvm::ArrayRef<int64_t> shape, std::optional<size_t> axis) {
  auto count = [](llvm::ArrayRef<int64_t> sizes) { return llvm::product_of(sizes, size_t{1}); };
  if (!axis)
    return {1, 1, count(shape)};
  return {count(shape.take_front(*axis)), static_cast<size_t>(shape[*axis]),
          count(shape.drop_front(*axis + 1))};
}

int64_t quantizeValue(float value, Parameters parameters, Storage storage) {
  auto scale = static_cast<float>(parameters.scale);
  double rounded =
      storage.bits <= 8
          ? std::round((value / scale) + static_cast<float>(parameters.zeroPoint))
          : std::round(double{value} / scale) + static_cast<double>(parameters.zeroPoint);
  if (std::isnan(rounded))
    return parameters.zeroPoint;
  if (rounded <= static_cast<double>(storage.least()))
    return storage.least();
  return rounded >= static_cast<double>(storage.most()) ? storage.most()
                                                        : static_cast<int64_t>(rounded);
}

namespace {

/// Consecutive elements that all belong to `channel` or, with `isAcross`, to consecutive channels
/// starting there.
struct Run {
  size_t start, count, channel;
  bool isAcross;
};

/// Splits `count` items of `itemSize` elements into chunks and calls `work` on them, in parallel if
/// there are many.
void forEachChunk(size_t count, size_t itemSize,
                  llvm::function_ref<void(size_t begin, size_t end)> work) {
  // A few chunks take less time than waking a thread.
  constexpr size_t kElements = size_t{1} << 16;
  size_t length = llvm::divideCeil(kElements, std::max<size_t>(itemSize, 1));
  size_t stretches = llvm::divideCeil(count, length);
  if (stretches < 8)
    return work(0, count);
  // This thread takes chunks too. If it only waited, the others would all be woken on one core.
  std::atomic<size_t> next = 0;
  auto takeStretches = [&] {
    for (size_t index = next++; index < stretches; index = next++)
      work(index * length, std::min((index + 1) * length, count));
  };
  static const size_t threads = llvm::parallel::strategy.compute_thread_count();
  llvm::parallel::TaskGroup helpers;
  for (size_t helper = 1; helper < std::min(threads, stretches / 4); ++helper)
    helpers.spawn(takeStretches);
  takeStretches();
}

void forEachRun(Layout layout, size_t begin, size_t end, llvm::function_ref<void(Run)> visit) {
  bool isAcross = layout.inner == 1;
  size_t length = isAcross ? layout.channels : layout.inner;
  while (begin < end) {
    size_t count = std::min(length - (begin % length), end - begin);
    visit({begin, count, begin / layout.inner % layout.channels, isAcross});
    begin += count;
  }
}

void quantizeBytes(const float *values, Layout layout, llvm::ArrayRef<Parameters> channels,
                   Storage storage, char *out) {
  std::vector<float> scales;
  std::vector<float> zeroPoints;
  for (Parameters channel : channels) {
    scales.push_back(static_cast<float>(channel.scale));
    zeroPoints.push_back(static_cast<float>(channel.zeroPoint));
  }
  const Kernels &kernels = supportedKernels().front();
  forEachChunk(layout.size(), 1, [&](size_t begin, size_t end) {
    forEachRun(layout, begin, end, [&](Run run) {
      kernels.quantize(values + run.start, run.count,
                       {&scales[run.channel], &zeroPoints[run.channel], run.isAcross,
                        static_cast<float>(storage.least()), static_cast<float>(storage.most())},
                       out + run.start);
    });
  });
}

} // namespace

void quantizeValues(const float *values, Layout layout, llvm::ArrayRef<Parameters> channels,
                    Storage storage, char *out) {
  if (layout.channels == 1)
    layout = {1, 1, layout.size()};
  if (storage.bits == 8)
    return quantizeBytes(values, layout, channels, storage, out);
  std::memset(out, 0, packedBytes(layout.size(), storage));
  // Chunks have an even length, so no two threads write 4-bit values into the same byte.
  forEachChunk(layout.size(), 1, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      float value = 0;
      std::memcpy(&value, values + index, sizeof value);
      int64_t stored =
          quantizeValue(value, channels[index / layout.inner % layout.channels], storage);
      char *place = out + (index * storage.bits / 8);
      if (storage.bits == 4)
        *place = static_cast<char>(*place | ((stored & 0xF) << (index % 2 * 4)));
      else
        std::memcpy(place, &stored, storage.bits / 8);
    }
  });
}

std::vector<float> weightedErrors(const float *values, const char *stored, Layout layout,
                                  llvm::ArrayRef<Parameters> channels, Storage storage,
                                  llvm::ArrayRef<float> factors) {
  std::vector<float> sums(layout.channels);
  if (layout.size() == 0)
    return sums;
  const Kernels &kernels = supportedKernels().front();
  size_t length = std::min(layout.inner, factors.size());
  forEachChunk(layout.channels, layout.outer * layout.inner, [&](size_t begin, size_t end) {
    for (size_t outer = 0; outer < layout.outer; ++outer)
      for (size_t channel = begin; channel < end; ++channel) {
        Parameters grid = channels[channels.size() == 1 ? 0 : channel];
        size_t start = ((outer * layout.channels) + channel) * layout.inner;
        for (size_t at = start; at < start + layout.inner; at += length)
          sums[channel] += kernels.weighErrors(
              values + at, stored + at, length, &factors[at % factors.size()],
              {static_cast<float>(grid.scale), static_cast<int>(grid.zeroPoint), storage.isSigned});
      }
  });
  return sums;
}

std::vector<Range> rangesOf(const float *values, Layout layout) {
  if (layout.channels == 1)
    layout = {1, 1, layout.size()};
  std::vector<Range> ranges(layout.channels);
  std::mutex mutex;
  const Kernels &kernels = supportedKernels().front();
  forEachChunk(layout.size(), 1, [&](size_t begin, size_t end) {
    if (begin == end)
      return;
    // With no outer axis, a chunk covers only some of the channels.
    size_t first = layout.outer == 1 ? begin / layout.inner : 0;
    size_t count = layout.outer == 1 ? ((end - 1) / layout.inner) + 1 - first : layout.channels;
    std::vector<float> lows(count);
    std::vector<float> highs(count);
    forEachRun(layout, begin, end, [&](Run run) {
      kernels.widen(values + run.start, run.count, run.isAcross, &lows[run.channel - first],
                    &highs[run.channel - first]);
    });
    std::scoped_lock lock(mutex);
    for (size_t index = 0; index < count; ++index)
      ranges[first + index] = ranges[first + index].joined({lows[index], highs[index]});
  });
  return ranges;
}

} // namespace tac::quantization
