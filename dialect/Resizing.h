// Which sizes of which tensors can change when an application resizes a model's inputs.
//
// Applications resize inputs even where the file states their sizes as fixed. So a size counts as
// fixed only if it has its stored value at every input shape at which the model runs.
#pragma once

#include "dialect/Bodies.h"
#include "dialect/Interfaces.h"

namespace tac::tfl {

/// A unit attribute on an entry function's argument: the user guarantees that it is never resized.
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
  /// Trusts every static type, as if no input could be resized.
  Resizing() = default;
  /// Which input dimensions an application may change: all, or only the first (the batch).
  enum class Sizes : uint8_t { All, Batch };
  /// Takes time linear in the model.
  explicit Resizing(const Subgraphs &subgraphs, Sizes resizable = Sizes::All);

  /// Returns one symbol per dimension. For a tensor that the analysis has not seen, every dimension
  /// can change.
  SizeSymbols symbolsOf(mlir::Value tensor) const;
  /// Whether any size, or that of `axis`, can change. This is always true of a dynamic dimension.
  bool canChange(mlir::Value tensor) const;
  bool canChange(mlir::Value tensor, size_t axis) const;
  /// Whether the rank can change, as after a `squeeze` without axes. If so, all sizes can change
  /// too.
  bool canChangeRank(mlir::Value tensor) const;
  /// Whether a size of any operand or result can change.
  bool canChangeAround(mlir::Operation *op) const;

  /// Returns a nested scope, in which new tensors can be analyzed without changing this one.
  Resizing nested() const;
  void set(mlir::Value tensor, SizeSymbols symbols);
  /// Derives the symbols of a new op's results from those of its operands.
  void infer(Operator op);
  /// Drops the tensor's entry. Call it before erasing the tensor.
  void forget(mlir::Value tensor);

private:
  struct Scope;
  std::shared_ptr<Scope> scope;
};

} // namespace tac::tfl
