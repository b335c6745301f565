// Symbolic shape inference. Each dimension of each input gets a symbol, and the rules in
// SizeRules.cpp propagate the symbols forwards. Where a kernel requires two sizes to be equal,
// their symbols are merged by union-find, which also constrains earlier tensors. A second pass
// propagates the merged symbols.
#include "dialect/Resizing.h"

#include "dialect/Constants.h"
#include "dialect/SizeRules.h"
#include "dialect/TensorFacts.h"

#include "mlir/IR/TypeUtilities.h"

#include <unordered_map>

using namespace mlir;

namespace tac::tfl {

namespace {

/// The union-find of symbols, shared by all scopes of one analysis.
class Symbols {
public:
  SizeSymbol create() { return symbolFrom(count++); }

  SizeSymbol find(SizeSymbol symbol) {
    SizeSymbol root = symbol;
    for (auto next = merged.find(root); next != merged.end(); next = merged.find(root))
      root = next->second;
    while (symbol != root)
      symbol = std::exchange(merged[symbol], root);
    return root;
  }

  void merge(SizeSymbol a, SizeSymbol b) {
    a = find(a);
    b = find(b);
    if (a != b)
      merged[std::max(a, b)] = std::min(a, b);
  }

  /// Functions whose static types can be trusted, because their inputs are never resized.
  llvm::DenseSet<Operation *> fixedFunctions;

private:
  /// `kFixedSize` is the least symbol, and so is the root of its class.
  std::unordered_map<SizeSymbol, SizeSymbol> merged;
  uint64_t count = 0;
};

struct TensorSizes {
  SizeSymbols symbols;
  bool canChangeRank = false;
};

bool isStatic(Value tensor) {
  auto type = dyn_cast<TensorType>(tensor.getType());
  return !type || type.hasStaticShape();
}

/// Whether an op without a rule might size its results by the values of this operand.
bool maySizeResults(Operation *op, Value operand) {
  return !isConstant(operand) &&
         (op->hasTrait<trait::SizedByValues>() ||
          !(isQuantized(operand) || isa<FloatType>(getElementTypeOrSelf(operand))));
}

} // namespace

struct Resizing::Scope {
  Scope(std::shared_ptr<Symbols> symbols, std::shared_ptr<Scope> parent)
      : symbols(std::move(symbols)), parent(std::move(parent)) {}

  std::shared_ptr<Symbols> symbols;
  std::shared_ptr<Scope> parent;
  llvm::DenseMap<Value, TensorSizes> tensors;

  TensorSizes uniform(Value tensor, bool isFixed) const {
    TensorSizes sizes;
    for (size_t axis = storedShape(tensor).size(); axis > 0; --axis)
      sizes.symbols.push_back(isFixed ? kFixedSize : symbols->create());
    return sizes;
  }

  TensorSizes sizesOf(Value tensor) const {
    if (isConstant(tensor))
      return uniform(tensor, /*isFixed=*/true);
    for (const Scope *own = this; own; own = own->parent.get())
      if (auto known = own->tensors.find(tensor); known != own->tensors.end()) {
        TensorSizes sizes = known->second;
        for (SizeSymbol &symbol : sizes.symbols)
          symbol = symbols->find(symbol);
        return sizes;
      }
    Region *region = tensor.getParentRegion();
    auto function = region ? region->getParentOfType<func::FuncOp>() : nullptr;
    return uniform(tensor, isVariable(tensor) || symbols->fixedFunctions.contains(function));
  }

  /// The symbols of a result for which a rule gives `shape`.
  TensorSizes fit(Value result, const SymbolicShape &shape) const {
    TensorSizes sizes;
    for (auto [stored, size] : llvm::zip_equal(storedShape(result), shape)) {
      // The file may store any value for a dynamic dimension, so a symbol carries over only if the
      // stored sizes agree.
      bool holds =
          size.stored == stored || (size.stored == SymbolicSize::kNotComputed && size.isFixed());
      bool isNew = !holds || size.symbol == SymbolicSize::kNewSymbol;
      sizes.symbols.push_back(isNew ? symbols->create() : size.symbol);
    }
    return sizes;
  }

  /// Infers the symbols of the op's results. With `learns`, it also merges the sizes that the op
  /// requires to be equal, which is sound only for the model's own ops, as they are known to run.
  void visit(Operator op, bool learns) {
    SmallVector<SymbolicShape, 4> operands;
    bool canChangeRank = false;
    bool areOperandsFixed = true;
    for (Value operand : op->getOperands()) {
      TensorSizes sizes = sizesOf(operand);
      SymbolicShape &shape = operands.emplace_back();
      for (auto [stored, symbol] : llvm::zip(storedShape(operand), sizes.symbols)) {
        shape.push_back({stored, symbol});
        areOperandsFixed &= symbol == kFixedSize;
      }
      canChangeRank |= sizes.canChangeRank;
      if (sizes.canChangeRank && hasOwnRank(op))
        shape = {{1, symbols->create()}};
    }
    canChangeRank &= !hasOwnRank(op);
    SizeRelations relations = canChangeRank ? SizeRelations() : sizeRelationsOf(op, operands);
    canChangeRank |= relations.canChangeRank;
    for (auto [a, b] : relations.equalities)
      if (learns && a.stored == b.stored && a.symbol != SymbolicSize::kNewSymbol)
        symbols->merge(a.symbol, b.symbol);

    bool hasRule = !canChangeRank && relations.results.size() == op->getNumResults();
    bool isFixed = !hasRule && !canChangeRank && areOperandsFixed &&
                   llvm::none_of(op->getOperands(), [&](Value v) { return maySizeResults(op, v); });
    for (auto [position, result] : llvm::enumerate(op->getResults())) {
      if (isConstant(result))
        continue;
      bool fits = hasRule && relations.results[position].size() == storedShape(result).size();
      TensorSizes sizes = fits ? fit(result, relations.results[position])
                               : uniform(result, isFixed && isStatic(result));
      // A rank that the file leaves out or misstates is treated as one that can change.
      sizes.canChangeRank = canChangeRank || (hasRule ? !fits : !isFixed && !rankOf(result));
      TensorSizes &known = tensors[result];
      if (learns)
        for (auto [earlier, later] : llvm::zip(known.symbols, sizes.symbols))
          symbols->merge(earlier, later);
      known = std::move(sizes);
    }
  }

