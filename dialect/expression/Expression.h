// Conditions and formulas about an op, in a subset of Python's syntax. docs/expressions.md is the
// reference.
#pragma once

#include "dialect/Interfaces.h"
#include "dialect/expression/Datum.h"

#include "llvm/Support/Error.h"

namespace tac::tfl {

/// What a rule or a cost has asked about the ops around its own. A rewrite of one of those ops may
/// change its answer.
struct NeighbourQueries {
  llvm::SmallVector<mlir::Value, 2> producerOf, readersOf;
  bool asksForOutputs = false;

  bool empty() const { return producerOf.empty() && readersOf.empty() && !asksForOutputs; }
  /// For a plugin's function, which may look at any op that shares a tensor with this one.
  void addAllAround(mlir::Operation *op);
};

/// What an expression is about.
struct EvaluationContext {
  Operator op;
  /// Null where the whole model is not at hand; no tensor counts as one then.
  const llvm::DenseSet<mlir::Value> *sizedAtRunTime = nullptr;
  /// Whether a `shape` has null for each dynamic dimension.
  bool hidesDynamicSizes = false;
  /// If it is set, evaluation adds to it.
  NeighbourQueries *queries = nullptr;
  /// For an op that a rewrite only proposes: the subgraph that it would join.
  mlir::Block *subgraph = nullptr;
};

class Expression {
public:
  /// The error says what was expected, and at which character.
  static llvm::Expected<Expression> parse(llvm::StringRef text);

  /// For a condition that ODS states, and that is therefore valid. It is parsed once.
  static const Expression &ofOds(llvm::StringRef condition);

  /// Never fails: what cannot be worked out is null.
  Datum evaluate(const EvaluationContext &evaluation) const;
  /// The values that decide the result, such as "filter.shape[1] is 1". It may be empty.
  std::string explain(const EvaluationContext &evaluation) const;
  /// The names in it that must be operands or options of the op.
  llvm::ArrayRef<llvm::StringRef> ownNames() const;
  /// Whether it uses `producer`, `readers` or `is_output`.
  bool looksAtNeighbours() const;

  struct Tree;

private:
  std::shared_ptr<const Tree> tree;
};

} // namespace tac::tfl
