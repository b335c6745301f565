// Conditions and formulas about an op, in a subset of Python's syntax.
// docs/reference/expressions.md is the reference.
#pragma once

#include "dialect/Interfaces.h"
#include "dialect/expression/Datum.h"

#include "llvm/Support/Error.h"

namespace tac::tfl {

/// Records which neighbours of an op a rule or cost has looked at. Rewriting one of those
/// neighbours may change the result.
struct NeighbourQueries {
  llvm::SmallVector<mlir::Value, 2> producerOf, readersOf;
  bool asksForOutputs = false;

  bool empty() const { return producerOf.empty() && readersOf.empty() && !asksForOutputs; }
  /// Records all neighbours, for a plugin's function, which may look at any of them.
  void addAllAround(mlir::Operation *op);
};

/// The op on which an expression is evaluated, and what is known about its surroundings.
struct EvaluationContext {
  Operator op;
  /// The tensors with data-dependent shapes. If it is null, no tensor counts as one.
  const llvm::DenseSet<mlir::Value> *sizedAtRunTime = nullptr;
  /// Whether a `shape` has null for each dynamic dimension.
  bool hidesDynamicSizes = false;
  /// If set, evaluation records its queries about neighbours here.
  NeighbourQueries *queries = nullptr;
  /// For an op that a rewrite only proposes: the subgraph that it would join.
  mlir::Block *subgraph = nullptr;
};

class Expression {
public:
  /// The error says what was expected, and at which character.
  static llvm::Expected<Expression> parse(llvm::StringRef text);

  /// Returns the parsed form of a condition from ODS, which must be valid. The result is cached.
  static const Expression &ofOds(llvm::StringRef condition);

  /// Evaluates the expression. It never fails: anything that cannot be computed is null.
  Datum evaluate(const EvaluationContext &evaluation) const;
  /// The values that decide the result, such as "filter.shape[1] is 1". It may be empty.
  std::string explain(const EvaluationContext &evaluation) const;
  /// The names in the expression that must be operands or options of the op.
  llvm::ArrayRef<llvm::StringRef> operandAndOptionNames() const;
  /// Whether it uses `producer`, `readers` or `is_output`.
  bool looksAtNeighbours() const;

  struct Tree;

private:
  std::shared_ptr<const Tree> tree;
};

} // namespace tac::tfl
