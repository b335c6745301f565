// The built-in rewrites are typed patterns. Each file lists its own at its end.
// docs/reference/rewrites.md is generated from their comments.
#pragma once

#include "transforms/rewrites/Rewrite.h"

#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layout.h"

namespace tac::rewrites {

template <typename Op>
using Pattern = mlir::LogicalResult (*)(Op op, Restatement &out);

/// A rewrite that applies whichever of the patterns is for the op's type.
template <typename... Ops>
Rewrite rewriteOf(llvm::StringRef name, Pattern<Ops>... patterns) {
  auto build = [=](tfl::Operator op, Restatement &out) {
    auto applies = [&]<typename Op>(Pattern<Op> pattern) {
      auto typed = llvm::dyn_cast<Op>(op.getOperation());
      return typed && succeeded(pattern(typed, out));
    };
    return mlir::success((applies(patterns) || ...));
  };
  return {.name = name.str(),
          .builtins = {Ops::getFacts().builtin...},
          .build = build,
          .sizeTracking = SizeTracking::Stated};
}

/// Restricts a rewrite to ops whose result is not quantized.
Rewrite onFloats(Rewrite rewrite);
/// Restricts a rewrite to ops whose result is quantized. It then rounds differently, so it is
/// opt-in.
Rewrite onQuantized(Rewrite rewrite);

// The rewrites of each file. If several match a new op, the first in this order is used.
std::vector<Rewrite> layoutRewrites();
std::vector<Rewrite> sliceRewrites();
std::vector<Rewrite> collapseRewrites();
std::vector<Rewrite> gatherRewrites();
std::vector<Rewrite> repeatRewrites();
std::vector<Rewrite> arithmeticRewrites();
std::vector<Rewrite> activationRewrites();
std::vector<Rewrite> layerRewrites();
std::vector<Rewrite> meanRewrites();
std::vector<Rewrite> floatRewrites();
std::vector<Rewrite> winogradRewrites();

// These patterns take any rank, so collapse_to_rank_4 uses them too.
mlir::LogicalResult packToConcatenation(tfl::PackOp op, Restatement &out);
mlir::LogicalResult collapseConcatenation(tfl::ConcatenationOp op, Restatement &out);
mlir::LogicalResult broadcastToTile(tfl::BroadcastToOp op, Restatement &out);
mlir::LogicalResult collapseSlice(tfl::SliceOp op, Restatement &out);
mlir::LogicalResult stridedSliceToSlice(tfl::StridedSliceOp op, Restatement &out);
mlir::LogicalResult splitToSlices(tfl::SplitOp op, Restatement &out);
mlir::LogicalResult splitVToSlices(tfl::SplitVOp op, Restatement &out);
mlir::LogicalResult unpackToSlices(tfl::UnpackOp op, Restatement &out);

} // namespace tac::rewrites
