#pragma once

#include "dialect/Interfaces.h"
#include "transforms/simplify/Shape.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace tac {

/// The highest rank that most accelerators take.
inline constexpr size_t kCommonRank = 4;

/// The conditions under which the new ops must be correct.
struct RewriteContext {
  /// The new ops must match the old ops' results at every input size that this analysis allows.
  tfl::Resizing resizing;
  /// Whether their device computes floats in f16.
  bool computesInHalf = false;
};

/// How a rewrite is prevented from depending on a resizable dimension.
enum class SizeTracking : uint8_t {
  /// The rewrite is run again at other sizes, and is used only if it builds the same ops each time.
  Probed,
  /// The rewrite puts no resizable size into an op. The symbols of its shapes are inferred.
  Inferred,
  /// The rewrite takes every shape from `Restatement::shapeOf`, and respects `Size::canChange`.
  Stated,
};

/// The reason that a rewrite gives when only a resizable dimension prevents it.
inline constexpr llvm::StringLiteral kReliesOnSize =
    "it would rely on a size that changes if an input is resized; fix the inputs' sizes with "
    "--input-shape";

/// Builds the ops that replace some old ops. They are built outside the module, where their
/// legality and cost can be checked, and the module does not change until they are committed.
///
/// An impossible step does not fail immediately. It makes `finishOp` fail, so a rewrite need not
/// check each step.
class Restatement {
public:
  Restatement(llvm::ArrayRef<tfl::Operator> oldOps, llvm::StringRef name,
              RewriteContext context = {}, SizeTracking tracking = SizeTracking::Stated);
  Restatement(const Restatement &) = delete;
  Restatement &operator=(const Restatement &) = delete;

  /// Returns a context that also covers the new tensors, for rewriting the new ops in turn.
  const RewriteContext &context() const { return inner; }
  /// Returns the shape of an old or new tensor, with its resizable dimensions marked.
  Shape shapeOf(mlir::Value tensor) const;

  /// Builds an op with one result. `arguments` are those of its ODS builder after the result type.
  template <typename Op, typename... Arguments>
  mlir::Value create(const Shape &shape, mlir::Type element, Arguments &&...arguments) {
    Op op = Op::create(builder, nextLocation(), element, std::forward<Arguments>(arguments)...);
    return setShapes(op, shape, llvm::ArrayRef(element))->getResult(0);
  }
  /// Builds an op with one result for each shape.
  template <typename Op, typename... Arguments>
  mlir::ValueRange createWithResults(llvm::ArrayRef<Shape> shapes, mlir::TypeRange elements,
                                     Arguments &&...arguments) {
    Op op = Op::create(builder, nextLocation(), elements, std::forward<Arguments>(arguments)...);
    return setShapes(op, shapes, elements)->getResults();
  }
  /// Builds an op of the same kind and options as `op`.
  mlir::Operation *createLike(tfl::Operator op, mlir::ValueRange operands,
                              llvm::ArrayRef<Shape> shapes, mlir::TypeRange elements);

  // Plugins and decompositions may also name an op and its options by strings.
  mlir::Builder &attributes() { return builder; }
  mlir::NamedAttribute option(llvm::StringRef key, int64_t value);
  mlir::NamedAttribute option(llvm::StringRef key, llvm::StringRef value);

  /// Builds an op by builtin name, with one result for each shape.
  mlir::Operation *addWithResults(llvm::StringRef builtin, mlir::ValueRange operands,
                                  llvm::ArrayRef<mlir::NamedAttribute> options,
                                  llvm::ArrayRef<Shape> shapes, mlir::TypeRange elements);
  mlir::Value add(llvm::StringRef builtin, mlir::ValueRange operands,
                  llvm::ArrayRef<mlir::NamedAttribute> options, const Shape &shape,
                  mlir::Type element) {
    return addWithResults(builtin, operands, options, shape, llvm::ArrayRef(element))->getResult(0);
  }
  /// Like `createLike`, for an op with one result.
  mlir::Value addLike(tfl::Operator op, mlir::ValueRange operands, const Shape &shape,
                      mlir::Type element);
  /// Builds a constant. If `element` is quantized, `values` are the storage integers.
  mlir::Value constant(mlir::ElementsAttr values, mlir::Type element);
  mlir::Value splat(double stored, llvm::ArrayRef<int64_t> shape, mlir::Type element);
  mlir::Value integers(llvm::ArrayRef<int64_t> values);
  /// Returns the value for an omitted optional operand.
  mlir::Value absent();

