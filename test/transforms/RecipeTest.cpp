#include "transforms/quantize/Recipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

namespace tac::quantize {

namespace {

using llvm::StringRef;

constexpr StringRef kMinMax = "min_max_uniform_quantize";
constexpr StringRef kInt8Data =
    R"("activation_tensor_config": {"num_bits": 8, "symmetric": false})";
constexpr StringRef kInteger = R"("compute_precision": "INTEGER")";
constexpr StringRef kBytes = R"("num_bits": 8, "granularity": "CHANNELWISE")";
constexpr StringRef kNibbles = R"("num_bits": 4, "granularity": "CHANNELWISE")";

struct Entry {
  std::string regex = ".*";
  StringRef operation = "*";
  StringRef algorithm = kMinMax;
  StringRef weights = kBytes;
  /// The other members of `op_config`.
  std::vector<StringRef> config = {kInteger};
};

Entry staticEntry(StringRef operation = "*") {
  return {.operation = operation, .config = {kInteger, kInt8Data}};
}

Entry floatEntry(std::string regex, StringRef operation) {
  return {std::move(regex), operation, "no_quantize"};
}

llvm::Expected<Recipe> fromText(StringRef text) {
  return Recipe::fromJson(llvm::cantFail(Json::parse(text, "r.json")));
}

std::string textOf(const std::vector<Entry> &entries) {
  std::vector<std::string> objects;
  objects.reserve(entries.size());
  for (const Entry &entry : entries)
    objects.push_back(llvm::join_items("", R"({"regex": ")", entry.regex, R"(", "operation": ")",
                                       entry.operation, R"(", "algorithm_key": ")", entry.algorithm,
                                       R"(", "op_config": {)", llvm::join(entry.config, ","),
                                       R"(, "weight_tensor_config": {)", entry.weights, "}}}"));
  return "[" + llvm::join(objects, ",") + "]";
}

Recipe read(const std::vector<Entry> &entries) {
  llvm::Expected<Recipe> recipe = fromText(textOf(entries));
  if (recipe)
    return *recipe;
  ADD_FAILURE() << llvm::toString(recipe.takeError());
  return {};
}

NumberFormat formatOf(const Recipe &recipe, const std::string &kind, StringRef name = "op") {
  for (const SchemeRule &rule : llvm::reverse(recipe.rules))
    if ((!rule.name || rule.name->matches(name)) &&
        (rule.kinds.empty() || llvm::is_contained(rule.kinds, kind)))
      return rule.format;
  return {};
}

NumberFormat denseFormatOf(const Entry &entry) {
  return formatOf(read({entry}), "fully_connected");
}

void expectRefusal(StringRef text, StringRef part) {
  std::string message = llvm::toString(fromText(text).takeError());
  EXPECT_TRUE(StringRef(message).contains(part)) << message << "\nlacks " << part.str();
}

void expectRefusal(const std::vector<Entry> &entries, StringRef part) {
  expectRefusal(textOf(entries), part);
}

} // namespace

TEST(Recipe, ConfigsGiveFormats) {
  EXPECT_EQ(denseFormatOf({}), NumberFormat::of(Scheme::Dynamic));
  EXPECT_EQ(denseFormatOf({.weights = R"("num_bits": 8)"}),
            NumberFormat::of(Scheme::Dynamic, false));
  EXPECT_EQ(denseFormatOf({.weights = R"("num_bits": 4, "granularity": "BLOCKWISE_32")"}),
            NumberFormat::of(Scheme::Int4));
  EXPECT_EQ(denseFormatOf(staticEntry()), NumberFormat::of(Scheme::Int8));
  EXPECT_EQ(
      denseFormatOf({.weights = kNibbles,
                     .config = {kInteger, R"("activation_tensor_config": {"num_bits": 16})"}}),
      (NumberFormat{Scheme::Int16x8, true, 4}));
  EXPECT_EQ(denseFormatOf({.weights = R"("num_bits": 4, "symmetric": false)",
                           .config = {R"("explicit_dequantize": true)"}}),
            (NumberFormat{Scheme::WeightOnly, false, 4, 0, true}));
  EXPECT_EQ(denseFormatOf({.algorithm = "float_casting",
                           .weights = R"("num_bits": 16, "dtype": "FLOAT")",
                           .config = {R"("compute_precision": "FLOAT")"}}),
            NumberFormat::of(Scheme::Fp16));
}

