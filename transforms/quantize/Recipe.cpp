// A recipe is a list of entries, each with a regular expression, an operation and a config. As in
// ai-edge-quantizer, entries are grouped by their expression, and a later group overrides an
// earlier one. Within a group, "*" replaces all earlier entries, and any other operation its own.
#include "transforms/quantize/Recipe.h"

#include "support/Error.h"
#include "support/Limits.h"
#include "support/MappedFile.h"
#include "support/PatternSize.h"
#include "support/Text.h"
#include "transforms/quantize/RecipeConfig.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <map>

using llvm::StringRef;

namespace tac::quantize {

namespace {

/// Each op's name is matched against each entry, so these bound the time for an op.
constexpr size_t kMostEntries = 10'000, kMostPatternCharacters = 2'000'000;

constexpr StringRef kEveryOperation = "*";
constexpr StringRef kOperations =
    "* INPUT OUTPUT ADD AVERAGE_POOL_2D BATCH_MATMUL BROADCAST_TO CONCATENATION CONV_2D "
    "CONV_2D_TRANSPOSE CUSTOM_OP DEPTHWISE_CONV_2D DIV DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP EQUAL "
    "FULLY_CONNECTED GATHER GATHER_ND GELU HARD_SWISH LOGISTIC MAXIMUM MAX_POOL_2D MEAN MIRROR_PAD "
    "MUL NOT_EQUAL PACK PAD PADV2 REDUCE_MIN RELU RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR "
    "RSQRT SELECT SELECT_V2 SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SQRT SQUARED_DIFFERENCE "
    "STABLEHLO_COMPOSITE STRIDED_SLICE SUB SUM TANH TRANSPOSE UNPACK";

bool isInterface(StringRef operation) { return operation == "INPUT" || operation == "OUTPUT"; }

std::string builtinOf(StringRef operation) {
  if (operation == "CONV_2D_TRANSPOSE")
    return "transpose_conv";
  return operation == "CUSTOM_OP" ? "custom" : operation.lower();
}

bool matchesEverything(StringRef regex) {
  regex.consume_front("^");
  return regex.empty() || llvm::is_contained<StringRef>({".*", ".*$", ".+", ".+$"}, regex);
}

/// Whether the text starts with syntax that Python reads in one way and `Pattern` in another.
bool startsWithForeignSyntax(StringRef text, bool inBrackets) {
  if (text.size() < 2 || text.front() != '\\')
    return !inBrackets && text.starts_with("(?");
  if (llvm::isAlnum(text[1]))
    return !StringRef("dws").contains(text[1]);
  return inBrackets && StringRef("-]").contains(text[1]);
}

/// Restates a Python expression over an op's scope as a pattern over its name. A scope is the name
/// with a semicolon after it.
llvm::Expected<std::string> patternOfScope(StringRef rest) {
  std::string text;
  bool inBrackets = false;
  while (!rest.empty()) {
    if (!inBrackets && rest.consume_front("(?:")) {
      text += '(';
    } else if (!inBrackets && (rest.consume_front(";") || rest.consume_front("\\;"))) {
      text += "(;|$)";
    } else if (startsWithForeignSyntax(rest, inBrackets)) {
      return makeError("tac-opt cannot honour {0} in a regular expression; use POSIX syntax",
                       quote(rest.take_front(rest.front() == '(' ? 3 : 2)));
    } else {
      StringRef token = rest.take_front(rest.front() == '\\' ? 2 : 1);
      rest = rest.drop_front(token.size());
      text += token;
      inBrackets = token == "[" || (inBrackets && token != "]");
      // A lazy repetition matches the same names as a greedy one.
      if (!inBrackets && token.size() == 1 && StringRef("*+?}").contains(token))
        rest.consume_front("?");
    }
  }
  return text;
}

struct Entry {
  Json json;
  StringRef operation;
};

/// Returns the entries that no other replaces, with the one that takes precedence last.
std::vector<Entry> entriesInForce(const Json &list) {
  auto operations = llvm::to_vector_of<StringRef>(llvm::split(kOperations, ' '));
  llvm::MapVector<std::string, std::vector<Entry>, std::map<std::string, unsigned>> groups;
  std::vector<Json> all = list.elements();
  if (all.size() > kMostEntries) {
    list.fail(llvm::formatv("it is over the limit of {0} entries; let one regex match several ops",
                            kMostEntries));
    return {};
  }
  for (const Json &json : all) {
    json.expectKeys({"regex", "operation", "algorithm_key", "op_config"});
    Entry entry{json, operations[json["operation"].oneOf(operations, "operation")]};
    std::vector<Entry> &group = groups[json["regex"].string()];
    if (entry.operation == kEveryOperation)
      group.clear();
    auto same =
        llvm::find_if(group, [&](const Entry &own) { return own.operation == entry.operation; });
    if (same == group.end())
      group.push_back(std::move(entry));
    else
      *same = std::move(entry);
  }
  std::vector<Entry> entries;
  for (const auto &[regex, group] : groups)
    llvm::append_range(entries, group);
  return entries;
}

class Reader {
public:
  Recipe read(const Json &list) {
    std::vector<Entry> entries = entriesInForce(list);
    if (entries.empty())
      list.fail("the recipe has no entries; give it at least one");
    for (const Entry &entry : entries)
      add(entry);
    if (schemeOfInputs != schemeOfOutputs)
      list.fail(llvm::formatv("it makes INPUT {0} and OUTPUT {1}, but tac-opt gives both one type; "
                              "give them the same config",
                              nameOf(schemeOfInputs), nameOf(schemeOfOutputs)));
    if (needsRanges(schemeOfInputs))
      recipe.interface = storageOf(schemeOfInputs);
    return std::move(recipe);
  }

private:
  void add(const Entry &entry) {
    RecipeConfig config = RecipeConfig::of(entry.json);
    bool isGeneral = matchesEverything(entry.json["regex"].string());
    if (entry.operation != kEveryOperation) {
      checkOperation(entry, config, isGeneral);
      config.operations = {entry.operation};
    }
    // Only a config that quantizes data, or nothing at all, bears on inputs and outputs.
    Scheme scheme = config.format.scheme;
    if (isGeneral && (needsRanges(scheme) || scheme == Scheme::Float)) {
      schemeOfInputs = config.appliesTo("INPUT") ? scheme : schemeOfInputs;
      schemeOfOutputs = config.appliesTo("OUTPUT") ? scheme : schemeOfOutputs;
    }
    if (config.leastElements &&
        recipe.leastElements.value_or(*config.leastElements) != *config.leastElements)
      entry.json["op_config"]["min_weight_elements"].fail(
          "it differs from an earlier entry's, but tac-opt has one for the whole model");
    if (config.leastElements)
      recipe.leastElements = config.leastElements;
    if (config.operations.empty() || !llvm::all_of(config.operations, isInterface))
      addRule(entry.json, config, isGeneral);
  }

