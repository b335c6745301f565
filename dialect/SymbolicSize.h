// Arithmetic on sizes that can change when inputs are resized.
#pragma once

#include "dialect/Resizing.h"

namespace tac::tfl {

/// A size at run time: `stored` times the ratio that `symbol` stands for.
struct SymbolicSize {
  static constexpr int64_t kNotComputed = -1;
  /// For a size that can change in a way that no other size's symbol describes.
  static constexpr SizeSymbol kNewSymbol = 0;

  int64_t stored = kNotComputed;
  SizeSymbol symbol = kFixedSize;

  bool isFixed() const { return symbol == kFixedSize; }
  bool operator==(const SymbolicSize &) const = default;
};
using SymbolicShape = llvm::SmallVector<SymbolicSize, 6>;

/// Returns a symbol that is not a product of other symbols, barring a 63-bit hash collision.
SizeSymbol symbolFrom(llvm::ArrayRef<uint64_t> seed);

/// A size that is some function of `size` alone.
SymbolicSize derivedFrom(SymbolicSize size);
SymbolicSize productOf(llvm::ArrayRef<SymbolicSize> sizes);
SymbolicSize quotientOf(SymbolicSize size, int64_t divisor);
/// The shape of an elementwise op's result.
SymbolicShape broadcast(llvm::ArrayRef<SymbolicShape> shapes);

} // namespace tac::tfl
