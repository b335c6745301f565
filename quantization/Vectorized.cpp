#include "quantization/Vectorized.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantization/Vectorized.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tac::quantization::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kMaxLanes = 16;
using Floats = hn::CappedTag<float, kMaxLanes>;

/// Loads up to `count` values. The other lanes repeat the first value, which leaves a range
/// unchanged and is valid as a scale.
HWY_INLINE hn::Vec<Floats> loadSome(const float *values, size_t count) {
  if (count >= hn::Lanes(Floats()))
    return hn::LoadU(Floats(), values);
  std::array<float, kMaxLanes> padded{};
  std::memcpy(padded.data(), values, count * sizeof(float));
  std::fill(padded.begin() + count, padded.end(), padded.front());
  return hn::LoadU(Floats(), padded.data());
}

void quantize(const float *values, size_t count, ByteQuantParams grid, char *out) {
  const Floats floats;
  const hn::Rebind<int32_t, Floats> integers;
  const hn::Rebind<uint8_t, Floats> bytes;
  const size_t lanes = hn::Lanes(floats);
  auto scale = hn::Set(floats, *grid.scales);
  auto zeroPoint = hn::Set(floats, *grid.zeroPoints);
  for (size_t at = 0; at < count; at += lanes) {
    size_t left = count - at;
    if (grid.isPerElement) {
      scale = loadSome(grid.scales + at, left);
      zeroPoint = loadSome(grid.zeroPoints + at, left);
    }
    auto real = hn::Add(hn::Div(loadSome(values + at, left), scale), zeroPoint);
    real = hn::IfThenElse(hn::Eq(real, real), real, zeroPoint);
    real = hn::Min(hn::Max(real, hn::Set(floats, grid.least)), hn::Set(floats, grid.most));
    // Adding the largest float below 0.5 and truncating rounds to nearest, ties away from zero.
    auto whole =
        hn::ConvertTo(integers, hn::Add(real, hn::CopySign(hn::Set(floats, 0.49999997F), real)));
    auto low = hn::DemoteTo(bytes, hn::And(whole, hn::Set(integers, 0xFF)));
    if (left >= lanes) {
      hn::StoreU(low, bytes, reinterpret_cast<uint8_t *>(out + at));
    } else {
      std::array<uint8_t, kMaxLanes> last{};
      hn::StoreU(low, bytes, last.data());
      std::memcpy(out + at, last.data(), left);
    }
  }
}

void widen(const float *values, size_t count, bool isPerElement, float *lows, float *highs) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  auto low = hn::Set(floats, *lows);
  auto high = hn::Set(floats, *highs);
  std::array<float, kMaxLanes> spilled{};
  // Comparisons with NaN are false, so these ignore NaNs.
  auto lower = [](auto real, auto bound)
                   HWY_ATTR { return hn::IfThenElse(hn::Lt(real, bound), real, bound); };
  auto higher = [](auto real, auto bound)
                    HWY_ATTR { return hn::IfThenElse(hn::Gt(real, bound), real, bound); };
  size_t at = 0;
  // Use two independent accumulators to hide instruction latency.
  auto otherLow = low;
  auto otherHigh = high;
  for (; !isPerElement && at + (2 * lanes) <= count; at += 2 * lanes) {
    auto first = hn::LoadU(floats, values + at);
    auto second = hn::LoadU(floats, values + at + lanes);
    low = lower(first, low);
    high = higher(first, high);
    otherLow = lower(second, otherLow);
    otherHigh = higher(second, otherHigh);
  }
  low = lower(otherLow, low);
  high = higher(otherHigh, high);
  for (; at < count; at += lanes) {
    size_t left = std::min(count - at, lanes);
    if (isPerElement) {
      low = loadSome(lows + at, left);
      high = loadSome(highs + at, left);
    }
    auto real = loadSome(values + at, left);
    low = lower(real, low);
    high = higher(real, high);
    if (isPerElement) {
      hn::StoreU(low, floats, spilled.data());
      std::copy_n(spilled.data(), left, lows + at);
      hn::StoreU(high, floats, spilled.data());
      std::copy_n(spilled.data(), left, highs + at);
    }
  }
  if (!isPerElement) {
    *lows = hn::GetLane(hn::MinOfLanes(floats, low));
    *highs = hn::GetLane(hn::MaxOfLanes(floats, high));
  }
}