  static void checkOperation(const Entry &entry, const RecipeConfig &config, bool isGeneral) {
    Json operation = entry.json["operation"];
    if (!config.appliesTo(entry.operation))
      operation.fail("this algorithm and op_config do not apply to " + entry.operation +
                     ", only to " + llvm::join(config.operations, ", "));
    if (isInterface(entry.operation) && !isGeneral)
      entry.json["regex"].fail("tac-opt gives all inputs and outputs one type; use \".*\" for " +
                               entry.operation);
    if (config.format.scheme != Scheme::Float &&
        (entry.operation == "CUSTOM_OP" || entry.operation == "STABLEHLO_COMPOSITE"))
      operation.fail("tac-opt cannot give " + entry.operation +
                     " a format of its own; leave the entry out");
  }

  void addRule(const Json &entry, const RecipeConfig &config, bool isGeneral) {
    SchemeRule rule{.format = config.format,
                    .isBinding = !isGeneral,
                    .mustMatch = false,
                    .origin = entry.place()};
    for (StringRef operation : config.operations)
      if (!isInterface(operation))
        rule.kinds.push_back(builtinOf(operation));
    if (!isGeneral) {
      llvm::Expected<Pattern> pattern = compile(entry["regex"].string());
      if (!pattern)
        return entry["regex"].fail(llvm::toString(pattern.takeError()));
      rule.name = std::move(*pattern);
    }
    recipe.rules.push_back(std::move(rule));
  }

  llvm::Expected<Pattern> compile(StringRef scope) {
    TAC_ASSIGN(std::string text, patternOfScope(scope));
    TAC_ASSIGN(size_t size, expandedSizeOf(text));
    patternCharacters += size;
    if (patternCharacters > kMostPatternCharacters)
      return makeError("the recipe's regular expressions are over the limit of {0} characters in "
                       "all, with their repetitions written out; use fewer or shorter ones",
                       kMostPatternCharacters);
    return Pattern::parse(text);
  }

  Recipe recipe;
  size_t patternCharacters = 0;
  Scheme schemeOfInputs = Scheme::Float;
  Scheme schemeOfOutputs = Scheme::Float;
};

llvm::Expected<Json> openRecipe(StringRef path) {
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  if (file->getBufferSize() > limits::kRecipeBytes)
    return makeError("{0}: it is over {1} MB, too large for a recipe; check the path",
                     printable(path), limits::kRecipeBytes >> 20);
  return Json::parse(file->getBuffer(), path);
}

/// Returns the list of entries. A recipe for a LiteRT-LM bundle is an object that gives each of its
/// models a list, or the name of a file that has one.
llvm::Expected<Json> listOf(const Json &document) {
  Json chosen = document["default"];
  if (!chosen)
    return document;
  for (const auto &[model, recipe] : document.members())
    if (model != "default")
      recipe.fail("tac-opt quantizes one model, not a bundle; pass the recipe for this model");
  TAC_TRY(document.takeError());
  if (!chosen.isString())
    return chosen;
  llvm::SmallString<0> path(chosen.string());
  llvm::sys::path::make_absolute(llvm::sys::path::parent_path(document.origin()), path);
  llvm::Expected<Json> list = openRecipe(path);
  if (!list)
    return makeError("{0}: {1}", chosen.place(), llvm::toString(list.takeError()));
  return list;
}

} // namespace

llvm::Expected<Recipe> Recipe::fromJson(const Json &document) {
  TAC_ASSIGN(Json list, listOf(document));
  Recipe recipe = Reader().read(list);
  TAC_TRY(list.takeError());
  recipe.files = {document.origin().str(), list.origin().str()};
  return recipe;
}

llvm::Expected<Recipe> Recipe::read(StringRef path) {
  TAC_ASSIGN(Json document, openRecipe(path));
  return fromJson(document);
}

} // namespace tac::quantize
