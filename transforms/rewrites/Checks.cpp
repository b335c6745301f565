#include "transforms/rewrites/Checks.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/SizeRules.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <map>
#include <numeric>

using namespace mlir;

namespace tac {

namespace {

/// A tensor's original type and facts, saved so that it can be resized and restored.
struct SavedTensor {
  Value value;
  RankedTensorType type;
  tfl::TensorFacts facts;
  SmallVector<int64_t, 6> stored;
  tfl::SizeSymbols symbols;

  /// Multiplies each size that has the symbol by `to / from`.
  void resize(tfl::SizeSymbol symbol, int64_t from, int64_t to) {
    SmallVector<int64_t> stated(type.getShape());
    SmallVector<int32_t> sizes;
    for (auto [size, own, inType] : llvm::zip_equal(stored, symbols, stated)) {
      sizes.push_back(static_cast<int32_t>(own == symbol ? size / from * to : size));
      inType = ShapedType::isDynamic(inType) ? inType : sizes.back();
    }
    value.setType(type.clone(stated));
    if (!needsStoredShape())
      return;
    tfl::TensorFacts resized = facts;
    resized.shape = DenseI32ArrayAttr::get(type.getContext(), sizes);
    tfl::setFacts(value, resized);
  }

  void restore() {
    value.setType(type);
    if (needsStoredShape())
      tfl::setFacts(value, facts);
  }

  bool needsStoredShape() const { return facts.shape || !type.hasStaticShape(); }
};

} // namespace

bool holdsAtOtherSizes(ArrayRef<tfl::Operator> ops, const tfl::Resizing &resizing,
                       function_ref<bool()> test) {
  llvm::SetVector<Value> values;
  for (tfl::Operator op : ops)
    tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) { values.insert(tensor.value); });
  SmallVector<SavedTensor, 0> tensors;
  // For each symbol, the greatest common divisor of its sizes.
  std::map<tfl::SizeSymbol, int64_t> units;
  double mostElements = 1;
  for (Value value : values) {
    if (!resizing.canChange(value))
      continue;
    const SavedTensor &tensor = tensors.emplace_back(
        SavedTensor{value, cast<RankedTensorType>(value.getType()), tfl::factsOf(value),
                    tfl::storedShape(value), resizing.symbolsOf(value)});
    mostElements = std::max(mostElements, tfl::elementCount(value));
    for (auto [size, symbol] : llvm::zip_equal(tensor.stored, tensor.symbols))
      if (symbol != tfl::kFixedSize)
        units[symbol] = std::gcd(units[symbol], size);
  }

  llvm::scope_exit restore([&] { llvm::for_each(tensors, std::mem_fn(&SavedTensor::restore)); });
  // Limit the growth: a symbol may occur on two axes, and a tensor must stay under 2^31 elements.
  auto growth = static_cast<int64_t>(std::clamp(std::sqrt(INT32_MAX / mostElements), 1.0, 4096.0));
  for (auto [symbol, unit] : units)
    for (int64_t other : {int64_t{1}, unit + 1, unit * growth}) {
      if (other == unit)
        continue;
      for (SavedTensor &tensor : tensors)
        tensor.resize(symbol, unit, other);
      if (!test())
        return false;
    }
  return true;
}

static DictionaryAttr optionsOf(Operation &op) {
  NamedAttrList options;
  op.getName().populateInherentAttrs(&op, options);
  // Ignore `qtype`, which repeats the result type and so includes the shape.
  options.erase("qtype");
  return options.getDictionary(op.getContext());
}

bool areSameButForShapes(Block &a, Block &b) {
  llvm::DenseMap<Value, Value> twins;
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](Operation &own, Operation &other) {
    for (auto [result, twin] : llvm::zip(own.getResults(), other.getResults()))
      twins[result] = twin;
    auto isTwin = [&](Value operand, Value twin) {
      return twins.lookup_or(operand, operand) == twin;
    };
    return own.getName() == other.getName() && own.getNumResults() == other.getNumResults() &&
           optionsOf(own) == optionsOf(other) &&
           llvm::equal(own.getOperands(), other.getOperands(), isTwin);
  });
}

bool changesAlike(Value oldResult, Value replacement, const tfl::Resizing &resizing) {
  return !tfl::hasSizeRule(oldResult.getDefiningOp<tfl::Operator>()) ||
         llvm::equal(resizing.symbolsOf(oldResult), resizing.symbolsOf(replacement),
                     [](tfl::SizeSymbol a, tfl::SizeSymbol b) {
                       return (a == tfl::kFixedSize) == (b == tfl::kFixedSize);
                     });
}

bool fixesSizes(tfl::Operator added, tfl::Operator old, const tfl::Resizing &resizing) {
  auto changes = [&](Value tensor) {
    return llvm::any_of(resizing.symbolsOf(tensor),
                        [](tfl::SizeSymbol symbol) { return symbol != tfl::kFixedSize; });
  };
  if (added.getBuiltinName() == old.getBuiltinName() ||
      llvm::none_of(added->getOperands(), changes))
    return false;
  if (isa<tfl::TransposeConvOp, tfl::Conv3DTransposeOp>(*added))
    return tfl::isConstant(added->getOperand(0));
  // LiteRT does not resize the result of a `slice` or a `topk_v2` if its type is static.
  if (added->hasTrait<tfl::trait::SizedLateWhenDynamic>() && changes(added->getResult(0)))
    return cast<TensorType>(added->getResult(0).getType()).hasStaticShape();
  bool mayFix = isa<tfl::ReshapeOp>(*added) || (isa<tfl::SliceOp, tfl::BroadcastToOp>(*added) &&
                                                llvm::any_of(old->getResults(), changes));
  return mayFix && llvm::none_of(added->getResults(), changes);
}

std::string newKernelFault(tfl::Operator added, tfl::Operator old) {
  constexpr int64_t kHighestRank = 6;
  bool takesAnyRank = added->getName() == old->getName() || isa<tfl::ReshapeOp>(*added) ||
                      added->hasTrait<tfl::trait::Converts>();
  auto isTooHigh = [&](Value tensor) { return tfl::rankOf(tensor) > kHighestRank; };
  if (!takesAnyRank && (llvm::any_of(added->getOperands(), isTooHigh) ||
                        llvm::any_of(added->getResults(), isTooHigh)))
    return "not every kernel takes a rank above 6";
  std::string limit = tfl::exceededKernelLimit(added);
  return !limit.empty() && limit != tfl::exceededKernelLimit(old) ? limit : "";
}

bool fitsHalf(ElementsAttr values) {
  constexpr double kMinNormalHalf = 0x1p-14;
  if (!values.getElementType().isF32())
    return true;
  double largest = 0;
  for (double number :
       tfl::storedNumbers(values, tfl::Element::F32).value_or(std::vector<double>()))
    if (std::isfinite(number))
      largest = std::max(largest, std::abs(number));
  return largest == 0 || (largest >= kMinNormalHalf && largest <= tfl::kLargestHalf);
}

} // namespace tac
