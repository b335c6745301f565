// Rounding with error compensation, as in Frantar et al., "GPTQ: Accurate post-training
// quantization for generative pre-trained transformers" (2023), in the equivalent form of Chee et
// al., "QuIP" (2023), which needs one Cholesky factorization and no inverse.
//
// Let u be a row's errors times the spreads of their inputs, and L L' the inputs' correlations. The
// variance of the error in the result is |u L|^2. Since L is lower triangular, entry k of u L
// depends on u_k and on later columns only. So the columns are rounded from last to first, each
// towards the value that would make its entry zero. The taps of a convolution count as independent.
#include "quantization/Rounding.h"

#include "llvm/Support/Parallel.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <cfloat>
#include <mutex>
#include <numeric>

namespace tac::quantization {

namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::ArrayXf;
using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Rows are independent, and are rounded this many at a time.
constexpr size_t kTileRows = 96;
/// The errors of this many columns are passed on in one matrix product.
constexpr Index kPanelColumns = 48;

Index indexOf(size_t size) { return static_cast<Index>(size); }

/// Copies rows, since the weights may be unaligned.
RowMajor copyRows(WeightRows weights, size_t first, size_t count) {
  RowMajor rows(indexOf(count), indexOf(weights.columns));
  std::memcpy(rows.data(), weights.values + (first * weights.columns),
              count * weights.columns * sizeof(float));
  return rows;
}

Vector spreadsOf(WeightRows weights, InputModel input) {
  if (!input.statistics)
    return Vector::Ones(indexOf(weights.columns));
  return Eigen::Map<const Vector>(input.statistics->spreads.data(), indexOf(weights.columns));
}

/// Calls `work` on ranges of rows, in parallel if there are many weights.
void forEachTile(size_t rows, size_t columns, llvm::function_ref<void(size_t, size_t)> work) {
  constexpr size_t kWorthThreads = size_t{1} << 16;
  auto visit = [&](size_t tile) {
    work(tile * kTileRows, std::min(kTileRows, rows - (tile * kTileRows)));
  };
  size_t tiles = llvm::divideCeil(rows, kTileRows);
  if (tiles > 1 && rows * columns >= kWorthThreads)
    return llvm::parallelFor(0, tiles, visit);
  llvm::for_each(llvm::seq(tiles), visit);
}

/// Rounds some consecutive rows.
class Tile {
public:
  Tile(WeightRows weights, const Grid &grid, size_t first, size_t count)
      : grid(grid), exact(copyRows(weights, first, count)), stored(exact.rows(), exact.cols()),
        errors(exact.rows(), exact.cols()), zeroPoints(exact.rows()) {
    size_t blocks = grid.blockSize == 0 ? 1 : weights.columns / grid.blockSize;
    scales.resize(exact.rows(), indexOf(blocks));
    for (size_t row = 0; row < count; ++row) {
      size_t at = grid.blockSize != 0 ? (first + row) * blocks
                                      : (first + row) / weights.taps % grid.parameters.size();
      zeroPoints[indexOf(row)] = static_cast<float>(grid.parameters[at].zeroPoint);
      for (size_t block = 0; block < blocks; ++block)
        scales(indexOf(row), indexOf(block)) =
            static_cast<float>(grid.parameters[at + block].scale);
    }
  }

  /// Both return the variance of each row's error.
  Vector roundToNearest(const Vector &spreads) {
    for (Index column = 0; column < exact.cols(); ++column)
      round(column, exact.col(column).array());
    return (errors.cwiseAbs2() * spreads.square().matrix()).array();
  }

  Vector compensate(const Vector &signedSpreads, const FactoredCorrelations &correlations) {
    Index size = exact.cols();
    Eigen::Map<const Matrix> lower(correlations.lower.data(), size, size);
    Matrix scaled(exact.rows(), size);
    Vector variances = Vector::Zero(exact.rows());
    Vector entry(exact.rows());
    Vector wanted(exact.rows());
    for (Index end = size; end > 0; end -= kPanelColumns) {
      Index begin = std::max<Index>(end - kPanelColumns, 0);
      Matrix passed =
          scaled.rightCols(size - end) * lower.block(end, begin, size - end, end - begin);
      for (Index k = end - 1; k >= begin; --k) {
        Index later = end - k - 1;
        Index column = correlations.order[k];
        entry.matrix() = passed.col(k - begin);
        entry.matrix().noalias() +=
            scaled.middleCols(k + 1, later) * lower.col(k).segment(k + 1, later);
        wanted = exact.col(column).array() - (entry / (lower(k, k) * signedSpreads[column]));
        round(column, wanted);
        scaled.col(k) = errors.col(column) * signedSpreads[column];
        variances += (entry + (scaled.col(k).array() * lower(k, k))).square();
      }
    }
    return variances;
  }

