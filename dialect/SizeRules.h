// How each op's result sizes follow from its operands' when inputs are resized. Resizing.cpp
// applies these rules to a model.
#pragma once

#include "dialect/SymbolicSize.h"

namespace tac::tfl {

struct SizeRelations {
  /// One for each result. Empty if the op has no rule, or is not in a form that its rule takes.
  llvm::SmallVector<SymbolicShape, 1> results;
  /// Pairs of sizes that the op's kernel requires to be equal.
  llvm::SmallVector<std::pair<SymbolicSize, SymbolicSize>, 2> equalities;
  bool canChangeRank = false;
};

SizeRelations sizeRelationsOf(Operator op, llvm::ArrayRef<SymbolicShape> operands);

bool hasSizeRule(Operator op);

/// Whether the op's result has the same rank whatever the ranks of its operands.
bool hasOwnRank(Operator op);

} // namespace tac::tfl
