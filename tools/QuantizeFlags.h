#pragma once

#include "driver/Compile.h"
#include "support/Error.h"
#include "tools/Choice.h"
#include "transforms/quantize/Recipe.h"

#include <cmath>

namespace tac {

struct QuantizeFlags {
  using Scheme = quantize::Scheme;
  enum class Objective : uint8_t { Latency, Size, Memory, Throughput };
  using Check = quantize::NumericVerify;
  enum class Precision : uint8_t { Keep, Auto };

  cl::OptionCategory category{"2. Quantize, and trade speed, size and accuracy"};

  Choice<Scheme> scheme{
      "quantize", cl::cat(category), cl::init(Scheme::Int8), cl::desc("Quantize the whole model"),
      cl::values(
          clEnumValN(Scheme::Int8, "int8", "data and weights"),
          clEnumValN(Scheme::Uint8, "uint8", "the same, for older devices"),
          clEnumValN(Scheme::Int16x8, "int16x8", "16-bit data, 8-bit weights"),
          clEnumValN(Scheme::Dynamic, "dynamic", "8-bit weights and arithmetic, float data"),
          clEnumValN(Scheme::WeightOnly, "weight-only", "8-bit weights, expanded on loading"),
          clEnumValN(Scheme::Fp16, "fp16", "16-bit constants, likewise"),
          clEnumValN(Scheme::Int4, "int4", "4-bit weights in blocks, float data"))};
  cl::list<std::string> rules{
      "scheme", cl::value_desc("REGEX=SCHEME"), cl::cat(category),
      cl::desc("A scheme, or float, for the ops whose names match; the last match holds.\n"
               "The floor does not widen them. Without --quantize, other ops stay float")};
  cl::opt<std::string> recipe{"recipe", cl::value_desc("FILE"), cl::cat(category),
                              cl::desc("Take each op's scheme from an ai-edge-quantizer recipe")};
  Choice<Objective> objective{
      "objective", cl::cat(category), cl::init(Objective::Latency), cl::desc("What to make least"),
      cl::values(clEnumValN(Objective::Latency, "latency", "(default)"),
                 clEnumValN(Objective::Size, "size", "the smallest file above --min-snr"),
                 clEnumValN(Objective::Memory, "memory", "the least RAM, by ordering and tiling"),
                 clEnumValN(Objective::Throughput, "throughput",
                            "the least time between frames, with all devices at work"))};
  Choice<Precision> precision{
      "precision", cl::cat(category), cl::init(Precision::Keep),
      cl::desc("Whether placement changes types"),
      cl::values(clEnumValN(Precision::Keep, "keep", "(default)"),
                 clEnumValN(Precision::Auto, "auto", "quantize or dequantize where that pays"))};
  cl::opt<std::string> calibration{"calibration", cl::value_desc("FILE"), cl::cat(category),
                                   cl::desc("Ranges from tac-runtime calibrate")};
  cl::opt<double> noisePrice{
      "noise-price", cl::value_desc("US"), cl::cat(category),
      cl::desc("Under --precision=auto, charge each op this many microseconds\n"
               "times its noise, or times its sensitivity in the calibration file")};
  cl::opt<std::string> minSnr{
      "min-snr", cl::value_desc("DB|off"), cl::cat(category),
      cl::desc("The floor on the expected SNR; ops are widened to meet it (default 20)")};
  Choice<Scheme> interface{"io-type", cl::cat(category),
                           cl::desc("The type of float and quantized inputs and outputs.\n"
                                    "One that holds ids gets a scale of 1, and they must fit"),
                           cl::values(clEnumValN(Scheme::Int8, "int8", ""),
                                      clEnumValN(Scheme::Uint8, "uint8", ""),
                                      clEnumValN(Scheme::Int16x8, "int16", ""))};
  cl::list<std::string> keptNames{"keep-float", cl::value_desc("REGEX"), cl::cat(category),
                                  cl::desc("Leave ops in float, by their first output's name")};
  cl::list<std::string> keptKinds{"keep-float-op", cl::CommaSeparated, cl::value_desc("OPS"),
                                  cl::cat(category), cl::desc("Leave ops in float, by their type")};
  cl::list<std::string> customCodes{
      "quantize-custom", cl::CommaSeparated, cl::value_desc("CODES"), cl::cat(category),
      cl::desc("These custom ops take quantized tensors of any scale")};
  Choice<Check> numericVerify{
      "numeric-verify", cl::cat(category), cl::init(Check::Off),
      cl::desc("Add NumericVerify ops, which measure the error"),
      cl::values(clEnumValN(Check::Layer, "layer", "of each op alone"),
                 clEnumValN(Check::Model, "model", "against a float copy of the model"))};
  cl::opt<bool> isPerTensor{"per-tensor", cl::cat(category),
                            cl::desc("Give weights one scale, not one per channel")};
  cl::opt<bool> skipsCorrection{"no-bias-correction", cl::cat(category),
                                cl::desc("Do not let biases offset the rounding of weights")};
  cl::opt<bool> usesFloatScales{
      "legacy-float-scales", cl::cat(category),
      cl::desc("Work out scales in f32, as TensorFlow's first quantizer did")};
  cl::opt<unsigned> leastElements{"min-weight-elements", cl::value_desc("N"), cl::cat(category),
                                  cl::init(quantize::Options().leastElements),
                                  cl::desc("Smaller tables stay float, and so do smaller weights\n"
                                           "where the data is float (default 1024)")};