TEST(Recipe, OlderSpellingsMeanTheSame) {
  EXPECT_EQ(denseFormatOf({.config = {R"("execution_mode": "DRQ")"}}), denseFormatOf({}));
  EXPECT_EQ(
      denseFormatOf({.weights = R"("num_bits": 4, "granularity": "BLOCKWISE", "block_size": 64)"}),
      (NumberFormat{Scheme::Dynamic, true, 4, 64}));
}

TEST(Recipe, OpsThatAConfigDoesNotTakeKeepTheEarlierOne) {
  Recipe recipe = read({staticEntry(), {.regex = "op", .weights = kNibbles}});
  EXPECT_EQ(formatOf(recipe, "conv_2d").weightBits, 4U);
  EXPECT_EQ(formatOf(recipe, "depthwise_conv_2d"), NumberFormat::of(Scheme::Int8));
  EXPECT_EQ(formatOf(recipe, "conv_2d", "other"), NumberFormat::of(Scheme::Int8));
  recipe = read({{.algorithm = "GPTQ"}});
  EXPECT_EQ(formatOf(recipe, "fully_connected").scheme, Scheme::Dynamic);
  EXPECT_EQ(formatOf(recipe, "conv_2d").scheme, Scheme::Float);
  recipe = read({{.weights = kNibbles, .config = {kInteger, R"("skip_checks": true)"}}});
  EXPECT_EQ(formatOf(recipe, "depthwise_conv_2d").weightBits, 4U);
}

TEST(Recipe, AnExpressionKeepsThePlaceOfItsFirstEntry) {
  Recipe recipe = read({{}, floatEntry("head", "*"), staticEntry("CONV_2D_TRANSPOSE")});
  EXPECT_EQ(formatOf(recipe, "transpose_conv", "head").scheme, Scheme::Float);
  EXPECT_EQ(formatOf(recipe, "transpose_conv", "body").scheme, Scheme::Int8);
}

TEST(Recipe, EveryOperationReplacesTheEntriesOfItsExpression) {
  Recipe recipe = read({staticEntry("ADD"), {.algorithm = "HADAMARD_ROTATION"}, {}});
  EXPECT_EQ(recipe.rules.size(), 1U);
  EXPECT_EQ(formatOf(recipe, "add").scheme, Scheme::Float);
}

TEST(Recipe, OnlyRulesForSomeNamesBind) {
  Recipe recipe = read({{}, {.regex = "head"}});
  ASSERT_EQ(recipe.rules.size(), 2U);
  EXPECT_FALSE(recipe.rules[0].isBinding);
  EXPECT_TRUE(recipe.rules[1].isBinding);
  EXPECT_FALSE(recipe.rules[1].mustMatch);
  EXPECT_EQ(recipe.rules[1].origin, "r.json: [1]");
}

TEST(Recipe, ExpressionsMatchScopes) {
  auto matches = [](std::string regex, StringRef name) {
    return formatOf(read({{.regex = std::move(regex)}}), "conv_2d", name).scheme != Scheme::Float;
  };
  EXPECT_TRUE(matches("dense_1;", "model/dense_1"));
  EXPECT_TRUE(matches("dense_1;", "dense_1;relu"));
  EXPECT_FALSE(matches("dense_1;", "model/dense_10"));
  EXPECT_TRUE(matches(R"(^a/b\\;$)", "a/b"));
  EXPECT_TRUE(matches(R"((?:q|k)_\\d+?/.*?x)", "k_12/mix"));
  EXPECT_TRUE(matches("a[;?]b", "a?b"));
}

