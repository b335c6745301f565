#pragma once

#include "quantization/Parameters.h"
#include "support/Pattern.h"

#include <array>
#include <memory>

namespace tac::quantization {
class WeightStore;
} // namespace tac::quantization

namespace tac::quantize {

enum class Scheme : uint8_t { Int8, Uint8, Int16x8, Dynamic, WeightOnly, Fp16, Int4, Float };
inline constexpr std::array<llvm::StringRef, 8> kSchemeNames = {
    "int8", "uint8", "int16x8", "dynamic", "weight-only", "fp16", "int4", "float"};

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

/// How one op stores its weights and computes.
struct NumberFormat {
  /// Never `Int4`, which is `Dynamic` with 4-bit weights in blocks.
  Scheme scheme = Scheme::Float;
  /// Whether the weights have a scale for each output channel.
  bool isPerAxis = true;
  /// 8 or 4.
  unsigned weightBits = 8;
  /// If not 0, each run of this many weights in a row has its own scale. Only for `Dynamic`.
  int blockSize = 0;
  /// Whether the weights have zero points. Only for `WeightOnly`.
  bool isAsymmetric = false;

  static NumberFormat of(Scheme scheme, bool isPerAxis = true) {
    constexpr int kBlockSize = 32;
    return scheme == Scheme::Int4 ? NumberFormat{Scheme::Dynamic, true, 4, kBlockSize}
                                  : NumberFormat{scheme, isPerAxis};
  }
  bool operator==(const NumberFormat &) const = default;
};

inline llvm::StringRef nameOf(NumberFormat format) {
  return nameOf(format.scheme == Scheme::Dynamic && format.weightBits == 4 ? Scheme::Int4
                                                                           : format.scheme);
}

/// Gives some ops another format than the model's scheme.
struct SchemeRule {
  /// The rule holds for an op that matches the pattern, if any, and one of the kinds, if any.
  std::optional<Pattern> name;
  std::vector<std::string> kinds;
  NumberFormat format;
  /// Whether the ops keep this format even if the accuracy floor calls for a wider one.
  bool isBinding = true;
  /// Whether it is an error that the rule matches no op.
  bool mustMatch = true;
  /// Where the rule comes from, for messages.
  std::string origin;
};

enum class Objective : uint8_t { Latency, Size };

enum class NumericVerify : uint8_t {
  Off,
  /// Compares each quantized op with its float version on the same inputs.
  Layer,
  /// Compares with a float copy of the whole model, so errors accumulate.
  Model,
};

struct Options {
  Scheme scheme = Scheme::Int8;
  /// The last rule that matches an op holds.
  std::vector<SchemeRule> rules;
  /// What the formats are chosen for, where the solver chooses them.
  Objective objective = Objective::Latency;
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
  /// The floor on the expected SNR, in decibels. If unset, the default depends on the model. Minus
  /// infinity turns it off.
  std::optional<double> minSnrDb;
  /// If set, converted weights are kept here, so that several graphs of one model share them.
  std::shared_ptr<quantization::WeightStore> weights;
};

} // namespace tac::quantize