  llvm::Error addTo(CompileOptions &options) const {
    options.calibration = calibration;
    options.memory.seeksLeast = objective == Objective::Memory;
    options.seeksThroughput = objective == Objective::Throughput;
    options.choosesPrecision = precision == Precision::Auto;
    bool hasNoScheme = (!rules.empty() || !recipe.empty() || objective == Objective::Size) &&
                       scheme.getNumOccurrences() == 0 && !options.choosesPrecision;
    options.quantizes = scheme.getNumOccurrences() > 0 || hasNoScheme;
    options.quantization = {.scheme = hasNoScheme ? Scheme::Float : scheme,
                            .objective = objective == Objective::Size
                                             ? quantize::Objective::Size
                                             : quantize::Objective::Latency,
                            .keptKinds = {keptKinds.begin(), keptKinds.end()},
                            .customCodes = {customCodes.begin(), customCodes.end()},
                            .isPerAxis = !isPerTensor,
                            .usesFloatScales = usesFloatScales,
                            .correctsBias = !skipsCorrection,
                            .leastElements = leastElements,
                            .numericVerify = numericVerify,
                            .noisePriceUs = noisePrice};
    if (!std::isfinite(noisePrice) || noisePrice < 0)
      return makeError("--noise-price must be 0 or more microseconds");
    if (minSnr.getNumOccurrences() > 0) {
      double &floor = options.quantization.minSnrDb.emplace(-INFINITY);
      if (minSnr != "off" && (llvm::StringRef(minSnr).getAsDouble(floor) || !std::isfinite(floor)))
        return makeError("--min-snr={0}: give a number of decibels, or off", printable(minSnr));
      if (!options.quantizes && !options.choosesPrecision)
        return makeError("--min-snr needs --quantize or --precision=auto");
    }
    if (interface.getNumOccurrences() > 0)
      options.quantization.interface = quantize::storageOf(interface);
    if (!recipe.empty())
      TAC_TRY(addRecipeTo(options));
    for (const std::string &rule : rules) {
      TAC_ASSIGN(options.quantization.rules.emplace_back(), parseRule(rule));
    }
    for (const std::string &name : keptNames) {
      llvm::Expected<Pattern> pattern = Pattern::parse(name);
      if (!pattern)
        return makeError("--keep-float={0}: {1}", printable(name),
                         llvm::toString(pattern.takeError()));
      options.quantization.keptNames.push_back(std::move(*pattern));
    }
    return llvm::Error::success();
  }

private:
  /// Flags take precedence over what the recipe says of the whole model.
  llvm::Error addRecipeTo(CompileOptions &options) const {
    TAC_ASSIGN(quantize::Recipe own, quantize::Recipe::read(recipe));
    if (own.interface && options.choosesPrecision)
      return makeError("{0}: it quantizes inputs and outputs, which --precision=auto cannot; add "
                       "no_quantize entries for INPUT and OUTPUT",
                       printable(recipe));
    options.recipes = std::move(own.files);
    options.quantization.rules = std::move(own.rules);
    if (!options.quantization.interface)
      options.quantization.interface = own.interface;
    if (own.leastElements && leastElements.getNumOccurrences() == 0)
      options.quantization.leastElements = *own.leastElements;
    return llvm::Error::success();
  }

  /// Reads REGEX=SCHEME. No scheme's name has an equals sign, so the last one divides the two.
  llvm::Expected<quantize::SchemeRule> parseRule(llvm::StringRef text) const {
    std::string origin = "--scheme=" + printable(text);
    if (!text.contains('='))
      return makeError("{0}: give a regular expression and a scheme, as in --scheme=head=float",
                       origin);
    auto [regex, name] = text.rsplit('=');
    std::optional<size_t> index = findName(name, quantize::kSchemeNames);
    if (!index)
      return makeError("{0}: unknown scheme {1}; {2}", origin, quote(name),
                       suggest(name, quantize::kSchemeNames));
    llvm::Expected<Pattern> pattern = Pattern::parse(regex);
    if (!pattern)
      return makeError("{0}: {1}", origin, llvm::toString(pattern.takeError()));
    return quantize::SchemeRule{
        .name = std::move(*pattern),
        .format = quantize::NumberFormat::of(static_cast<Scheme>(*index), !isPerTensor),
        .origin = std::move(origin)};
  }
};

} // namespace tac
