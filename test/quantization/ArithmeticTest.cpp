#include "quantization/Values.h"
#include "quantization/Vectorized.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

namespace tac::quantization {
namespace {

constexpr Storage kInt8{8, true};
constexpr Storage kUint8{8, false};
constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(Parameters, NudgeZeroOntoAnInteger) {
  Parameters parameters = affineParameters({-0.1, 2.45}, kUint8);
  EXPECT_NEAR(parameters.scale, 0.01, 1e-12);
  EXPECT_EQ(parameters.zeroPoint, 10);
  EXPECT_EQ(affineParameters({-0.104, 2.446}, kInt8).zeroPoint, -118);
}

TEST(Parameters, StretchARangeToHoldZero) {
  EXPECT_EQ(affineParameters({5, 255}, kInt8), (Parameters{1, -128}));
  EXPECT_EQ(affineParameters({-255, -5}, kUint8), (Parameters{1, 255}));
}

TEST(Parameters, OfAnEmptyRangeAreUsable) {
  for (auto choose : {affineParameters, symmetricParameters})
    EXPECT_TRUE(std::isnormal(static_cast<float>(choose({0, 0}, kInt8, false).scale)));
}

TEST(Parameters, AreSymmetricForWeightsAndSixteenBits) {
  EXPECT_EQ(symmetricParameters({-254, 3}, kInt8.narrowed()), (Parameters{2, 0}));
  EXPECT_EQ(activationParameters({0, 32767}, {16, true}), (Parameters{1, 0}));
}

TEST(Parameters, FollowTheKernelsFixedRanges) {
  EXPECT_EQ(fixedParameters({0, 1}, kInt8), (Parameters{1.0 / 256, -128}));
  EXPECT_EQ(fixedParameters({-1, 1}, kUint8), (Parameters{1.0 / 128, 128}));
  EXPECT_EQ(fixedParameters({0, 1}, {16, true}), (Parameters{1.0 / 32768, 0}));
}

TEST(Parameters, KeepTheirRangeAcrossSigns) {
  EXPECT_EQ(recast({0.5, 3}, kUint8, kInt8), (Parameters{0.5, -125}));
  EXPECT_EQ(representedRange({0.5, -125}, kInt8), representedRange({0.5, 3}, kUint8));
}

TEST(Values, RoundAwayFromZeroAndSaturate) {
  EXPECT_EQ(quantizeValue(2.5F, {}, kInt8), 3);
  EXPECT_EQ(quantizeValue(-2.5F, {}, kInt8), -3);
  EXPECT_EQ(quantizeValue(-kInfinity, {}, kInt8.narrowed()), -127);
  EXPECT_EQ(quantizeValue(NAN, {1, 7}, kUint8), 7);
  EXPECT_EQ(quantizeValue(99, {}, {4, true}), 7);
  EXPECT_EQ(quantizeValue(1e20F, {}, {32, true}), INT32_MAX);
  EXPECT_EQ(quantizeValue(kInfinity, {}, {64, true}), INT64_MAX);
}

TEST(Values, OfFourBitsArePackedLowFirst) {
  std::array<float, 3> values = {1, -2, 3};
  std::array<char, 2> bytes{};
  quantizeValues(values.data(), {1, 1, 3}, Parameters(), {4, true}, bytes.data());
  EXPECT_EQ(bytes, (std::array<char, 2>{static_cast<char>(0xe1), 0x03}));
}

std::vector<float> awkwardValues(size_t count) {
  std::vector<float> pool = {NAN, kInfinity, -kInfinity, -0.0F, 1e-42F, -1e-42F, 3e38F};
  for (int step = -300; step <= 300; ++step) {
    float tie = (static_cast<float>(step) + 0.5F) / 4;
    pool.insert(pool.end(), {tie, std::nextafter(tie, kInfinity), std::nextafter(tie, -kInfinity)});
  }
  std::mt19937 random(count);
  std::vector<float> values(count);
  for (size_t index = 0; index < count; ++index)
    values[index] = pool[index < pool.size() ? index : random() % pool.size()];
  return values;
}

TEST(Kernels, GiveTheScalarBitsOnEveryInstructionSet) {
  std::vector<float> values = awkwardValues(2003);
  std::vector<float> scales(values.size(), 0.25F);
  std::vector<float> zeroPoints(values.size(), -3);
  std::vector<char> bytes(values.size());
  ASSERT_FALSE(supportedKernels().empty());
  for (const Kernels &kernels : supportedKernels())
    for (bool isPerElement : {false, true}) {
      kernels.quantize(values.data(), values.size(),
                       {scales.data(), zeroPoints.data(), isPerElement, -128, 127}, bytes.data());
      for (size_t index = 0; index < values.size(); ++index)
        ASSERT_EQ(static_cast<int8_t>(bytes[index]),
                  quantizeValue(values[index], {0.25, -3}, kInt8))
            << kernels.name << " on " << values[index];
    }
}

TEST(Kernels, RoundToHalvesAlikeOnEveryInstructionSet) {
  std::vector<float> values = awkwardValues(2001);
  values.insert(values.end(), {2049, 2051, 65519, 65520, 0x1p-25F, 0x3p-25F});
  for (const Kernels &kernels : supportedKernels()) {
    std::vector<uint16_t> halves(values.size());
    kernels.toHalves(values.data(), values.size(), reinterpret_cast<char *>(halves.data()));
    for (auto [value, half] : llvm::zip_equal(values, halves))
      ASSERT_EQ(half, std::bit_cast<uint16_t>(static_cast<_Float16>(value)))
          << kernels.name << " on " << value;
  }
}

TEST(Kernels, WeighErrorsAlikeOnEveryInstructionSet) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (size_t count : {0, 1, 15, 16, 17, 1001})
    for (StoredBytes form : {StoredBytes{0.01F, 0, true}, {0.02F, 131, false}}) {
      std::mt19937 random(count);
      std::vector<float> values;
      std::vector<float> factors;
      std::vector<char> stored;
      double expected = 0;
      for (size_t index = 0; index < count; ++index) {
        float value = values.emplace_back(uniform(random));
        int64_t level =
            quantizeValue(value, {form.scale, form.zeroPoint}, form.isSigned ? kInt8 : kUint8);
        stored.push_back(static_cast<char>(level));
        double error = (static_cast<double>(level - form.zeroPoint) * form.scale) - value;
        expected += error * factors.emplace_back(uniform(random));
      }
      auto weigh = [&](const Kernels &kernels) {
        return kernels.weighErrors(values.data(), stored.data(), count, factors.data(), form);
      };
      EXPECT_NEAR(weigh(supportedKernels().front()), expected, 1e-5);
      for (const Kernels &kernels : supportedKernels())
        EXPECT_EQ(weigh(kernels), weigh(supportedKernels().front())) << kernels.name;
    }
}

void expectScalarResults(llvm::ArrayRef<int64_t> shape, std::optional<size_t> axis,
                         Storage storage) {
  Layout layout = Layout::of(shape, axis);
  std::vector<float> values = awkwardValues(layout.size());
  std::vector<Parameters> channels(layout.channels);
  for (size_t channel = 0; channel < layout.channels; ++channel)
    channels[channel] = {0.25 * static_cast<double>(1 + (channel % 3)),
                         static_cast<int64_t>(channel % 5)};
  std::vector<char> bytes(values.size());
  quantizeValues(values.data(), layout, channels, storage, bytes.data());
  std::vector<Range> ranges(layout.channels);
  for (size_t index = 0; index < values.size(); ++index) {
    size_t channel = index / layout.inner % layout.channels;
    ASSERT_EQ(bytes[index],
              static_cast<char>(quantizeValue(values[index], channels[channel], storage)))
        << index;
    if (!std::isnan(values[index]))
      ranges[channel] = ranges[channel].joined({values[index], values[index]});
  }
  EXPECT_EQ(rangesOf(values.data(), layout), ranges);
}

TEST(Values, MatchTheScalarFormOnEveryAxis) {
  // The last is large enough for threads.
  for (const std::vector<int64_t> &shape :
       {std::vector<int64_t>{5, 3, 7, 19}, {67, 1, 1, 2}, {129, 3, 33, 131}})
    for (Storage storage : {kInt8, kUint8, kInt8.narrowed()}) {
      expectScalarResults(shape, std::nullopt, storage);
      for (size_t axis = 0; axis < shape.size(); ++axis)
        expectScalarResults(shape, axis, storage);
    }
}

} // namespace
} // namespace tac::quantization
