#include "targets/OpScope.h"

#include "support/Text.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac {

void OpScope::checkName(StringRef name, const Json &place, bool isOption) const {
  if (std::string fault = faultOf(name, isOption); !fault.empty())
    place.fail(fault);
}

std::string OpScope::faultOf(StringRef name, bool isOption) const {
  llvm::SmallSetVector<StringRef, 16> known;
  for (RegisteredOperationName op : context.getRegisteredOperations()) {
    auto *model = op.getInterface<tfl::Operator>();
    if (!model || (!builtin.empty() && model->getFacts().builtin != builtin))
      continue;
    if (!isOption)
      known.insert_range(model->getFacts().operandNames);
    known.insert_range(op.getAttributeNames());
    if (known.contains(name))
      return "";
  }
  // Ops of the StableHLO group keep whatever options they come with.
  if (!builtin.empty() && !tfl::opsByBuiltin(context).contains(builtin))
    return "";
  known.remove("");
  return (Twine(builtin.empty() ? "no op has an " : "the op has no ") +
          (isOption ? "attribute " : "operand or attribute ") + quote(name) + "; " +
          suggest(name, known.getArrayRef()))
      .str();
}

std::optional<tfl::Expression> OpScope::parseExpression(StringRef text, const Json &place) const {
  llvm::Expected<tfl::Expression> expression = tfl::Expression::parse(text);
  if (!expression) {
    place.fail(llvm::toString(expression.takeError()));
    return std::nullopt;
  }
  for (StringRef name : expression->operandAndOptionNames())
    checkName(name, place);
  return std::move(*expression);
}

} // namespace tac
