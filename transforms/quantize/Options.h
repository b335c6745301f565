#pragma once

#include "quantization/Parameters.h"
#include "support/Pattern.h"

#include <array>
#include <memory>

namespace tac::quantization {
class WeightStore;
} // namespace tac::quantization

namespace tac::quantize {

enum class Scheme : uint8_t { Int8, Uint8, Int16x8, Dynamic, WeightOnly, Fp16 };
inline constexpr std::array<llvm::StringRef, 6> kSchemeNames = {"int8",    "uint8",       "int16x8",
                                                                "dynamic", "weight-only", "fp16"};

/// Whether the scheme quantizes activations as well as weights, and so needs calibration.
inline bool needsRanges(Scheme scheme) { return scheme <= Scheme::Int16x8; }

/// Returns the storage type of activations, for a scheme that quantizes them.
inline quantization::Storage storageOf(Scheme scheme) {
  return {scheme == Scheme::Int16x8 ? 16U : 8U, scheme != Scheme::Uint8};
}

/// Returns the scheme's precision as `tfl::precisionOf` spells it, such as "i8".
inline std::string precisionOf(Scheme scheme) {
  return (storageOf(scheme).isSigned ? "i" : "u") + std::to_string(storageOf(scheme).bits);
}

inline llvm::StringRef nameOf(Scheme scheme) { return kSchemeNames[static_cast<size_t>(scheme)]; }

enum class NumericVerify : uint8_t {
  Off,
  /// Compares each quantized op with its float version on the same inputs.
  Layer,
  /// Compares with a float copy of the whole model, so errors accumulate.
  Model,
};

struct Options {
  Scheme scheme = Scheme::Int8;
  /// If set, the model's float and quantized inputs and outputs are converted to this integer type.
  std::optional<quantization::Storage> interface;
  /// Ops that stay float, by name and by type. Each entry must match an op.
  std::vector<Pattern> keptNames;
  std::vector<std::string> keptKinds;
  /// The codes of custom ops that have kernels for quantized tensors of any scale.
  std::vector<std::string> customCodes;
  bool isPerAxis = true;
  bool usesFloatScales = false;
  bool correctsBias = true;
  /// For dynamic and weight-only: smaller weights stay float.
  int64_t leastElements = 1024;
  NumericVerify numericVerify = NumericVerify::Off;
  /// When the solver chooses precision, the penalty per unit of a quantized op's sensitivity.
  double noisePriceUs = 0;
  /// The minimum estimated SNR, in decibels, after requantizing already quantized weights. If
  /// unset, the default depends on the model. Minus infinity disables the check.
  std::optional<double> minSnrDb;
  /// If set, converted weights are kept here, so that several graphs of one model share them.
  std::shared_ptr<quantization::WeightStore> weights;
};

} // namespace tac::quantize
