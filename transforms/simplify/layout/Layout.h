// Another arrangement of tensors, in which a region of ops could compute.
#pragma once

#include "transforms/simplify/Graph.h"

namespace tac::simplify {

/// An op is *moved* if it computes in this layout. A *conversion* is an op that changes a tensor's
/// layout, which is a transpose or a reshape, depending on the subclass.
class Layout {
public:
  Layout() = default;
  Layout(const Layout &) = delete;
  Layout &operator=(const Layout &) = delete;
  virtual ~Layout() = default;

  virtual llvm::hash_code hash() const = 0;

  /// Whether the plain op has a form that computes in this layout.
  virtual bool canMove(mlir::Operation *op) = 0;
  /// For such an op, whether this operand or result changes its layout with the op. No constant
  /// does: `adapt` replaces those.
  virtual bool follows(mlir::OpOperand &operand) = 0;
  virtual bool follows(mlir::OpResult result) = 0;

  /// Returns the input of the conversion that gives the tensor, or null if none does.
  virtual mlir::Value sourceOf(mlir::Value tensor) = 0;
  /// Identifies the arrangement of the tensor, as it is or moved, among those of `root`, which is
  /// the tensor or its source.
  virtual Axes arrangementOf(mlir::Value tensor, mlir::Value root, bool isMoved) = 0;
  /// The elements that a conversion of `root` to that arrangement copies. Nullopt if it will not
  /// stay a conversion of this kind.
  virtual std::optional<double> elementsCopied(mlir::Value root, const Axes &arrangement) = 0;
  /// Whether ops should rather read the tensor as it is, if the conversions cost the same.
  virtual bool attracts(mlir::Value root) = 0;

  virtual Shape movedShapeOf(mlir::Value tensor) = 0;
  /// Builds a conversion into this layout, or one out of it to `shape`.
  virtual mlir::Value convert(mlir::Value tensor) = 0;
  virtual mlir::Value restore(mlir::Value moved, const Shape &shape) = 0;
  /// Changes the op's constants and options for this layout. Its tensors have not changed yet.
  virtual void adapt(mlir::Operation *op) = 0;
  /// If the op is a conversion of a conversion, merges the two.
  virtual void merge(mlir::Operation *op) = 0;
};

/// If the op is a transpose, or a reshape, returns the layout of its result or, with `isInverse`,
/// that of its input. Returns null otherwise.
using LayoutFinder = std::unique_ptr<Layout> (*)(mlir::Operation *op, bool isInverse, Graph &graph);
std::unique_ptr<Layout> transposedLayout(mlir::Operation *op, bool isInverse, Graph &graph);
std::unique_ptr<Layout> reshapedLayout(mlir::Operation *op, bool isInverse, Graph &graph);

/// Whether the tensor is the result of a convolution or `fully_connected`.
bool isResultOfLayer(mlir::Value tensor);
/// Whether the op normalizes each row of its input by itself, as `softmax` does.
bool worksOnRows(mlir::Operation *op);

} // namespace tac::simplify
