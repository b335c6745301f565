// TAC's filter pass. Its remarks use TAC's exact wording, because tests match them.
#include "compat/Passes.h"

#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/MappedFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_FILTER
#include "compat/Passes.h.inc"

namespace {

constexpr StringLiteral kTestSetting = R"({"tac_filters": [
  {"function_filter": {"function_name_pattern": "^testFunction"}},
  {"function_filter": {"function_name_pattern": "testFunctionInclude",
                       "filter_type": "INCLUDE_TARGET_ANNOTATION"}},
  {"op_filter": {"op_name_pattern": "^test_op"}}]})";

constexpr std::array<StringRef, 2> kFilterTypes = {"SKIP_TARGET_ANNOTATION",
                                                   "INCLUDE_TARGET_ANNOTATION"};

struct Rule {
  /// In the order that they are applied.
  enum Kind : uint8_t { SkipFunctions, IncludeFunctions, SkipOps };
  Kind kind = SkipOps;
  Pattern pattern;
  bool isInverted = false;
  /// TAC passes ops for other devices to a callback, and does not mark them.
  bool isForOtherDevice = false;
};

Rule readRule(const Json &entry) {
  entry.expectKeys({"function_filter", "op_filter"});
  Json functions = entry["function_filter"];
  Json ops = entry["op_filter"];
  if (static_cast<bool>(functions) == static_cast<bool>(ops))
    entry.fail(R"(needs either "function_filter" or "op_filter")");
  auto isSecond = [](const Json &value, ArrayRef<StringRef> names) {
    return value && value.oneOf(names, "value") == 1;
  };
  if (functions) {
    functions.expectKeys({"function_name_pattern", "filter_type"});
    return {isSecond(functions["filter_type"], kFilterTypes) ? Rule::IncludeFunctions
                                                             : Rule::SkipFunctions,
            readPattern(functions["function_name_pattern"])};
  }
  ops.expectKeys({"op_name_pattern", "match_type", "device_type", "tag", "custom_options"});
  return {Rule::SkipOps, readPattern(ops["op_name_pattern"]),
          isSecond(ops["match_type"], {"MATCH", "INVERT_MATCH"}),
          isSecond(ops["device_type"], {"CPU", "OTHER"})};
}

llvm::Expected<std::vector<Rule>> readRules(StringRef text, StringRef origin) {
  TAC_ASSIGN(Json json, Json::parse(text, origin));
  json.expectKeys({"tac_filters"});
  auto listed = llvm::map_to_vector<0>(json["tac_filters"].elements(), readRule);
  TAC_TRY(json.takeError());
  std::vector<Rule> rules;
  for (Rule::Kind kind : {Rule::SkipFunctions, Rule::IncludeFunctions, Rule::SkipOps})
    llvm::copy_if(listed, std::back_inserter(rules), [&](const Rule &r) { return r.kind == kind; });
  return rules;
}

/// Applies the rule to the function. Returns true if it selects anything.
bool apply(const Rule &rule, size_t number, func::FuncOp function) {
  bool isOfFunctions = rule.kind != Rule::SkipOps;
  if (rule.isForOtherDevice || (isOfFunctions && !rule.pattern.matches(function.getSymName())))
    return false;
  std::vector<std::string> kinds;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto named = op->getLoc()->findInstanceOf<NameLoc>();
    if (!isPlaceable(op) ||
        (!isOfFunctions && (!named || rule.pattern.matches(named.getName()) == rule.isInverted)))
      return;
    if (rule.kind == Rule::IncludeFunctions)
      op->removeDiscardableAttr(kSkipAnnotation);
    else
      op->setDiscardableAttr(kSkipAnnotation, UnitAttr::get(op->getContext()));
    kinds.push_back(("\"" + op->getName().getStringRef() + "\"").str());
  });
  if (isOfFunctions)
    emitRemark(function.getLoc()) << "filtered by tac filter (" << number << ")";
  else if (!kinds.empty())
    emitRemark(function.getLoc()) << "all ops filtered by tac filter (" << number
                                  << "): " << llvm::join(kinds, ", ");
  return isOfFunctions || !kinds.empty();
}

class Filter : public impl::FilterBase<Filter> {
public:
  using FilterBase::FilterBase;

private:
  llvm::Expected<std::vector<Rule>> loadRules() const {
    if (file.empty())
      return readRules(useTestSetting ? kTestSetting : "{}", "use-test-setting");
    TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> text, mapFile(file));
    return readRules(text->getBuffer(), file);
  }

  void runOnOperation() override {
    Location location = getOperation().getLoc();
    llvm::Expected<std::vector<Rule>> rules = loadRules();
    if (!rules) {
      emitError(location, llvm::toString(rules.takeError()));
      return signalPassFailure();
    }
    for (auto [number, rule] : llvm::enumerate(*rules)) {
      std::string type = rule.kind == Rule::SkipOps
                             ? "op filter"
                             : "function filter " + kFilterTypes[rule.kind].str();
      emitRemark(location) << "Tac filter (" << number << "): filter type: " << type
                           << ", filter_pattern: \"" << rule.pattern.text() << '"';
      bool isUsed = false;
      for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
        isUsed |= apply(rule, number, function);
      if (!isUsed)
        emitRemark(location) << "Tac filter (" << number << ") specified but not applied to any op";
    }
  }
};

} // namespace

} // namespace tac::compat
