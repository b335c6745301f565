#include "dialect/expression/Tree.h"

#include "support/Text.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;

namespace tac::tfl {

namespace {

/// The last value of each name or field that was looked up, keyed by its source text.
using Trace = llvm::MapVector<StringRef, Datum>;

Datum compute(Term::Kind kind, double a, double b) {
  bool divides = kind == Term::Divide || kind == Term::FloorDivide || kind == Term::Remainder;
  if (divides && b == 0)
    return {};
  switch (kind) {
  case Term::Less:
    return a < b;
  case Term::LessOrEqual:
    return a <= b;
  case Term::Greater:
    return a > b;
  case Term::GreaterOrEqual:
    return a >= b;
  case Term::Add:
    return a + b;
  case Term::Subtract:
    return a - b;
  case Term::Multiply:
    return a * b;
  case Term::Divide:
    return a / b;
  case Term::FloorDivide:
    return std::floor(a / b);
  case Term::Remainder:
    return a - (b * std::floor(a / b));
  default:
    return std::pow(a, b);
  }
}

/// A negative position counts from the end.
double fromStart(double position, const Datum::List &list) {
  return position < 0 ? position + static_cast<double>(list.size()) : position;
}

Datum itemOf(const Datum &owner, const Datum &index) {
  std::optional<double> position = index.number();
  if (!owner.list() || !position)
    return {};
  double at = fromStart(*position, *owner.list());
  bool isInside = at >= 0 && at < static_cast<double>(owner.list()->size());
  return isInside ? (*owner.list())[static_cast<size_t>(at)] : Datum();
}

Datum sliceOf(const Datum &owner, const Datum &start, const Datum &end) {
  const Datum::List *list = owner.list();
  if (!list)
    return {};
  auto size = static_cast<double>(list->size());
  auto clamped = [&](double position) {
    return static_cast<size_t>(std::fmin(std::fmax(fromStart(position, *list), 0), size));
  };
  size_t first = clamped(start.number().value_or(0));
  size_t last = std::max(first, clamped(end.number().value_or(size)));
  return Datum::listOf(ArrayRef(*list).slice(first, last - first));
}

/// For the term `len(x.readers)`, returns `x`. For any other, returns null.
const Term *ownerOfCountedReaders(const Term &term) {
  if (term.kind != Term::Call || term.word->name != "len")
    return nullptr;
  const Term &list = *term.children[0];
  return list.kind == Term::Field && list.word->name == "readers" ? list.children[0] : nullptr;
}

class Evaluator {
public:
  Evaluator(const EvaluationContext &evaluation, Trace *trace)
      : evaluation(evaluation), trace(trace) {}

  Datum run(const Term &root) {
    Datum result = evaluate(root);
    return stepsLeft < 0 ? Datum() : result;
  }

private:
  static bool decidesEarly(const Term &call) {
    return call.word->name == "all" || call.word->name == "any";
  }

  static bool isFact(const Term &term) {
    if (term.kind == Term::Call)
      return !decidesEarly(term);
    return llvm::is_contained(
        {Term::OwnName, Term::Variable, Term::Name, Term::Field, Term::Index, Term::Slice},
        term.kind);
  }

  Datum evaluate(const Term &term) {
    if (--stepsLeft < 0)
      return {};
    Datum result =
        trace && isFact(term) ? ((*trace)[term.source] = evaluateUntraced(term)) : work(term);
    charge(result);
    return result;
  }

  /// Charges the step budget for the datum's fully expanded size. Lists share their items, so a few
  /// steps can build an exponentially large one.
  void charge(const Datum &datum) {
    if (const Datum::List *list = datum.list(); list && stepsLeft >= 0) {
      stepsLeft -= std::ssize(*list);
      for (const Datum &item : *list)
        charge(item);
    }
  }

  Datum evaluateUntraced(const Term &term) {
    llvm::SaveAndRestore<Trace *> paused(trace, nullptr);
    return work(term);
  }