  const Matrix &weightErrors() const { return errors; }
  void write(char *out) const {
    for (Index row = 0; row < stored.rows(); ++row)
      for (Index column = 0; column < stored.cols(); ++column)
        *out++ = static_cast<char>(static_cast<int>(stored(row, column)));
  }

private:
  template <typename Column>
  void round(Index column, const Column &wanted) {
    auto scale = scales.col(grid.blockSize == 0 ? 0 : column / indexOf(grid.blockSize)).array();
    stored.col(column) = ((wanted / scale).rint() + zeroPoints)
                             .max(static_cast<float>(grid.storage.least()))
                             .min(static_cast<float>(grid.storage.most()));
    errors.col(column) =
        ((stored.col(column).array() - zeroPoints) * scale) - exact.col(column).array();
  }

  const Grid &grid;
  Matrix exact, stored, errors, scales;
  Vector zeroPoints;
};

/// Tries ever smaller scales, from the least that clips nothing, until the error clearly grows.
/// `snap` turns a scale into one that can be stored.
template <typename Values, typename Importance>
float bestScale(const Values &values, const Importance &importance, Storage storage,
                float (*snap)(float)) {
  constexpr float kShrink = 0.94F;
  constexpr int kMaxTries = 48;
  constexpr float kClearlyWorse = 1.3F;
  auto least = static_cast<float>(storage.least());
  auto most = static_cast<float>(storage.most());
  float wanted = std::max(values.minCoeff() / least, values.maxCoeff() / most);
  std::pair<float, float> best = {INFINITY, snap(wanted)};
  for (int tries = 0; tries < kMaxTries; ++tries, wanted *= kShrink) {
    float scale = snap(wanted);
    float error = (((values * (1 / scale)).max(least).min(most).rint() * scale - values).square() *
                   importance)
                      .sum();
    if (!(error < kClearlyWorse * best.first))
      break;
    if (error < best.first)
      best = {error, scale};
  }
  return best.second;
}

float inFloat(float scale) {
  constexpr float kFinest = 4e-9F;
  return std::max(scale, kFinest);
}

/// Rounds up to 8 significant bits, within the range of f16.
float inBothHalves(float scale) {
  constexpr int kLeastExponent = -24;
  constexpr float kLargest = 0x1.fep15F;
  int exponent = 0;
  std::frexp(scale, &exponent);
  float unit =
      std::ldexp(1.0F, scale > 0 ? std::max(exponent - 8, kLeastExponent) : kLeastExponent);
  return std::clamp(std::ceil(scale / unit) * unit, unit, kLargest);
}

} // namespace

std::unique_ptr<FactoredCorrelations>
FactoredCorrelations::of(const ChannelStatistics &statistics) {
  if (statistics.correlations.empty())
    return nullptr;
  // Eigen splits products by the cache sizes, so fixed ones give the same bits on every processor.
  static std::once_flag once;
  std::call_once(once, [] { Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 4 << 20); });
  size_t size = statistics.channels();
  auto result = std::make_unique<FactoredCorrelations>();
  // Channels with a large spread are rounded first, while many others can still make up for them.
  result->order.resize(size);
  std::iota(result->order.begin(), result->order.end(), 0);
  auto calibratedSpread = [&](uint32_t channel) {
    return statistics.spreads[channel] / std::max(std::abs(statistics.factors[channel]), FLT_MIN);
  };
  llvm::sort(result->order, [&](uint32_t a, uint32_t b) {
    return std::pair(calibratedSpread(a), a) < std::pair(calibratedSpread(b), b);
  });

  // Correlations from few rows are partly chance, so they are shrunk towards zero.
  constexpr double kLeastShrinkage = 0.01;
  constexpr double kShrinkage = 0.3;
  auto channels = static_cast<double>(size);
  double shrinkage =
      kLeastShrinkage + (kShrinkage * channels / (channels + static_cast<double>(statistics.rows)));
  auto unit = static_cast<float>((1 - shrinkage) / INT16_MAX);
  result->lower.resize(size * size);
  Eigen::Map<Matrix> matrix(result->lower.data(), indexOf(size), indexOf(size));
  for (size_t column = 0; column < size; ++column) {
    matrix(indexOf(column), indexOf(column)) = 1;
    for (size_t row = column + 1; row < size; ++row) {
      auto [small, large] = std::minmax<size_t>({result->order[row], result->order[column]});
      int16_t stored = 0;
      std::memcpy(&stored, statistics.correlations.data() + (large * (large - 1)) + (2 * small),
                  sizeof stored);
      matrix(indexOf(row), indexOf(column)) = unit * static_cast<float>(stored);
    }
  }
  Eigen::LLT<Eigen::Ref<Matrix>> inPlace(matrix);
  return inPlace.info() == Eigen::Success ? std::move(result) : nullptr;
}