  /// Returns an old or new tensor in that shape. Constants are reshaped without adding a reshape
  /// op.
  mlir::Value inShape(mlir::Value tensor, const Shape &shape);
  /// Always builds a reshape op. At most one dimension may be resizable. If none is, the axis
  /// `anySize` is written as -1, so that the op still adapts to its input.
  mlir::Value reshape(mlir::Value tensor, const Shape &shape,
                      std::optional<size_t> anySize = std::nullopt);

  /// Replaces an old result by `value`, which has the same elements in any shape.
  void replace(mlir::Value oldResult, mlir::Value value);
  /// Whether the result has a rank above 4 and only the old ops use it, so that its shape may
  /// change.
  bool isInterior(mlir::Value oldResult) const;
  /// Records why the rewrite does not apply, and returns failure.
  mlir::LogicalResult decline(std::string reason) {
    obstacle = std::move(reason);
    return mlir::failure();
  }
  const std::string &whyDeclined() const { return obstacle; }
  /// Ends the replacement of one old op.
  mlir::LogicalResult finishOp();

  /// Merges the adjacent and duplicate reshapes that nested rewrites leave, and erases unused ops.
  void tidy();
  llvm::ArrayRef<tfl::Operator> oldOps() const { return old; }
  /// Returns the ops that replace the old op at that position, including those that expand
  /// constants.
  llvm::SmallVector<tfl::Operator> newOps(size_t position);
  /// The replacements of the results of the old op at that position.
  mlir::ValueRange newResults(size_t position) { return ends[position]->getOperands(); }
  /// Holds the new ops and their constants until they are committed.
  mlir::Block &newBlock() { return block; }

  /// Records the rewrite and the original op kind on each new op, for the plan report.
  void recordOrigin();
  /// Replaces the old ops by the new ones, and erases the constants that become unused.
  /// `onReplaced` is called with each old result and its replacement beforehand.
  void commit(llvm::function_ref<void(mlir::Value, mlir::Value)> onReplaced = nullptr);

  // Whether every step was possible. Use it instead of `finishOp` for ops that replace nothing.
  bool isSound() const { return fault.empty(); }
  tfl::Operator lastOp() { return llvm::cast<tfl::Operator>(block.back()); }
  /// Moves the new ops into the module after `op`, and returns the last of them.
  mlir::Operation *insertAfter(mlir::Operation *op);

private:
  void spoilIf(bool condition, llvm::StringRef reason);
  mlir::Value addConstant(mlir::ElementsAttr values, mlir::Type element);
  mlir::Location nextLocation();
  mlir::Operation *setShapes(mlir::Operation *op, llvm::ArrayRef<Shape> shapes,
                             mlir::TypeRange elements);
  void setShape(mlir::Value tensor, const Shape &shape, mlir::Type element);
  mlir::Value constantInShape(mlir::Value constant, const Shape &shape);
  mlir::Value shapeOperand(mlir::Value tensor, const Shape &shape, std::optional<size_t> anySize);
  bool isNew(mlir::Value tensor) { return tensor.getParentBlock() == &block; }
  bool isNewReshape(mlir::Value tensor);
  llvm::iterator_range<mlir::Block::iterator> segment(size_t position);

  llvm::SmallVector<tfl::Operator, 1> old;
  std::string name, obstacle;
  /// Why the first impossible step failed.
  std::string fault;
  RewriteContext outer, inner;
  SizeTracking tracking;
  mlir::Block block;
  mlir::OpBuilder builder;
  /// An end marker follows the new ops of each old op. Its operands are the replacement results, so
  /// they stay up to date when the new ops are rewritten in turn.
  llvm::SmallVector<mlir::Operation *, 1> ends;
  mlir::IRMapping replacements;
  int tensorCount = 0;
};

} // namespace tac
