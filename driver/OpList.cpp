#include "driver/OpList.h"

#include "cost_models/OpKey.h"
#include "dialect/Bodies.h"
#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Expression.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/Support/JSON.h"

#include <cmath>

using namespace mlir;

namespace tac {

static llvm::json::Value toJson(const tfl::Datum &datum) {
  if (const tfl::Datum::List *items = datum.list())
    return llvm::json::Array(llvm::map_range(*items, toJson));
  std::optional<double> number = datum.number();
  if (!number)
    return datum.isNull() ? llvm::json::Value(nullptr) : datum.text();
  if (datum.isTruthValue())
    return datum.isTrue();
  return std::isfinite(*number) ? llvm::json::Value(*number) : nullptr;
}

llvm::Error listOps(ModuleOp module, ArrayRef<std::string> expressions, raw_ostream &out) {
  std::vector<tfl::Expression> parsed;
  for (const std::string &text : expressions) {
    llvm::Expected<tfl::Expression> expression = tfl::Expression::parse(text);
    if (!expression)
      return makeError("--evaluate={0}: {1}", quote(text), llvm::toString(expression.takeError()));
    parsed.push_back(std::move(*expression));
  }
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return makeError("the functions do not form a model");
  llvm::DenseSet<Value> sizedAtRunTime = tfl::runTimeSizesOf(*subgraphs).all;
  for (auto [subgraph, function] : llvm::enumerate(subgraphs->inFileOrder()))
    for (auto [index, op] : llvm::enumerate(func::FuncOp(function).getOps<tfl::Operator>())) {
      llvm::json::OStream json(out);
      json.object([&] {
        json.attribute("subgraph", subgraph);
        json.attribute("index", index);
        json.attribute("op", validUtf8(op.getBuiltinName()));
        json.attribute("name", validUtf8(tfl::opName(op)));
        json.attribute("precision", tfl::precisionOf(op));
        json.attribute("key", keyOf(op));
        if (tfl::expandsConstant(op))
          json.attribute("constant", true);
        if (!parsed.empty())
          json.attributeArray("values", [&] {
            for (const tfl::Expression &expression : parsed)
              json.value(toJson(expression.evaluate({op, &sizedAtRunTime})));
          });
      });
      out << '\n';
    }
  return llvm::Error::success();
}

} // namespace tac