float weighErrors(const float *values, const char *stored, size_t count, const float *factors,
                  StoredBytes form) {
  // Use a fixed number of partial sums, so the order of additions is the same at any vector width.
  constexpr size_t kSums = 32;
  const Floats floats;
  const hn::Rebind<int32_t, Floats> integers;
  const hn::Rebind<uint8_t, Floats> bytes;
  const int flip = form.isSigned ? 0x80 : 0;
  const auto *codes = reinterpret_cast<const uint8_t *>(stored);
  std::array<float, kSums> sums{};
  size_t at = 0;
  for (; at + kSums <= count; at += kSums)
    for (size_t lane = 0; lane < kSums; lane += hn::Lanes(floats)) {
      auto code = hn::PromoteTo(integers, hn::LoadU(bytes, codes + at + lane));
      auto steps =
          hn::Sub(hn::Xor(code, hn::Set(integers, flip)), hn::Set(integers, form.zeroPoint + flip));
      auto error = hn::Sub(hn::Mul(hn::ConvertTo(floats, steps), hn::Set(floats, form.scale)),
                           hn::LoadU(floats, values + at + lane));
      auto term = hn::Mul(error, hn::LoadU(floats, factors + at + lane));
      hn::StoreU(hn::Add(hn::LoadU(floats, &sums[lane]), term), floats, &sums[lane]);
    }
  float total = at == 0 ? 0 : std::accumulate(sums.begin(), sums.end(), 0.0F);
  for (; at < count; ++at) {
    float value = 0;
    std::memcpy(&value, values + at, sizeof value);
    auto steps = static_cast<float>((codes[at] ^ flip) - (form.zeroPoint + flip));
    total += ((steps * form.scale) - value) * factors[at];
  }
  return total;
}

// From AVX2 on, the compiler has an instruction for this. Before, it calls a slow routine.
void toHalves(const float *values, size_t count, char *out) {
  for (size_t at = 0; at < count; ++at) {
    float value = 0;
    std::memcpy(&value, values + at, sizeof value);
    auto half = static_cast<_Float16>(value);
    std::memcpy(out + (at * sizeof half), &half, sizeof half);
  }
}

} // namespace tac::quantization::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tac::quantization {

// Query the CPU directly. Highway's runtime library calibrates its timer when it is loaded, which
// takes as long as compiling a small model.
const std::vector<Kernels> &supportedKernels() {
  static const std::vector<Kernels> supported = [] {
    std::vector<Kernels> found;
#if HWY_TARGETS & HWY_AVX3
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
      found.push_back(
          {"AVX3", N_AVX3::quantize, N_AVX3::widen, N_AVX3::weighErrors, N_AVX3::toHalves});
#endif
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
      found.push_back(
          {"AVX2", N_AVX2::quantize, N_AVX2::widen, N_AVX2::weighErrors, N_AVX2::toHalves});
#endif
#if HWY_TARGETS & HWY_SSSE3
    if (__builtin_cpu_supports("ssse3"))
      found.push_back(
          {"SSSE3", N_SSSE3::quantize, N_SSSE3::widen, N_SSSE3::weighErrors, N_SSSE3::toHalves});
#endif
    found.push_back({"baseline", HWY_STATIC_DISPATCH(quantize), HWY_STATIC_DISPATCH(widen),
                     HWY_STATIC_DISPATCH(weighErrors), HWY_STATIC_DISPATCH(toHalves)});
    return found;
  }();
  return supported;
}

} // namespace tac::quantization
#endif
