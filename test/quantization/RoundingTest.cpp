#include "quantization/Rounding.h"

#include <gtest/gtest.h>

#include <random>

namespace tac::quantization {
namespace {

constexpr size_t kChannels = 16, kColumns = 64;
constexpr Storage kInt4{4, true, true};

/// Uniform weights in [-1, 1), and inputs of which every two have the same correlation.
struct CorrelatedLayer {
  explicit CorrelatedLayer(double correlation)
      : correlation(correlation), triangle(kColumns * (kColumns - 1) / 2,
                                           static_cast<int16_t>(std::lround(correlation * 32767))) {
    std::mt19937 engine(1); // NOLINT(*-random-generator-seed, cert-*)
    for (float &value : values)
      value = (static_cast<float>(engine() % 2000) / 1000) - 1;
    statistics.rows = 100000;
    statistics.means.assign(kColumns, 0);
    statistics.spreads = statistics.factors = statistics.highs = std::vector<float>(kColumns, 1);
    statistics.lows.assign(kColumns, -1);
    statistics.correlations = {reinterpret_cast<const char *>(triangle.data()),
                               triangle.size() * sizeof(int16_t)};
  }

  WeightRows rows() const { return {values.data(), kChannels, 1, kColumns}; }

  /// Returns the variance of the error in the results, summed over the channels.
  double errorOf(const RoundedWeights &rounded, double scale) const {
    double total = 0;
    for (size_t channel = 0; channel < kChannels; ++channel) {
      double sum = 0;
      for (size_t index = channel * kColumns; index < (channel + 1) * kColumns; ++index) {
        double error = (scale * static_cast<int8_t>(rounded.stored[index])) - values[index];
        sum += error;
        total += (1 - correlation) * error * error;
      }
      total += correlation * sum * sum;
    }
    return total;
  }

  double correlation;
  std::vector<int16_t> triangle;
  std::vector<float> values = std::vector<float>(kChannels * kColumns);
  ChannelStatistics statistics;
};

TEST(Rounding, WithoutCorrelationsEachWeightGoesToItsNearestStep) {
  CorrelatedLayer layer(0);
  RoundedWeights rounded = roundWeights(layer.rows(), {kInt4, {{1.0 / 7}}}, {});
  for (auto [stored, value] : llvm::zip_equal(rounded.stored, layer.values))
    EXPECT_NEAR(static_cast<int8_t>(stored), 7 * value, 0.5001);
  EXPECT_NEAR(rounded.meanSquare, 1.0 / (49 * 12), 2e-4);
}

TEST(Rounding, CompensationLowersTheErrorOnCorrelatedInputs) {
  CorrelatedLayer layer(0.9);
  Grid grid{kInt4, {{1.0 / 7}}};
  auto factored = FactoredCorrelations::of(layer.statistics);
  ASSERT_TRUE(factored);
  RoundedWeights nearest = roundWeights(layer.rows(), grid, {&layer.statistics});
  RoundedWeights better = roundWeights(layer.rows(), grid, {&layer.statistics, factored.get()});
  EXPECT_LT(layer.errorOf(better, 1.0 / 7), layer.errorOf(nearest, 1.0 / 7) / 3);
  for (char stored : better.stored)
    EXPECT_LE(std::abs(static_cast<int8_t>(stored)), 7);
}

TEST(Rounding, AnOutlierOnAQuietInputIsClipped) {
  CorrelatedLayer layer(0);
  layer.values[0] = 3;
  layer.statistics.spreads[0] = 1e-3F;
  double informed = clippingScales(layer.rows(), kInt4, {&layer.statistics})[0].scale;
  EXPECT_LT(informed, 0.75 * clippingScales(layer.rows(), kInt4, {})[0].scale);
}

TEST(Rounding, BlockScalesAreExactInHalfPrecision) {
  CorrelatedLayer layer(0);
  Grid grid = blockGrid(layer.rows(), kInt4, 32, {});
  ASSERT_EQ(grid.parameters.size(), kChannels * 2);
  for (Parameters block : grid.parameters) {
    // bf16 has 8 significant bits, and f16 has more.
    int exponent = 0;
    double digits = std::ldexp(std::frexp(block.scale, &exponent), 8);
    EXPECT_EQ(digits, std::round(digits));
    EXPECT_NEAR(std::abs(block.scale), 0.13, 0.03);
  }
}

} // namespace
} // namespace tac::quantization
