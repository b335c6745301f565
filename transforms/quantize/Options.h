#pragma once

#include "quantization/Parameters.h"
#include "support/Pattern.h"

#include <array>

namespace tac::quantize {

enum class Scheme : uint8_t { Int8, Uint8, Int16x8, Dynamic, WeightOnly, Fp16 };
inline constexpr std::array<llvm::StringRef, 6> kSchemeNames = {"int8",    "uint8",       "int16x8",
                                                                "dynamic", "weight-only", "fp16"};

/// Whether data is quantized too, and not only weights.
inline bool needsRanges(Scheme scheme) { return scheme <= Scheme::Int16x8; }

/// Of the data, under such a scheme.
inline quantization::Storage storageOf(Scheme scheme) {
  return {scheme == Scheme::Int16x8 ? 16U : 8U, scheme != Scheme::Uint8};
}

/// As `tfl::precisionOf` spells that of an op under such a scheme.
inline std::string precisionOf(Scheme scheme) {
  return (storageOf(scheme).isSigned ? "i" : "u") + std::to_string(storageOf(scheme).bits);
}

inline llvm::StringRef nameOf(Scheme scheme) { return kSchemeNames[static_cast<size_t>(scheme)]; }

enum class NumericVerify : uint8_t {
  Off,
  /// Each quantized op is compared with its float form on the same inputs.
  Layer,
  /// ... with a whole float copy of the model, so errors add up.
  Model,
};

struct Options {
  Scheme scheme = Scheme::Int8;
  /// The integers that the model's float or quantized inputs and outputs become, if any.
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
  /// When precision is a choice: what a quantized op is charged for each unit of its sensitivity.
  double noisePriceUs = 0;
  /// The least SNR, in decibels, that rounding weights a second time may be expected to leave. None
  /// is the default, which depends on the model. Minus infinity allows any damage.
  std::optional<double> minSnrDb;
};

} // namespace tac::quantize
