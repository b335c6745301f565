// The simplifier's view of a module: what it knows about tensors, and the edits that keep their
// names, their calibrated ranges and their symbolic sizes up to date.
//
// A name stays with a value. A result that is computed by other ops keeps its name. A tensor that
// the source did not have, such as a result in another layout, is *temporary*: it has a derived
// name until it turns out to replace a tensor of the source.
#pragma once

#include "dialect/Bodies.h"
#include "transforms/simplify/Shape.h"

#include "mlir/IR/PatternMatch.h"

namespace tac::simplify {

class Graph : public mlir::RewriterBase::Listener {
public:
  explicit Graph(mlir::ModuleOp module);

  /// Works out afresh which sizes can change, and where the sign of a zero matters.
  void analyze(const tfl::Subgraphs &subgraphs);
  /// Gives new and changed ops their versions, and closes the gaps in control edges.
  void finish();
  /// The number of edits so far.
  size_t changes() const { return changeCount; }

  // Queries.

  /// Whether the op may be changed, merged or removed: it is pure and has no control edges, its
  /// ranks are fixed, and no `--decompose` has put it there.
  bool isPlain(mlir::Operation *op);
  /// Returns the tensor's producer if that is a plain `Op`, and null otherwise.
  template <typename Op>
  Op producer(mlir::Value tensor) {
    auto op = tensor.getDefiningOp<Op>();
    return op && isPlain(op) ? op : nullptr;
  }
  /// The same, if nothing else uses the tensor.
  template <typename Op>
  Op soleProducer(mlir::Value tensor) {
    return tensor.hasOneUse() ? producer<Op>(tensor) : nullptr;
  }
  /// Whether the tensor's type must stay, because it is returned or read by an op that is not
  /// plain.
  static bool isPinned(mlir::Value tensor);
  /// Whether a calibration file keeps both ops in float, or neither.
  static bool mayMerge(mlir::Operation *a, mlir::Operation *b);
  /// Returns the shape of a plain op's tensor. Sizes with equal symbols are equal at run time.
  Shape shapeOf(mlir::Value tensor);
  /// Returns a size that is equal to no other.
  Size unknownSize();
  /// Whether another constant refers to the same bytes as this one, which holds data.
  bool sharesBytes(mlir::Value constant) const;
  /// Whether the outputs may differ if the tensor holds -0 for +0.
  bool zeroSignMatters(mlir::Value tensor) const { return signedZeros.contains(tensor); }
  bool isEntry(mlir::Operation *function) const { return entries.contains(function); }

  // Building. New ops go before the op that was last passed to `startAt`, and are named after it.

  void startAt(mlir::Operation *op);
  void startAfter(mlir::Operation *op);
  mlir::RewriterBase &rewriter() { return *current; }
  /// Makes edits go through a pattern driver's rewriter. Null restores the graph's own.
  void useRewriter(mlir::RewriterBase *other) { current = other ? other : &own; }

  /// Builds an op with a temporary result, which has the element type and the range of `like`.
  /// `arguments` are those of the op's ODS builder after the result type.
  template <typename Op, typename... Arguments>
  mlir::Value create(const Shape &shape, mlir::Value like, Arguments &&...arguments) {
    Op op = Op::create(*current, own.getUnknownLoc(), like.getType(),
                       std::forward<Arguments>(arguments)...);
    touch(op);
    makeTemporary(op->getResult(0), shape, like);
    return op->getResult(0);
  }
  /// `shape` must satisfy `canBeStated`.
  mlir::Value reshape(mlir::Value tensor, const Shape &shape);
  mlir::Value transpose(mlir::Value tensor, llvm::ArrayRef<int64_t> permutation);
  /// If `element` is quantized, `values` are the stored integers.
  mlir::Value constant(mlir::ElementsAttr values, mlir::Type element);
  /// Builds an i32 constant, which is a vector unless `shape` is given.
  mlir::Value integers(llvm::ArrayRef<int64_t> values,
                       std::optional<llvm::ArrayRef<int64_t>> shape = std::nullopt);
  /// Builds the value of an omitted operand.
  mlir::Value absent();
  /// Builds the operand that states a shape.
  mlir::Value shapeOperand(const Shape &shape);
  /// Returns a name for the bytes of a new constant.
  std::string newBlobName() { return "simplified" + std::to_string(nameCount++); }

