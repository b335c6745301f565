#include "dialect/SymbolicSize.h"

#include "llvm/ADT/StableHashing.h"

using namespace mlir;

namespace tac::tfl {

SizeSymbol symbolFrom(ArrayRef<uint64_t> seed) { return llvm::stable_hash_combine(seed) | 1; }

SymbolicSize derivedFrom(SymbolicSize size) {
  return {.symbol = size.isFixed() ? kFixedSize : SymbolicSize::kNewSymbol};
}

SymbolicSize productOf(ArrayRef<SymbolicSize> sizes) {
  SymbolicSize product{1};
  for (SymbolicSize size : sizes) {
    if (llvm::MulOverflow(product.stored, size.stored, product.stored))
      return {.symbol = SymbolicSize::kNewSymbol};
    product.symbol *= size.symbol;
  }
  return product;
}

SymbolicSize quotientOf(SymbolicSize size, int64_t divisor) {
  if (divisor <= 0 || size.stored < 0 || size.stored % divisor != 0)
    return derivedFrom(size);
  return {size.stored / divisor, size.symbol};
}

static SymbolicSize broadcast(SymbolicSize a, SymbolicSize b) {
  if (a == b || b == SymbolicSize{1})
    return a;
  if (a == SymbolicSize{1})
    return b;
  if (a.isFixed() || b.isFixed())
    return a.isFixed() ? a : b;
  // Either size may be 1 at run time, so derive a new symbol from the unordered pair.
  auto hashOf = [](SymbolicSize s) {
    return symbolFrom({static_cast<uint64_t>(s.stored), s.symbol});
  };
  return {std::max(a.stored, b.stored), symbolFrom(hashOf(a) + hashOf(b))};
}

SymbolicShape broadcast(ArrayRef<SymbolicShape> shapes) {
  SymbolicShape result;
  for (const SymbolicShape &shape : shapes) {
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), {1});
    for (auto [size, other] : llvm::zip(llvm::reverse(result), llvm::reverse(shape)))
      size = broadcast(size, other);
  }
  return result;
}

} // namespace tac::tfl
