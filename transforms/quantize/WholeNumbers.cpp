// Whole numbers are followed forwards from where they arise. Of the tensors that they reach, those
// that lead to an exact use are then found backwards. An image that is cast to float and then
// convolved has no such use, and so is quantized as usual.
#include "transforms/quantize/WholeNumbers.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Copies.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

namespace {

enum class Share : uint8_t { None, Some, All };

bool isPlainInteger(Value tensor) { return getElementTypeOrSelf(tensor).isInteger(); }

bool compares(tfl::Operator op) {
  return op.getQuantizationSpec().rule == tfl::ScaleRule::Reads &&
         getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

bool castsToIntegers(tfl::Operator op) {
  return op->hasTrait<tfl::trait::Converts>() && op->getNumOperands() == 1 &&
         isFloat32(op->getOperand(0)) && isPlainInteger(op->getResult(0));
}

SmallVector<Value, 2> dataOperands(tfl::Operator op) {
  SmallVector<Value, 2> data;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (!tensor.isResult && (tensor.role == tfl::Role::Data || tensor.role == tfl::Role::Weights))
      data.push_back(tensor.value);
  });
  return data;
}

bool movesElements(tfl::Operator op) {
  return op.getQuantizationSpec().rule == tfl::ScaleRule::Moves ||
         op->hasTrait<tfl::trait::ReadsSelection>();
}

class Tracer {
public:
  /// With `trustsInputs`, the model's inputs are taken to be whole numbers.
  Tracer(ModuleOp module, const Copies &copies, quantization::WeightStore &store, bool trustsInputs)
      : copies(copies), store(store) {
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      for (Value input : function.getArguments())
        if (trustsInputs && isFloat32(input) && !copies.contains(input))
          shares[input] = Share::Some;
    // Shares only grow, and only a copy can carry one to an earlier op.
    bool isChanged = true;
    while (std::exchange(isChanged, false)) {
      module.walk([&](tfl::Operator op) { passOn(op); });
      for (const auto &[copy, sources] : copies)
        if (llvm::any_of(sources, [&](Value source) { return shares.contains(source); }))
          isChanged |= shares.try_emplace(copy, Share::Some).second;
    }
  }

  /// Adds those of the uses that hold whole numbers, and the tensors that bring them there.
  void traceBack(ArrayRef<Value> uses, DenseMap<Value, bool> &exact) {
    llvm::SetVector<Value> reached;
    auto reach = [&](Value tensor) {
      if (shares.contains(tensor))
        reached.insert(tensor);
    };
    llvm::for_each(uses, reach);
    for (size_t next = 0; next < reached.size(); ++next) {
      Value tensor = reached[next];
      exact.try_emplace(tensor, shares.lookup(tensor) == Share::All);
      llvm::for_each(copies.lookup(tensor), reach);
      auto op = tensor.getDefiningOp<tfl::Operator>();
      if (!op || op.getQuantizationSpec().wholeNumbers == tfl::WholeNumbers::Makes)
        continue;
      for (Value operand : dataOperands(op))
        if (isWholeConstant(operand))
          exact.try_emplace(operand, true);
        else
          reach(operand);
    }
  }

private:
  bool isWholeConstant(Value tensor) {
    const quantization::FloatConstant *values = isFloat32(tensor) ? store.floats(tensor) : nullptr;
    return values && llvm::all_of(llvm::seq(values->count), [&](size_t index) {
             return std::fmod(values->at(index), 1.0F) == 0;
           });
  }

  Share shareOf(Value operand) {
    return isPlainInteger(operand) || isWholeConstant(operand) ? Share::All
                                                               : shares.lookup(operand);
  }

  Share shareOfResults(tfl::Operator op) {
    tfl::WholeNumbers kind = op.getQuantizationSpec().wholeNumbers;
    if (kind == tfl::WholeNumbers::Makes)
      return Share::All;
    bool moves = movesElements(op);
    if (!moves && kind == tfl::WholeNumbers::Loses)
      return Share::None;
    SmallVector<Value, 2> data = dataOperands(op);
    // A constant starts whole numbers only as a table of them. Zeros that pad a tensor do not.
    if (llvm::none_of(data, [&](Value operand) {
          return shares.contains(operand) || isPlainInteger(operand) ||
                 (op->hasTrait<tfl::trait::ReadsSelection>() && isWholeConstant(operand));
        }))
      return Share::None;
    Share least = Share::All;
    for (Value operand : data)
      least = std::min(least, shareOf(operand));
    return moves ? std::max(least, Share::Some) : least;
  }

  void passOn(tfl::Operator op) {
    if (llvm::none_of(op->getResults(), isFloat32) || tfl::expandsConstant(op))
      return;
    if (Share share = shareOfResults(op); share != Share::None)
      for (Value result : llvm::make_filter_range(op->getResults(), isFloat32))
        shares[result] = share;
  }

  const Copies &copies;
  quantization::WeightStore &store;
  /// Of the tensors that hold any.
  DenseMap<Value, Share> shares;
};

} // namespace

WholeNumbers::WholeNumbers(ModuleOp module, quantization::WeightStore &store) {
  Copies copies = copiesIn(module);
  DenseSet<Value> copied;
  for (const auto &[copy, sources] : copies)
    copied.insert_range(sources);
  SmallVector<Value> uses;
  SmallVector<Value> cast;
  module.walk([&](Operation *operation) {
    auto op = dyn_cast<tfl::Operator>(operation);
    if (op && castsToIntegers(op))
      cast.push_back(op->getOperand(0));
    else if (op && compares(op))
      llvm::append_range(uses, op->getOperands());
    else if (isa<func::ReturnOp>(operation))
      llvm::copy_if(operation->getOperands(), std::back_inserter(uses),
                    [&](Value result) { return !copied.contains(result); });
  });
  llvm::append_range(uses, cast);
  Tracer(module, copies, store, /*trustsInputs=*/false).traceBack(uses, exact);
  // Ids that arrive as floats show what they are only by being cast.
  if (!cast.empty())
    Tracer(module, copies, store, /*trustsInputs=*/true).traceBack(cast, exact);
}

bool WholeNumbers::mustStayFloat(tfl::Operator op) const {
  auto isExact = [&](Value tensor) { return mustBeExact(tensor) && !tfl::isConstant(tensor); };
  return llvm::any_of(op->getResults(), isExact) ||
         (compares(op) && llvm::any_of(op->getOperands(), isExact));
}

} // namespace tac::quantize