  void visitArguments(func::FuncOp function, const Subgraphs &subgraphs, Sizes resizable) {
    bool isEntry = subgraphs.isEntry(function);
    ArrayRef<Operation *> callers = subgraphs.callersOf(function);
    for (BlockArgument argument : function.getArguments()) {
      unsigned position = argument.getArgNumber();
      bool isFixed = isEntry ? function.getArgAttr(position, kFixedShape) && callers.empty()
                             : !callers.empty();
      TensorSizes sizes = uniform(argument, isFixed && isStatic(argument));
      sizes.canChangeRank = !rankOf(argument);
      if (isEntry && resizable == Sizes::Batch && !sizes.symbols.empty())
        llvm::fill(llvm::drop_begin(sizes.symbols), kFixedSize);
      // Only a composite is known to pass its operands on as they are.
      for (Operation *caller : callers) {
        auto op = dyn_cast<Operator>(caller);
        bool passes = op && op.getBuiltinName() == "stablehlo_composite" &&
                      position < op->getNumOperands() &&
                      storedShape(op->getOperand(position)) == storedShape(argument);
        TensorSizes passed = passes ? sizesOf(op->getOperand(position)) : uniform(argument, false);
        for (auto [own, given] : llvm::zip(sizes.symbols, passed.symbols))
          own = given == kFixedSize ? own : symbols->create();
        sizes.canChangeRank |= passed.canChangeRank;
      }
      tensors[argument] = std::move(sizes);
    }
  }

  bool hasFixedInputs(func::FuncOp function, const Subgraphs &subgraphs) const {
    ArrayRef<Operation *> callers = subgraphs.callersOf(function);
    if (!llvm::all_of(callers, [&](Operation *caller) {
          return symbols->fixedFunctions.contains(caller->getParentOfType<func::FuncOp>());
        }))
      return false;
    if (!subgraphs.isEntry(function))
      return !callers.empty();
    auto isMarked = [&](BlockArgument argument) {
      return static_cast<bool>(function.getArgAttr(argument.getArgNumber(), kFixedShape));
    };
    return llvm::any_of(function.getArguments(), isMarked) &&
           llvm::all_of(function.getArguments(), [&](BlockArgument argument) {
             return isMarked(argument) || storedShape(argument).empty();
           });
  }
};

Resizing::Resizing(const Subgraphs &subgraphs, Sizes resizable)
    : scope(std::make_shared<Scope>(std::make_shared<Symbols>(), nullptr)) {
  for (func::FuncOp function : subgraphs.callersFirst()) {
    if (scope->hasFixedInputs(function, subgraphs)) {
      scope->symbols->fixedFunctions.insert(function);
      continue;
    }
    scope->visitArguments(function, subgraphs, resizable);
    constexpr int kSweeps = 2;
    for (int sweep = 0; sweep < kSweeps; ++sweep)
      for (Operator op : function.getOps<Operator>())
        scope->visit(op, /*learns=*/true);
  }
}

SizeSymbols Resizing::symbolsOf(Value tensor) const {
  return scope ? scope->sizesOf(tensor).symbols
               : SizeSymbols(storedShape(tensor).size(), kFixedSize);
}

bool Resizing::canChange(Value tensor) const {
  return (!isStatic(tensor) && !isConstant(tensor)) || canChangeRank(tensor) ||
         llvm::any_of(symbolsOf(tensor), [](SizeSymbol symbol) { return symbol != kFixedSize; });
}

bool Resizing::canChange(Value tensor, size_t axis) const {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return !type || type.isDynamicDim(axis) || symbolsOf(tensor)[axis] != kFixedSize;
}

bool Resizing::canChangeRank(Value tensor) const {
  return scope && scope->sizesOf(tensor).canChangeRank;
}

bool Resizing::canChangeAround(Operation *op) const {
  auto changes = [&](Value tensor) { return canChange(tensor); };
  return llvm::any_of(op->getOperands(), changes) || llvm::any_of(op->getResults(), changes);
}

Resizing Resizing::nested() const {
  Resizing view;
  if (scope)
    view.scope = std::make_shared<Scope>(scope->symbols, scope);
  return view;
}

void Resizing::set(Value tensor, SizeSymbols symbols) {
  if (scope && !isConstant(tensor))
    scope->tensors[tensor] = {std::move(symbols)};
}

void Resizing::infer(Operator op) {
  if (scope)
    scope->visit(op, /*learns=*/false);
}

void Resizing::forget(Value tensor) {
  if (scope)
    scope->tensors.erase(tensor);
}

} // namespace tac::tfl