  // Editing.

  /// Records that an op is new or has changed.
  void touch(mlir::Operation *op);
  /// Changes the op's operands or options, and erases the producers that it leaves unused.
  void modify(mlir::Operation *op, llvm::function_ref<void()> change);
  void setOperand(mlir::Operation *op, unsigned position, mlir::Value operand);
  /// Sets a result's type and sizes. It keeps its name.
  void setShape(mlir::Value result, Shape shape);
  /// Gives a result a new shape and a derived name, and the range of `like`.
  void makeTemporary(mlir::Value result, const Shape &shape, mlir::Value like);
  /// Makes the result a temporary of another shape. `restore` builds an op that rearranges it back,
  /// which takes over its name and its users. Returns that op's result.
  mlir::Value changeLayout(mlir::Value result, const Shape &shape,
                           llvm::function_ref<mlir::Value(mlir::Value)> restore);
  /// Gives `result` the type, name and range of `old`, whose value it now computes.
  void takeIdentity(mlir::Value result, mlir::Value old);
  /// Records that `into` does the work of `from`, so that what selects `from` applies to it.
  static void absorb(mlir::Operation *into, mlir::Operation *from);

  /// Replaces the op by a result that was built or changed to compute the same value.
  void replace(mlir::Operation *op, mlir::Value result);
  /// Whether `same`, which holds the same value as `old`, can stand in for it.
  bool canStandIn(mlir::Value same, mlir::Value old);
  /// Replaces the op by tensors that already hold its results' values. Fails if one cannot stand
  /// in.
  mlir::LogicalResult remove(mlir::Operation *op, mlir::ValueRange same);
  /// Erases the tensors' producers if they are pure and unused, and then their operands likewise.
  void eraseUnused(llvm::ArrayRef<mlir::Value> tensors);

  tfl::Resizing resizing;
  /// If set, it is called with each result of an op that is erased.
  std::function<void(mlir::Value)> onErased;

private:
  void notifyOperationInserted(mlir::Operation *op, mlir::OpBuilder::InsertPoint previous) override;
  void notifyOperationModified(mlir::Operation *op) override { plainOps.erase(op); }
  void notifyOperationReplaced(mlir::Operation *op, mlir::ValueRange replacements) override;
  void notifyOperationErased(mlir::Operation *op) override;
  using Listener::notifyOperationReplaced;

  bool computeIsPlain(mlir::Operation *op);
  void countHolder(mlir::Operation *op, int step);
  void closeControlEdges();

  mlir::ModuleOp module;
  mlir::IRRewriter own;
  mlir::RewriterBase *current = &own;
  llvm::StringRef anchorName;
  llvm::DenseSet<mlir::Operation *> entries, touched;
  llvm::DenseMap<mlir::Operation *, bool> plainOps;
  llvm::DenseSet<mlir::Value> signedZeros;
  /// For each temporary tensor, the name that its own is derived from.
  llvm::DenseMap<mlir::Value, llvm::StringRef> temporaries;
  /// For the address of each constant's bytes, the number of constants that refer to them.
  llvm::DenseMap<const void *, int> holders;
  /// The control predecessors of erased ops, by function and control id.
  llvm::DenseMap<std::pair<mlir::Operation *, int32_t>, llvm::SmallVector<int32_t>> erasedEdges;
  size_t changeCount = 0, nameCount = 0;
};

/// Whether the tensor is a result of its function.
bool isReturned(mlir::Value tensor);
/// Whether the tensor is dequantized and returned. It must not become a constant then, since
/// XNNPACK expands constants as it loads the model, and writes no output for them.
bool isDequantizedAndReturned(mlir::Value tensor);
/// Whether the op has no side effects, control edges or options beyond its own attributes.
bool isPureAndUnordered(mlir::Operation *op);

template <typename T>
llvm::SmallVector<T, 6> permuted(const llvm::SmallVector<T, 6> &items,
                                 llvm::ArrayRef<int64_t> permutation) {
  return llvm::map_to_vector<6>(permutation, [&](int64_t axis) { return items[axis]; });
}
Axes inverseOf(llvm::ArrayRef<int64_t> permutation);
Axes storedSizesOf(llvm::ArrayRef<Size> shape);

} // namespace tac::simplify
