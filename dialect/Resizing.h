// Which sizes of which tensors can change when an application resizes a model's inputs.
//
// Applications resize inputs even where the file states their sizes as fixed. So a size counts as
// fixed only if it has its stored value at every input shape at which the model runs.
#pragma once

#include "dialect/Bodies.h"
#include "dialect/Interfaces.h"

namespace tac::tfl {

/// A unit attribute on an argument of an entry function: the user vouches that it is never resized.
inline constexpr llvm::StringLiteral kFixedShape = "tac.fixed_shape";

/// Stands for the ratio of a size at run time to its stored value. Sizes with the same symbol
/// change in proportion, and the symbol of a product of sizes is the product of their symbols,
/// modulo 2^64.
using SizeSymbol = uint64_t;
inline constexpr SizeSymbol kFixedSize = 1;
using SizeSymbols = llvm::SmallVector<SizeSymbol, 6>;

/// The result of the analysis. Copies share their state.
class Resizing {
public:
  /// Takes each static type at its word, as if no input could be resized.
  Resizing() = default;
  /// Which sizes of the inputs an application may change. The batch is the first.
  enum class Sizes : uint8_t { All, Batch };
  /// Takes time linear in the model.
  explicit Resizing(const Subgraphs &subgraphs, Sizes resizable = Sizes::All);

  /// One for each stored size. Any size of a tensor that the analysis has not seen can change.
  SizeSymbols symbolsOf(mlir::Value tensor) const;
  /// These are also true for a dimension that the type states as dynamic.
  bool canChange(mlir::Value tensor) const;
  bool canChange(mlir::Value tensor, size_t axis) const;
  /// As after a `squeeze` of all axes of size 1. Then all its sizes can change too.
  bool canChangeRank(mlir::Value tensor) const;
  /// Whether a size of any operand or result can change.
  bool canChangeAround(mlir::Operation *op) const;

  /// A view to which tensors that are not yet in the model can be added without changing this one.
  Resizing nested() const;
  void set(mlir::Value tensor, SizeSymbols symbols);
  /// Derives the symbols of a new op's results from those of its operands.
  void infer(Operator op);
  /// To be called before the tensor is erased.
  void forget(mlir::Value tensor);

private:
  struct Scope;
  std::shared_ptr<Scope> scope;
};

} // namespace tac::tfl
