#include "cost_models/OpKey.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Datum.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

static void printTensor(Value tensor, tfl::Role role, raw_ostream &out) {
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  if (!element) {
    out << "none";
    return;
  }
  if (tfl::isConstant(tensor))
    out << "const ";
  out << tfl::nameOf(*element);
  if (tfl::Granularity scales = tfl::granularityOf(tensor); scales > tfl::Granularity::PerTensor)
    out << (scales == tfl::Granularity::PerAxis ? "/axis" : "/block");
  // Kernels for signed weights with a zero point are other ones, and far slower.
  if (role == tfl::Role::Weights && element == tfl::Element::I8 &&
      tfl::firstNonZeroZeroPoint(tensor))
    out << "/asymmetric";
  out << '[';
  llvm::interleave(tfl::workingShape(tensor), out, ",");
  out << ']';
  constexpr size_t kMaxValues = 12;
  bool showsValues = role == tfl::Role::Index;
  if (auto values = showsValues ? tfl::storedNumbers(tensor, kMaxValues) : std::nullopt) {
    out << '(';
    llvm::interleave(*values, out, [&](double value) { out << tfl::Datum(value).text(); }, ",");
    out << ')';
  }
}

static void printOptions(tfl::Operator op, raw_ostream &out) {
  NamedAttrList options;
  op->getName().populateInherentAttrs(op, options);
  if (auto table = op->getAttrOfType<DictionaryAttr>(tfl::kOptions))
    options.append(table);
  // A custom op's options are opaque bytes.
  options.erase("custom_option");
  llvm::ListSeparator separator;
  StringRef opening = "; ";
  for (NamedAttribute option : options.getDictionary(op->getContext()))
    if (tfl::Datum value = tfl::Datum::ofOption(option.getValue());
        value.isTrue() && value != tfl::Datum(StringRef("NONE")))
      out << std::exchange(opening, "") << separator << option.getName().getValue() << '='
          << value.text();
}

std::string keyOf(tfl::Operator op) {
  std::string key;
  llvm::raw_string_ostream out(key);
  llvm::interleaveComma(op->getOpOperands(), out, [&](OpOperand &operand) {
    printTensor(operand.get(), op.getFacts().operandRole(operand.getOperandNumber()), out);
  });
  out << " -> ";
  llvm::interleaveComma(op->getResults(), out,
                        [&](Value result) { printTensor(result, tfl::Role::Data, out); });
  printOptions(op, out);
  return key;
}

} // namespace tac
