// Runs the patterns and the other steps in rounds, until a round changes nothing.
#include "transforms/simplify/Passes.h"

#include "dialect/ModelFacts.h"
#include "dialect/SourceOps.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/ModuleChecks.h"
#include "transforms/simplify/OpCounts.h"
#include "transforms/simplify/patterns/Patterns.h"
#include "transforms/simplify/steps/Steps.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_SIMPLIFY
#include "transforms/simplify/Passes.h.inc"

namespace {

using namespace simplify;

FrozenRewritePatternSet allPatterns(MLIRContext *context, Graph &graph) {
  RewritePatternSet set(context);
  Patterns patterns(set, graph);
  // Activations are recognized before their ops are fused into others.
  for (auto *add :
       {addConstantPatterns, addReshapePatterns, addSlicePatterns, addCastPatterns,
        addActivationPatterns, addSoftmaxPatterns, addNormalizationPatterns, addArithmeticPatterns,
        addBroadcastPatterns, addLayerPatterns, addProductPatterns, addWindowPatterns})
    add(patterns);
  return set;
}

/// XNNPACK skips dead ops, so the sizes that they demand must not count as fixed.
void eraseDeadOps(func::FuncOp function, Graph &graph) {
  SmallVector<Value> unused;
  for (tfl::Operator op : function.getOps<tfl::Operator>())
    if (op->use_empty())
      llvm::append_range(unused, op->getResults());
  graph.eraseUnused(unused);
}

/// concatenation(x, empty, y) -> concatenation(x, y)
///
/// This is no pattern, since patterns leave every op with an empty tensor alone.
void dropEmptyParts(func::FuncOp function, Graph &graph) {
  auto holdsData = [&](Value part) {
    auto type = cast<TensorType>(part.getType());
    return !type.hasStaticShape() || !llvm::is_contained(type.getShape(), 0) ||
           graph.resizing.canChange(part);
  };
  for (tfl::ConcatenationOp op : function.getOps<tfl::ConcatenationOp>()) {
    SmallVector<Value> parts = llvm::filter_to_vector(op->getOperands(), holdsData);
    if (!parts.empty() && parts.size() < op->getNumOperands() && isPureAndUnordered(op))
      graph.modify(op, [&] { op->setOperands(parts); });
  }
}

void runRound(func::FuncOp function, const FrozenRewritePatternSet &patterns, Graph &graph) {
  foldShapes(function, graph);
  dropEmptyParts(function, graph);
  // The driver also erases dead ops, and calls the dialect's folders. The next round stands in for
  // its further iterations.
  std::ignore =
      applyPatternsGreedily(function.getBody(), patterns,
                            GreedyRewriteConfig()
                                .setListener(&graph)
                                .setUseTopDownTraversal()
                                .setMaxIterations(1)
                                .enableConstantCSE(false)
                                .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
  mergeRepeatedOps(function, graph);
  narrowIndices(function, graph);
  lowerRanks(function, graph);
  moveLayoutChanges(function, graph);
}

class Simplify : public impl::SimplifyBase<Simplify> {
public:
  using SimplifyBase::SimplifyBase;

private:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<tfl::Subgraphs> subgraphs = normalSubgraphsOf(module, getArgument());
    if (failed(subgraphs))
      return signalPassFailure();
    // An offline memory plan fixes the ops and their tensors.
    if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
      return;
    if (recordSources)
      tfl::recordSourceOps(module);
    DictionaryAttr counts = countOps(module);
    Graph graph(module);
    FrozenRewritePatternSet patterns = allPatterns(&getContext(), graph);
    SmallVector<func::FuncOp> pending(subgraphs->inFileOrder());
    for (func::FuncOp function : pending) {
      replaceFlexOps(function, graph);
      eraseDeadOps(function, graph);
      markScalars(function);
    }
    // Real models need up to six rounds. The bound keeps the time linear for any other.
    constexpr int kMaxRounds = 10;
    for (int round = 0; round < kMaxRounds && !pending.empty(); ++round) {
      graph.analyze(*subgraphs);
      llvm::erase_if(pending, [&](func::FuncOp function) {
        size_t before = graph.changes();
        runRound(function, patterns, graph);
        // This comes last, since the axes of size 1 that it leaves would hide other patterns.
        if (graph.changes() == before)
          dropUnusedRows(function, graph);
        return graph.changes() == before;
      });
    }
    graph.finish();
    if (graph.changes() != 0)
      recordOpsBefore(module, counts);
  }
};

} // namespace

} // namespace tac
