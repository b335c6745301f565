// Conditions and formulas about an op, in a subset of Python's syntax. docs/expressions.md is the
// reference.
#pragma once

#include "dialect/Interfaces.h"
#include "dialect/expression/Datum.h"

#include "llvm/Support/Error.h"

namespace tac::tfl {

/// What an expression is about.
struct Subject {
  Operator op;
  /// Null where the whole model is not at hand; no tensor counts as one then.
  const llvm::DenseSet<mlir::Value> *sizedAtRunTime = nullptr;
  /// Whether a `shape` has null for each size that the model leaves open.
  bool hidesOpenSizes = false;
};

class Expression {
public:
  /// The error says what was expected, and at which character.
  static llvm::Expected<Expression> parse(llvm::StringRef text);

  /// For a condition that ODS states, and that is therefore valid. It is parsed once.
  static const Expression &ofOds(llvm::StringRef condition);

  /// Never fails: what cannot be worked out is null.
  Datum evaluate(const Subject &subject) const;
  /// The values that decide the result, such as "filter.shape[1] is 1". It may be empty.
  std::string explain(const Subject &subject) const;
  /// The names in it that must be operands or options of the op.
  llvm::ArrayRef<llvm::StringRef> ownNames() const;

  struct Tree;

private:
  std::shared_ptr<const Tree> tree;
};

} // namespace tac::tfl
