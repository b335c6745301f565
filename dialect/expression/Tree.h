// The syntax tree of an expression, and the built-in names that it may use.
#pragma once

#include "dialect/expression/Expression.h"

namespace tac::tfl {

/// A name that every op has, a field of a tensor or an op, or a function.
struct Builtin {
  llvm::StringLiteral name;
  /// `argument` is the field's owner, or the function's argument.
  Datum (*evaluate)(const Datum &argument, const EvaluationContext &evaluation);
  bool looksAtNeighbours = false;
};

llvm::ArrayRef<Builtin> commonNames();
llvm::ArrayRef<Builtin> fields();
llvm::ArrayRef<Builtin> functions();
/// The operand or option of that name; null if the op lacks it.
Datum ownDatum(Operator op, llvm::StringRef name);
/// `len(owner.readers) == count`, in a time that does not grow with the tensor's readers.
bool hasReaderCount(const Datum &owner, double count, const EvaluationContext &evaluation);

struct Term {
  enum Kind : uint8_t {
    Literal,
    OwnName,
    /// The variable of the comprehension at depth `slot`.
    Variable,
    /// Applies `word` to its one child, if it has one.
    Name,
    Field,
    Call,
    List,
    Index,
    /// The children are the list, the start and the end.
    Slice,
    /// The children are the list, the element, and an optional filter.
    Comprehension,
    /// The children are the condition and the two values.
    Conditional,
    Not,
    And,
    Or,
    Equal,
    NotEqual,
    In,
    NotIn,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
  };
  Kind kind;
  /// The term's source text.
  llvm::StringRef source;
  llvm::SmallVector<const Term *, 3> children;
  Datum literal;
  const Builtin *word = nullptr;
  size_t slot = 0;
};

struct Expression::Tree {
  std::string text;
  std::vector<std::unique_ptr<Term>> terms;
  const Term *root = nullptr;
  llvm::SmallVector<llvm::StringRef> operandAndOptionNames;
};

} // namespace tac::tfl
