#include "quantization/Parameters.h"

#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::quantization {

/// A narrower range gives scales that kernels cannot work with.
static constexpr double kNarrowest = 1e-6;

int64_t Storage::least() const { return (isSigned ? llvm::minIntN(bits) : 0) + (isNarrow ? 1 : 0); }

int64_t Storage::most() const { return llvm::maxIntN(isSigned || bits == 64 ? bits : bits + 1); }

template <typename Real>
static Parameters nudged(Range range, Storage storage, bool alwaysFromMin) {
  auto low = static_cast<Real>(range.min);
  auto high = static_cast<Real>(range.max);
  auto least = static_cast<Real>(storage.least());
  auto most = static_cast<Real>(storage.most());
  Real scale = (high - low) / (most - least);
  // Either end of the range gives the zero point. Use the one with less rounding error.
  bool isFromMin = alwaysFromMin || std::abs(least) + std::abs(low / scale) <
                                        std::abs(most) + std::abs(high / scale);
  Real zero = isFromMin ? least - (low / scale) : most - (high / scale);
  return {scale, std::clamp<int64_t>(std::llround(zero), storage.least(), storage.most())};
}

Parameters affineParameters(Range range, Storage storage, bool usesFloat) {
  range = range.joined({});
  if (range.width() < kNarrowest)
    range = {range.min - kNarrowest, range.max + kNarrowest};
  return usesFloat ? nudged<float>(range, storage, true) : nudged<double>(range, storage, false);
}

Parameters symmetricParameters(Range range, Storage storage, bool usesFloat) {
  int64_t middle = storage.isSigned ? 0 : (storage.most() / 2) + 1;
  double high = std::max(range.magnitude(), kNarrowest / 2);
  auto steps = static_cast<double>(storage.most() - middle);
  return {usesFloat ? static_cast<float>(high) / static_cast<float>(steps) : high / steps, middle};
}

Parameters activationParameters(Range range, Storage storage, bool usesFloat) {
  // Kernels store 6 / scale, the limit of a ReLU6, in 32 bits.
  constexpr double kMinScale = 6.0 / (1 << 30);
  Parameters parameters =
      (storage.bits >= 16 ? symmetricParameters : affineParameters)(range, storage, usesFloat);
  return {std::max(parameters.scale, kMinScale), parameters.zeroPoint};
}

Parameters fixedParameters(Range range, Storage storage) {
  double steps = std::ldexp(1, static_cast<int>(storage.bits));
  if (storage.bits >= 16)
    return {2 * range.magnitude() / steps, 0};
  double scale = range.width() / steps;
  return {scale, storage.least() - std::llround(range.min / scale)};
}

double weightScaleForBias(double bias, double inputScale, Storage biasStorage) {
  // A 64-bit bias gets no more room. The kernels flush a rescaling factor under 2^-32 to zero, and
  // cut the rescaled sum to 32 bits.
  constexpr unsigned kWidestAccumulator = 32;
  int64_t room = llvm::maxIntN(std::min(biasStorage.bits, kWidestAccumulator)) / 2;
  return std::abs(bias) / static_cast<double>(room) / inputScale;
}

Range representedRange(Parameters parameters, Storage storage) {
  auto real = [&](int64_t stored) {
    return parameters.scale *
           (static_cast<double>(stored) - static_cast<double>(parameters.zeroPoint));
  };
  return {real(storage.least()), real(storage.most())};
}

Parameters recast(Parameters parameters, Storage from, Storage to) {
  if (from.bits != to.bits) {
    // Nudging the zero point moved the range by up to half a step, which finer steps would show.
    double margin = from.bits < to.bits ? parameters.scale / 2 : 0;
    Range range = representedRange(parameters, from);
    return activationParameters({range.min - margin, range.max + margin}, to);
  }
  return {parameters.scale, parameters.zeroPoint + (to.most() - from.most())};
}

Type typeOf(ArrayRef<Parameters> channels, int axis, Storage storage, MLIRContext *context) {
  tfl::Affine affine{.axis = channels.size() == 1 ? 0 : axis};
  for (Parameters channel : channels) {
    affine.scales.push_back(channel.scale);
    affine.zeroPoints.push_back(channel.zeroPoint);
  }
  auto integer = IntegerType::get(context, storage.bits,
                                  storage.isSigned ? IntegerType::Signless : IntegerType::Unsigned);
  return tfl::quantizedType(tfl::elementOf(integer).value_or(tfl::Element::I8), std::move(affine),
                            context);
}

Type typeOf(Parameters parameters, Storage storage, MLIRContext *context) {
  return typeOf(parameters, 0, storage, context);
}

std::optional<std::pair<Parameters, Storage>> parametersOf(Type type) {
  auto uniform = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(type));
  if (!uniform)
    return std::nullopt;
  return {{{uniform.getScale(), uniform.getZeroPoint()},
           {uniform.getStorageTypeIntegralWidth(), uniform.isSigned()}}};
}

} // namespace tac::quantization
