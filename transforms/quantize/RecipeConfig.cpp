// The lists of operations here are those of ai-edge-quantizer 0.10's default policy. They decide
// which ops an entry for "*" leaves to earlier entries.
#include "transforms/quantize/RecipeConfig.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;

namespace tac::quantize {

namespace {

using Operations = std::vector<StringRef>;

constexpr StringRef kDense = "FULLY_CONNECTED";
constexpr StringRef kConv = "CONV_2D";
constexpr StringRef kDepthwise = "DEPTHWISE_CONV_2D";
constexpr StringRef kTransposed = "CONV_2D_TRANSPOSE";
constexpr StringRef kMatmul = "BATCH_MATMUL";
constexpr StringRef kLookup = "EMBEDDING_LOOKUP";

StringRef choice(const Json &json, llvm::ArrayRef<StringRef> choices, StringRef what) {
  return choices[json.oneOf(choices, what)];
}

struct TensorConfig {
  Json json;
  int64_t bits = 8;
  bool isSymmetric = true;
  bool isPerAxis = false;
  int blockSize = 0;
  StringRef type = "INT";

  explicit TensorConfig(Json config) : json(std::move(config)) {
    constexpr int64_t kMostBits = 64;
    constexpr int64_t kLargestBlock = 256;
    json.expectKeys({"num_bits", "symmetric", "granularity", "dtype", "block_size",
                     "algorithm_params", "max_hadamard_size"});
    bits = json["num_bits"].integer(1, kMostBits);
    isSymmetric = !json["symmetric"] || json["symmetric"].boolean();
    if (json["dtype"])
      type = choice(json["dtype"], {"INT", "UINT", "FLOAT"}, "type");
    StringRef granularity = !json["granularity"]
                                ? "TENSORWISE"
                                : choice(json["granularity"],
                                         {"TENSORWISE", "CHANNELWISE", "BLOCKWISE", "BLOCKWISE_32",
                                          "BLOCKWISE_64", "BLOCKWISE_128", "BLOCKWISE_256"},
                                         "granularity");
    // Older recipes give the size of a block apart from the granularity, which it overrides.
    if (json["block_size"])
      blockSize = static_cast<int>(json["block_size"].integer(0, kLargestBlock));
    if (StringRef size = granularity; blockSize == 0 && size.consume_front("BLOCKWISE_"))
      size.getAsInteger(10, blockSize);
    if ((blockSize != 0 || granularity == "BLOCKWISE") &&
        !llvm::is_contained({32, 64, 128, 256}, blockSize))
      json["block_size"].fail("blocks have 32, 64, 128 or 256 weights");
    isPerAxis = granularity != "TENSORWISE" || blockSize != 0;
  }
};

Scheme schemeOfData(const TensorConfig &data) {
  if (data.bits != 8 && data.bits != 16)
    data.json["num_bits"].fail("quantized data has 8 or 16 bits");
  if (data.type == "FLOAT" || (data.type == "UINT" && data.bits != 8))
    data.json["dtype"].fail("quantized data is INT, or UINT of 8 bits; for float data, leave out "
                            "activation_tensor_config");
  if (data.isPerAxis)
    data.json["granularity"].fail("the kernels take one scale for data; use TENSORWISE");
  if (data.isSymmetric != (data.bits == 16))
    data.json["symmetric"].fail(data.bits == 16 ? "16-bit data must be symmetric; set it to true"
                                                : "tac-opt gives 8-bit data a zero point; set it "
                                                  "to false");
  if (data.bits == 16)
    return Scheme::Int16x8;
  return data.type == "UINT" ? Scheme::Uint8 : Scheme::Int8;
}

bool computesOnIntegers(const Json &config) {
  // Older recipes have a mode in place of the precision.
  if (Json mode = config["execution_mode"])
    return choice(mode, {"WEIGHT_ONLY", "DRQ", "SRQ"}, "mode") != "WEIGHT_ONLY";
  Json precision = config["compute_precision"];
  return precision && choice(precision, {"INTEGER", "FLOAT"}, "precision") == "INTEGER";
}

NumberFormat integerFormat(const Json &config, const TensorConfig &weights) {
  bool isInteger = computesOnIntegers(config);
  Scheme scheme = isInteger ? Scheme::Dynamic : Scheme::WeightOnly;
  if (Json data = config["activation_tensor_config"]) {
    scheme = schemeOfData(TensorConfig(data));
    if (!isInteger)
      config["compute_precision"].fail("quantized data needs INTEGER");
  }
  if (Json dequantizes = config["explicit_dequantize"];
      dequantizes && dequantizes.boolean() == isInteger)
    dequantizes.fail(isInteger ? "INTEGER ops read their weights directly; set it to false"
                               : "FLOAT ops read their weights through a dequantize; set it to "
                                 "true");
  if (weights.type != "INT")
    weights.json["dtype"].fail("weights are INT, or FLOAT under the algorithm float_casting");
  if (weights.bits != 8 && weights.bits != 4)
    weights.json["num_bits"].fail(
        llvm::formatv("tac-opt does not write {0}-bit weights; use 8 or 4", weights.bits));
  if (!weights.isSymmetric && isInteger)
    weights.json["symmetric"].fail("INTEGER ops take only symmetric weights; set it to true");
  if (weights.blockSize != 0 && (scheme != Scheme::Dynamic || weights.bits != 4))
    weights.json["granularity"].fail("the kernels take blocks only of 4-bit weights, with INTEGER "
                                     "precision and float data; use CHANNELWISE");
  return {scheme, weights.isPerAxis, static_cast<unsigned>(weights.bits), weights.blockSize,
          !weights.isSymmetric};
}

NumberFormat halfFormat(const Json &config, const TensorConfig &weights) {
  if (weights.bits != 16 || weights.type != "FLOAT")
    weights.json.fail("float_casting needs a num_bits of 16 and the dtype FLOAT");
  if (computesOnIntegers(config) || config["activation_tensor_config"])
    config.fail("float_casting needs FLOAT precision and no activation_tensor_config");
  return NumberFormat::of(Scheme::Fp16);
}

Operations operationsOf(NumberFormat format) {
  if (format.scheme == Scheme::Uint8)
    return {"INPUT", "OUTPUT"};
  if (format.scheme == Scheme::Fp16)
    return {kDense, kConv, kDepthwise, kTransposed, kLookup};
  if (needsRanges(format.scheme))
    return format.weightBits == 8 ? Operations() : Operations{kDense, kConv, "INPUT", "OUTPUT"};
  if (format.weightBits == 8)
    return {kDense, kConv, kDepthwise, kTransposed, kMatmul, kLookup};
  if (format.blockSize != 0)
    return {kDense, kLookup};
  return format.scheme == Scheme::Dynamic ? Operations{kDense, kConv, kLookup}
                                          : Operations{kDense, kConv, kMatmul, kLookup};
}

/// Returns the operations that an algorithm is limited to, or none if it takes them all.
Operations operationsOf(StringRef algorithm) {
  if (algorithm == "MSE")
    return {kDense, kConv, kDepthwise, kTransposed, kLookup};
  return algorithm == "GPTQ" || algorithm == "OSCAR" ? Operations{kDense} : Operations();
}

} // namespace

RecipeConfig RecipeConfig::of(const Json &entry) {
  Json key = entry["algorithm_key"];
  StringRef algorithm = choice(key,
                               {"no_quantize", "min_max_uniform_quantize", "float_casting", "OCTAV",
                                "MSE", "GPTQ", "OSCAR", "dequantized_weight_recovery",
                                "HADAMARD_ROTATION", "DECOMPOSED_HADAMARD_ROTATION"},
                               "algorithm");
  if (algorithm == "no_quantize")
    return {};
  if (algorithm.ends_with("HADAMARD_ROTATION"))
    key.fail("tac-opt cannot honour " + algorithm +
             ", since it does not rotate weights; use min_max_uniform_quantize");
  if (algorithm == "dequantized_weight_recovery")
    key.fail("tac-opt cannot honour " + algorithm +
             ", since it does not search for earlier scales; use min_max_uniform_quantize");

  Json config = entry["op_config"];
  config.expectKeys({"activation_tensor_config", "weight_tensor_config", "compute_precision",
                     "execution_mode", "explicit_dequantize", "skip_checks",
                     "min_weight_elements"});
  TensorConfig weights(config["weight_tensor_config"]);
  RecipeConfig result{algorithm == "float_casting" ? halfFormat(config, weights)
                                                   : integerFormat(config, weights)};
  int64_t least = config["min_weight_elements"] ? config["min_weight_elements"].integer(0) : 0;
  if (result.format.scheme == Scheme::Dynamic || result.format.scheme == Scheme::WeightOnly)
    result.leastElements = least;
  else if (least != 0)
    config["min_weight_elements"].fail(
        "tac-opt honours it only for integer weights with float data; set it to 0");

  // The kernels' limits hold whatever the recipe skips, so such an op may still stay float.
  if (!config["skip_checks"] || !config["skip_checks"].boolean())
    result.operations = operationsOf(result.format);
  if (Operations limited = operationsOf(algorithm); !limited.empty()) {
    llvm::erase_if(limited, [&](StringRef operation) { return !result.appliesTo(operation); });
    if (limited.empty())
      key.fail(algorithm + " applies to no op that takes this op_config");
    result.operations = limited;
  }
  return result;
}

} // namespace tac::quantize
