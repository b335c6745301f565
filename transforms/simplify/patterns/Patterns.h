// The simplifier's patterns. Each gives the same integers, and the same floats within rounding, at
// every input size at which the source runs. docs/reference/simplify.md describes them.
#pragma once

#include "dialect/Interfaces.h"
#include "transforms/simplify/Graph.h"

#include "llvm/ADT/ScopeExit.h"

namespace tac::simplify {

/// Collects functions as rewrite patterns. A function is called only on plain ops, with the graph
/// set to build before the op.
class Patterns {
public:
  Patterns(mlir::RewritePatternSet &set, Graph &graph) : set(set), graph(graph) {}

  /// Returns a collector for patterns that may turn -0 into +0 or back. They are not applied to an
  /// op where that matters.
  Patterns keepingZeroSigns() const {
    Patterns guarded = *this;
    guarded.changesZeroSigns = true;
    return guarded;
  }

  template <typename Op>
  void add(mlir::LogicalResult (*function)(Op, Graph &)) {
    set.add<Adapter<mlir::OpRewritePattern<Op>, Op>>(function, *this);
  }
  using Untyped = mlir::LogicalResult (*)(mlir::Operation *, Graph &);
  template <typename... Ops>
  void addFor(Untyped function) {
    (set.add<Adapter<mlir::OpRewritePattern<Ops>, Ops, mlir::Operation *>>(function, *this), ...);
  }
  template <template <typename> class Trait>
  void addForTrait(Untyped function) {
    set.add<Adapter<mlir::OpTraitRewritePattern<Trait>, mlir::Operation *>>(function, *this);
  }

private:
  template <typename Base, typename Op, typename Argument = Op>
  class Adapter : public Base {
  public:
    using Function = mlir::LogicalResult (*)(Argument, Graph &);
    Adapter(Function function, const Patterns &owner)
        : Base(owner.set.getContext()), function(function), graph(owner.graph),
          changesZeroSigns(owner.changesZeroSigns) {}

    mlir::LogicalResult matchAndRewrite(Op op, mlir::PatternRewriter &rewriter) const override {
      if (!graph.isPlain(op) || (changesZeroSigns && graph.zeroSignMatters(op->getResult(0))))
        return mlir::failure();
      graph.useRewriter(&rewriter);
      llvm::scope_exit restore([&] { graph.useRewriter(nullptr); });
      graph.startAt(op);
      return function(op, graph);
    }

  private:
    Function function;
    Graph &graph;
    bool changesZeroSigns;
  };

  mlir::RewritePatternSet &set;
  Graph &graph;
  bool changesZeroSigns = false;
};

// The patterns of each file. If several match an op, the one that was added first is used.
void addConstantPatterns(Patterns &patterns);
void addReshapePatterns(Patterns &patterns);
void addSlicePatterns(Patterns &patterns);
void addArithmeticPatterns(Patterns &patterns);
void addBroadcastPatterns(Patterns &patterns);
void addCastPatterns(Patterns &patterns);
void addActivationPatterns(Patterns &patterns);
void addSoftmaxPatterns(Patterns &patterns);
void addNormalizationPatterns(Patterns &patterns);
void addLayerPatterns(Patterns &patterns);
void addProductPatterns(Patterns &patterns);
void addWindowPatterns(Patterns &patterns);

// Patterns and matchers that other files use too.

/// Replaces an op whose operands are all constant by its results.
mlir::LogicalResult foldConstant(mlir::Operation *op, Graph &graph);
/// Replaces an op by constants of its result types, if it may be.
mlir::LogicalResult replaceByIntegers(mlir::Operation *op,
                                      llvm::ArrayRef<std::vector<double>> values, Graph &graph);
/// If the plain op gives all elements of one operand in their order, returns that operand.
mlir::Value reshapedInput(mlir::Operation *op, Graph &graph);
/// The same for the tensor's producer, if that is plain.
mlir::Value reshapedFrom(mlir::Value tensor, Graph &graph);
mlir::LogicalResult simplifyReshape(mlir::Operation *op, Graph &graph);
/// Returns the permutation of a plain transpose with a valid, constant one.
std::optional<Axes> permutationOf(mlir::Operation *op, Graph &graph);
mlir::LogicalResult mergeTransposes(mlir::Operation *op, Graph &graph);

/// Whether the plain op computes each result element from the operands' at the same position.
bool isElementwise(mlir::Operation *op, Graph &graph);
/// Whether an elementwise op gives the same bits if its tensors are reshaped or, with
/// `changesOrder`, transposed.
bool roundsAlikeWhenMoved(mlir::Operation *op, bool changesOrder, Graph &graph);
/// Whether the op is a reduction with `keep_dims`, whose results do not depend on the layout.
bool isExactReduction(mlir::Operation *op);
/// Whether the tensor's elements are f32.
bool isF32(mlir::Value tensor);

} // namespace tac::simplify
