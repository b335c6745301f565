// Finds float tensors that must stay exact, with two data-flow passes. A forward pass propagates
// whole numbers from where they arise. A backward pass then keeps the tensors that lead to a use
// which needs exact values. An image that is cast to float and then convolved has no such use, and
// so is quantized as usual. A variable holds whole numbers unless some write is shown to break
// that, and one that is computed from its own last value is a counter, which is such a use itself.
#include "transforms/quantize/WholeNumbers.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Copies.h"
#include "transforms/quantize/Scales.h"
#include "transforms/quantize/Variables.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

namespace {

/// Which of a tensor's values are whole numbers. `Fractions` are computed from whole numbers and
/// constants alone, as in `id / 64`, and matter only where they are made whole again.
enum class Share : uint8_t { None, Fractions, Some, All };

bool isPlainInteger(Value tensor) { return getElementTypeOrSelf(tensor).isInteger(); }

bool compares(tfl::Operator op) {
  return op.getQuantizationSpec().rule == tfl::ScaleRule::Reads &&
         getElementTypeOrSelf(op->getResult(0)).isInteger(1);
}

bool castsToIntegers(tfl::Operator op) {
  return op->hasTrait<tfl::trait::Converts>() && op->getNumOperands() == 1 &&
         isFloat32(op->getOperand(0)) && isPlainInteger(op->getResult(0));
}

bool needsWholeNumbers(Operation *user) {
  auto op = dyn_cast<tfl::Operator>(user);
  return op && (castsToIntegers(op) || compares(op));
}

/// Whether the calibrated range looks like that of ids: whole-number bounds more than 1 apart.
bool hasWholeBounds(Value tensor) {
  std::optional<quantization::Range> range = recordedRange(tensor);
  return range && range->width() > 1 && std::fmod(range->min, 1) == 0 &&
         std::fmod(range->max, 1) == 0;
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
  /// With `trustsInputs`, the model's inputs and lookup tables are assumed to hold whole numbers.
  /// The variables in `whole` are assumed to in any case.
  Tracer(ModuleOp module, const Copies &copies, quantization::WeightStore &store,
         ArrayRef<const Variable *> whole, bool trustsInputs)
      : copies(copies), store(store), trustsInputs(trustsInputs) {
    for (const Variable *variable : whole)
      for (Operation *read : variable->reads)
        shares[accessedValue(read)] = Share::All;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      for (Value input : function.getArguments())
        if (trustsInputs && isFloat32(input) && !copies.contains(input))
          shares[input] =
              llvm::all_of(input.getUsers(), needsWholeNumbers) ? Share::All : Share::Some;
    // Iterate to a fixed point. Shares only grow, and only `copies` can carry one to an earlier op.
    bool isChanged = true;
    while (std::exchange(isChanged, false)) {
      module.walk([&](tfl::Operator op) { passOn(op); });
      for (const auto &[copy, sources] : copies)
        if (llvm::any_of(sources, [&](Value source) { return shares.contains(source); }))
          isChanged |= shares.try_emplace(copy, Share::Some).second;
    }
  }

  bool isAllWhole(Value tensor) { return shareOf(tensor) == Share::All; }

  /// Adds to `exact` each of `uses` whose share is at least `least`, and the tensors that carry
  /// whole numbers to it.
  void traceBack(ArrayRef<Value> uses, Share least, DenseMap<Value, bool> &exact) {
    llvm::SetVector<Value> reached;
    auto reach = [&](Value tensor) {
      if (shares.contains(tensor))
        reached.insert(tensor);
    };
    for (Value use : uses)
      if (shares.lookup(use) >= least)
        reach(use);
    // NOLINTNEXTLINE(modernize-loop-convert): the loop adds to the list.
    for (size_t next = 0; next < reached.size(); ++next) {
      Value tensor = reached[next];
      exact.try_emplace(tensor, shares.lookup(tensor) == Share::All);
      llvm::for_each(copies.lookup(tensor), reach);
      auto op = tensor.getDefiningOp<tfl::Operator>();
      if (!op)
        continue;
      for (Value operand : dataOperands(op))
        if (isFloat32(operand) && store.floats(operand))
          exact.try_emplace(operand, isWholeConstant(operand));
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
    if (isPlainInteger(operand) || isWholeConstant(operand))
      return Share::All;
    return tfl::isConstant(operand) ? Share::Fractions : shares.lookup(operand);
  }

  Share shareOfResults(tfl::Operator op) {
    tfl::WholeNumbers kind = op.getQuantizationSpec().wholeNumbers;
    if (kind == tfl::WholeNumbers::Makes)
      return Share::All;
    bool moves = movesElements(op);
    if (!moves && kind == tfl::WholeNumbers::Loses)
      return Share::None;
    SmallVector<Value, 2> data = dataOperands(op);
    // A constant is a source of whole numbers only as a lookup table, and not as padding.
    if (llvm::none_of(data, [&](Value operand) {
          return shares.contains(operand) || isPlainInteger(operand) ||
                 (op->hasTrait<tfl::trait::ReadsSelection>() &&
                  (trustsInputs ? tfl::isConstant(operand) : isWholeConstant(operand)));
        }))
      return Share::None;
    auto own = llvm::map_to_vector(data, [&](Value operand) { return shareOf(operand); });
    Share least = *llvm::min_element(own);
    if (moves)
      return std::max(least, std::min(*llvm::max_element(own), Share::Some));
    return kind == tfl::WholeNumbers::Divides ? std::min(least, Share::Fractions) : least;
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
  bool trustsInputs;
  /// Has an entry for each tensor whose share is not `None`.
  DenseMap<Value, Share> shares;
};

/// Returns the float variables to which only whole numbers are written.
SmallVector<const Variable *> wholeVariables(ModuleOp module, const Variables &variables,
                                             const Copies &copies,
                                             quantization::WeightStore &store) {
  SmallVector<const Variable *> whole;
  for (const Variable &variable : variables.all())
    if (!variable.writes.empty() && llvm::all_of(variable.writtenValues(), isFloat32))
      whole.push_back(&variable);
  for (size_t before = 0; !whole.empty() && std::exchange(before, whole.size()) != whole.size();) {
    Tracer tracer(module, copies, store, whole, /*trustsInputs=*/false);
    llvm::erase_if(whole, [&](const Variable *variable) {
      return !llvm::all_of(variable->writtenValues(),
                           [&](Value written) { return tracer.isAllWhole(written); });
    });
  }
  return whole;
}

} // namespace

WholeNumbers::WholeNumbers(ModuleOp module, quantization::WeightStore &store) {
  Copies copies = copiesIn(module);
  DenseSet<Value> copied;
  for (const auto &[copy, sources] : copies)
    copied.insert_range(sources);
  SmallVector<Value> returned;
  SmallVector<Value> compared;
  SmallVector<Value> cast;
  module.walk([&](Operation *operation) {
    auto op = dyn_cast<tfl::Operator>(operation);
    if (op && castsToIntegers(op))
      cast.push_back(op->getOperand(0));
    else if (op && compares(op))
      llvm::append_range(compared, op->getOperands());
    else if (isa<func::ReturnOp>(operation))
      llvm::copy_if(operation->getOperands(), std::back_inserter(returned),
                    [&](Value result) { return !copied.contains(result); });
  });
  // Ids that arrive as floats can be recognized only by a cast to integers, or by their range.
  SmallVector<Value> suspects = llvm::filter_to_vector(compared, hasWholeBounds);
  llvm::append_range(suspects, cast);
  Variables variables(module);
  SmallVector<const Variable *> whole = wholeVariables(module, variables, copies, store);
  Tracer tracer(module, copies, store, whole, /*trustsInputs=*/false);
  for (const Variable *variable : whole)
    tracer.traceBack(variables.feedbackOf(*variable).getArrayRef(), Share::All, exact);
  tracer.traceBack(returned, Share::Some, exact);
  tracer.traceBack(compared, Share::Fractions, exact);
  tracer.traceBack(cast, Share::Fractions, exact);
  if (!suspects.empty())
    Tracer(module, copies, store, whole, /*trustsInputs=*/true)
        .traceBack(suspects, Share::Fractions, exact);
}

bool WholeNumbers::mustStayFloat(tfl::Operator op) const {
  auto isExact = [&](Value tensor) { return mustBeExact(tensor) && !tfl::isConstant(tensor); };
  return llvm::any_of(op->getResults(), isExact) ||
         (compares(op) && llvm::any_of(op->getOperands(), isExact));
}

} // namespace tac::quantize