  /// Evaluates a comprehension. It stops after an element whose truth value is `stopAt`, so that
  /// the trace shows that element.
  Datum comprehend(const Term &term, std::optional<bool> stopAt = std::nullopt) {
    Datum source = evaluateUntraced(*term.children[0]);
    if (!source.list())
      return {};
    Datum::List items;
    for (const Datum &item : *source.list()) {
      variables.push_back(item);
      bool isKept = term.children.size() < 3 || evaluateUntraced(*term.children[2]).isTrue();
      if (isKept)
        items.push_back(evaluate(*term.children[1]));
      variables.pop_back();
      if (--stepsLeft < 0 || (isKept && items.back().isTrue() == stopAt))
        break;
    }
    return items;
  }

  Datum combine(Term::Kind kind, const Datum &left, const Datum &right) const {
    if (stepsLeft < 0)
      return {};
    if (kind == Term::Equal || kind == Term::NotEqual)
      return (left == right) == (kind == Term::Equal);
    if (kind == Term::In || kind == Term::NotIn)
      return right.list() ? Datum(llvm::is_contained(*right.list(), left) == (kind == Term::In))
                          : Datum();
    if (kind == Term::Add && left.list() && right.list())
      return Datum::listOf(llvm::concat<const Datum>(*left.list(), *right.list()));
    std::optional<double> a = left.number();
    std::optional<double> b = right.number();
    return a && b ? compute(kind, *a, *b) : Datum();
  }

  Datum work(const Term &term) {
    auto child = [&](size_t position) { return evaluate(*term.children[position]); };
    switch (term.kind) {
    case Term::Literal:
      return term.literal;
    case Term::OwnName:
      return ownDatum(evaluation.op, term.source);
    case Term::Variable:
      return variables[term.slot];
    case Term::Name:
      return term.word->evaluate(Operator(evaluation.op).getOperation(), evaluation);
    case Term::Call:
      if (term.children[0]->kind == Term::Comprehension && decidesEarly(term))
        return term.word->evaluate(comprehend(*term.children[0], term.word->name == "any"),
                                   evaluation);
      [[fallthrough]];
    case Term::Field:
      return term.word->evaluate(child(0), evaluation);
    case Term::List:
      return Datum::listOf(
          llvm::map_to_vector(term.children, [&](const Term *item) { return evaluate(*item); }));
    case Term::Index:
      return itemOf(child(0), child(1));
    case Term::Slice:
      return sliceOf(child(0), child(1), child(2));
    case Term::Comprehension:
      return comprehend(term);
    case Term::Conditional:
      return child(child(0).isTrue() ? 1 : 2);
    case Term::Not:
      return !child(0).isTrue();
    case Term::Equal:
      // If each reader of a tensor listed all the others, that would take quadratic time.
      if (const Term *owner = ownerOfCountedReaders(*term.children[0]); owner && !trace)
        if (std::optional<double> count = term.children[1]->literal.number())
          return hasReaderCount(evaluate(*owner), *count, evaluation);
      break;
    default:
      break;
    }
    Datum left = child(0);
    if (term.kind == Term::And || term.kind == Term::Or)
      return left.isTrue() == (term.kind == Term::And) ? child(1) : left;
    return combine(term.kind, left, child(1));
  }

  const EvaluationContext &evaluation;
  Trace *trace;
  SmallVector<Datum, 2> variables;
  /// Nested comprehensions over weights could otherwise run for days.
  int64_t stepsLeft = 20'000'000;
};

} // namespace

Datum Expression::evaluate(const EvaluationContext &evaluation) const {
  return Evaluator(evaluation, nullptr).run(*tree->root);
}

std::string Expression::explain(const EvaluationContext &evaluation) const {
  Trace trace;
  Evaluator(evaluation, &trace).run(*tree->root);
  return llvm::join(llvm::map_range(trace,
                                    [](const auto &fact) {
                                      return printable(fact.first) + " is " + fact.second.text();
                                    }),
                    ", ");
}

} // namespace tac::tfl