RoundedWeights roundWeights(WeightRows weights, const Grid &grid, InputModel input) {
  Vector spreads = spreadsOf(weights, input);
  Eigen::VectorXf means = Eigen::VectorXf::Zero(spreads.size());
  for (Index column = 0; input.statistics && column < spreads.size(); ++column) {
    means[column] = input.statistics->means[column];
    spreads[column] = std::copysign(spreads[column], input.statistics->factors[column]);
  }
  RoundedWeights result{std::vector<char>(weights.rows() * weights.columns)};
  Vector variances(weights.rows());
  Vector shifts(weights.rows());
  Vector squares(weights.rows());
  forEachTile(weights.rows(), weights.columns, [&](size_t first, size_t count) {
    Tile tile(weights, grid, first, count);
    auto own = Eigen::seqN(indexOf(first), indexOf(count));
    variances(own) = input.correlations ? tile.compensate(spreads, *input.correlations)
                                        : tile.roundToNearest(spreads);
    shifts(own) = (tile.weightErrors() * means).array();
    squares(own) = tile.weightErrors().rowwise().squaredNorm();
    tile.write(&result.stored[first * weights.columns]);
  });
  for (size_t channel = 0; channel < weights.channels; ++channel) {
    auto own = Eigen::seqN(indexOf(channel * weights.taps), indexOf(weights.taps));
    result.variances.push_back(variances(own).sum());
    result.shifts.push_back(shifts(own).sum());
  }
  result.meanSquare = squares.cast<double>().sum() / static_cast<double>(result.stored.size());
  return result;
}

std::vector<Parameters> clippingScales(WeightRows weights, Storage storage, InputModel input) {
  Vector importance = spreadsOf(weights, input).square().replicate(indexOf(weights.taps), 1);
  std::vector<Parameters> scales(weights.channels);
  forEachTile(weights.channels, weights.channelSize(), [&](size_t first, size_t count) {
    for (size_t channel = first; channel < first + count; ++channel) {
      RowMajor rows = copyRows(weights, channel * weights.taps, weights.taps);
      scales[channel].scale =
          bestScale(Eigen::Map<Vector>(rows.data(), rows.size()), importance, storage, inFloat);
    }
  });
  return scales;
}

Grid blockGrid(WeightRows weights, Storage storage, size_t blockSize, InputModel input) {
  Vector importance = spreadsOf(weights, input).square();
  size_t blocks = weights.columns / blockSize;
  Grid grid{storage, std::vector<Parameters>(weights.rows() * blocks), blockSize};
  forEachTile(weights.rows(), weights.columns, [&](size_t first, size_t count) {
    RowMajor rows = copyRows(weights, first, count);
    for (size_t block = 0; block < count * blocks; ++block)
      grid.parameters[(first * blocks) + block].scale =
          bestScale(Eigen::Map<Vector>(rows.data() + (block * blockSize), indexOf(blockSize)),
                    importance.segment(indexOf(block % blocks * blockSize), indexOf(blockSize)),
                    storage, inBothHalves);
  });
  return grid;
}

std::vector<float> signalsOf(WeightRows weights, InputModel input) {
  Eigen::VectorXf variances = spreadsOf(weights, input).square();
  std::vector<float> signals(weights.channels);
  for (size_t channel = 0; channel < weights.channels; ++channel)
    signals[channel] =
        (copyRows(weights, channel * weights.taps, weights.taps).cwiseAbs2() * variances).sum();
  return signals;
}

} // namespace tac::quantization