TEST(Recipe, InputsAndOutputsFollowStaticEntries) {
  EXPECT_EQ(read({staticEntry()}).interface, storageOf(Scheme::Int8));
  EXPECT_FALSE(read({{}}).interface);
  EXPECT_FALSE(read({{.regex = "body", .config = {kInteger, kInt8Data}}}).interface);
  Recipe recipe = read({staticEntry(), floatEntry(".*", "INPUT"), floatEntry(".*", "OUTPUT")});
  EXPECT_FALSE(recipe.interface);
  EXPECT_EQ(formatOf(recipe, "add").scheme, Scheme::Int8);
  StringRef bytes =
      R"("activation_tensor_config": {"num_bits": 8, "symmetric": false, "dtype": "UINT"})";
  recipe = read({staticEntry(),
                 {.operation = "INPUT", .config = {kInteger, bytes}},
                 {.operation = "OUTPUT", .config = {kInteger, bytes}}});
  EXPECT_EQ(recipe.interface, storageOf(Scheme::Uint8));
}

TEST(Recipe, SmallWeightsHaveOneThreshold) {
  Entry entry{.regex = "head", .config = {kInteger, R"("min_weight_elements": 500)"}};
  EXPECT_EQ(read({{}}).leastElements, 0);
  EXPECT_EQ(read({staticEntry(), entry}).leastElements, 500);
  expectRefusal({{}, entry}, "[1].op_config.min_weight_elements: it differs");
}

TEST(Recipe, APartThatCannotBeHonouredIsNamed) {
  expectRefusal({Entry{.algorithm = "DECOMPOSED_HADAMARD_ROTATION"}},
                "r.json: [0].algorithm_key: tac-opt cannot honour DECOMPOSED_HADAMARD_ROTATION");
  expectRefusal({Entry{.weights = R"("num_bits": 2)"}}, "num_bits: tac-opt does not write 2-bit");
  expectRefusal({Entry{.weights = R"("num_bits": 8, "symmetric": false)"}}, "symmetric: INTEGER");
  expectRefusal({Entry{.weights = R"("num_bits": 8, "granularity": "BLOCKWISE_64")"}},
                "granularity: the kernels take blocks only");
  expectRefusal({Entry{.weights = R"("num_bits": 4, "block_size": 48)"}}, "block_size: blocks");
  expectRefusal({Entry{.config = {kInteger, R"("activation_tensor_config": {"num_bits": 8})"}}},
                "activation_tensor_config.symmetric");
  expectRefusal({Entry{.operation = "SOFTMAX"}}, "do not apply to SOFTMAX");
  expectRefusal({Entry{.regex = "^(?!head)"}}, "[0].regex: tac-opt cannot honour '(?!'");
  expectRefusal({Entry{.regex = R"(head\\b)"}}, "[0].regex: tac-opt cannot honour");
  expectRefusal({staticEntry(), floatEntry(".*", "OUTPUT")}, "INPUT int8 and OUTPUT float");
  expectRefusal({floatEntry("image", "INPUT")}, "all inputs and outputs one type");
}

TEST(Recipe, MistakesAreNamed) {
  expectRefusal({Entry{.operation = "CONV2D"}}, "'CONV_2D'");
  expectRefusal({Entry{.weights = R"("num_bits": 8, "symetric": false)"}}, "'symmetric'");
  expectRefusal({Entry{.regex = "("}}, "not a valid regular expression");
  expectRefusal("[]", "no entries");
  expectRefusal("{}", "a list");
  expectRefusal(R"([{"regex": ".*", "operation": "*", "algorithm_key": "MSE"}])", "op_config");
}

TEST(Recipe, ABundlesRecipeMayHaveOnlyADefault) {
  std::string list = textOf({{}});
  EXPECT_EQ(llvm::cantFail(fromText(R"({"default": )" + list + "}")).rules.size(), 1U);
  expectRefusal(R"({"default": [], "embedder": []})", "embedder: tac-opt quantizes one model");
}

} // namespace tac::quantize
