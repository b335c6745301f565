#pragma once

#include "dialect/Interfaces.h"
#include "transforms/rewrites/Shape.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace tac {

/// The highest rank that most accelerators take.
inline constexpr size_t kCommonRank = 4;

/// What new ops must be right for.
struct RewriteContext {
  /// They must give the old ops' results at every size that this allows.
  tfl::Resizing resizing;
  /// Whether their device computes floats in f16.
  bool computesInHalf = false;
};

/// How a rewrite is kept from relying on a size that can change.
enum class SizeTracking : uint8_t {
  /// It is run again at other sizes, and is used only if it builds the same ops each time.
  Probed,
  /// It writes no such size into an op, but the shapes that it states have no symbols.
  Inferred,
  /// It takes every shape from `Restatement::shapeOf`, and heeds `Size::canChange`.
  Stated,
};

/// Why a rewrite declines where only resizing is in its way.
inline constexpr llvm::StringLiteral kReliesOnSize =
    "it would rely on a size that changes if an input is resized; fix the inputs' sizes with "
    "--input-shape";

/// New ops that stand for old ones. They are built apart from the module, where they can be judged
/// and priced, and change nothing unless they are committed.
///
/// A step that is impossible does not fail at once. It makes `finishOp` fail, so a rewrite need not
/// check each step.
class Restatement {
public:
  Restatement(llvm::ArrayRef<tfl::Operator> oldOps, llvm::StringRef name,
              RewriteContext context = {}, SizeTracking tracking = SizeTracking::Stated);
  Restatement(const Restatement &) = delete;
  Restatement &operator=(const Restatement &) = delete;

  /// It also knows the new tensors, and so serves to restate the new ops in turn.
  const RewriteContext &context() const { return inner; }
  /// Of an old or new tensor, with the sizes marked that can change when an input is resized.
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

  /// An op with one result for each shape.
  mlir::Operation *addWithResults(llvm::StringRef builtin, mlir::ValueRange operands,
                                  llvm::ArrayRef<mlir::NamedAttribute> options,
                                  llvm::ArrayRef<Shape> shapes, mlir::TypeRange elements);
  mlir::Value add(llvm::StringRef builtin, mlir::ValueRange operands,
                  llvm::ArrayRef<mlir::NamedAttribute> options, const Shape &shape,
                  mlir::Type element) {
    return addWithResults(builtin, operands, options, shape, llvm::ArrayRef(element))->getResult(0);
  }
  /// The op of the same builtin and options.
  mlir::Value addLike(tfl::Operator op, mlir::ValueRange operands, const Shape &shape,
                      mlir::Type element);
  /// `values` hold the stored numbers, if `element` is quantized.
  mlir::Value constant(mlir::ElementsAttr values, mlir::Type element);
  mlir::Value splat(double stored, llvm::ArrayRef<int64_t> shape, mlir::Type element);
  mlir::Value integers(llvm::ArrayRef<int64_t> values);
  /// For an optional operand that is left out.
  mlir::Value absent();

  /// The elements of an old or new tensor in that shape. Constants need no op for it.
  mlir::Value inShape(mlir::Value tensor, const Shape &shape);
  /// Always an op. At most one size may be able to change. If none can, `anySize` is an axis that
  /// is to fit any input all the same.
  mlir::Value reshape(mlir::Value tensor, const Shape &shape,
                      std::optional<size_t> anySize = std::nullopt);

  /// `value` holds the elements of an old result, in any shape.
  void replace(mlir::Value oldResult, mlir::Value value);
  /// Whether only the old ops read the tensor, so that its shape is free.
  bool isInterior(mlir::Value oldResult) const;
  /// For a rewrite to return, if it can say why it does not apply.
  mlir::LogicalResult decline(std::string reason) {
    obstacle = std::move(reason);
    return mlir::failure();
  }
  const std::string &whyDeclined() const { return obstacle; }
  /// Ends the replacement of one old op.
  mlir::LogicalResult finishOp();

  /// Merges the reshapes that restating the new ops in turn leaves side by side.
  void tidy();
  llvm::ArrayRef<tfl::Operator> oldOps() const { return old; }
  /// Those that stand for the old op at that position, with the ops that expand new constants.
  llvm::SmallVector<tfl::Operator> newOps(size_t position);
  /// The replacements of the results of the old op at that position.
  mlir::ValueRange newResults(size_t position) { return ends[position]->getOperands(); }
  /// Holds the new ops and their constants until they are committed.
  mlir::Block &newBlock() { return block; }

  /// Notes on each new op where it came from, for the plan.
  void recordOrigin();
  /// Puts the new ops in place of the old, which are erased with the constants that only they read.
  /// `onReplaced` sees each old result with its replacement first.
  void commit(llvm::function_ref<void(mlir::Value, mlir::Value)> onReplaced = nullptr);

  // For ops that are added to a model, and replace nothing.
  bool isSound() const { return fault.empty(); }
  tfl::Operator lastOp() { return llvm::cast<tfl::Operator>(block.back()); }
  /// Returns the last of them.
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
  /// Why the first impossible step was so.
  std::string fault;
  RewriteContext outer, inner;
  SizeTracking tracking;
  mlir::Block block;
  mlir::OpBuilder builder;
  /// After each old op's new ops comes one that reads the replacements of its results, so that
  /// those stay known when new ops are restated in turn.
  llvm::SmallVector<mlir::Operation *, 1> ends;
  mlir::IRMapping replacements;
  int tensorCount = 0;
};

} // namespace tac
