#include "transforms/placement/TensorForms.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "transforms/placement/FormatAlternatives.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac {

using solver::Cost;

static bool isConvertible(Value tensor) {
  return quantize::isFloat32(tensor) || quantization::parametersOf(tensor.getType());
}

/// Whether the op only changes how a tensor is stored, between floats and integers or between
/// signs.
static bool isPlainConversion(tfl::Operator op) {
  if (!isa<tfl::QuantizeOp, tfl::DequantizeOp>(*op) || tfl::isConstant(op->getOperand(0)) ||
      !isMemoryEffectFree(op) || tfl::controlId(op) || !tfl::controlPredecessors(op).empty())
    return false;
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  return !result.use_empty() && isConvertible(input) && isConvertible(result) &&
         input.getType() != result.getType() &&
         (quantize::isFloat32(input) || quantize::isFloat32(result) ||
          quantize::isSameGrid(input.getType(), result.getType()));
}

/// Whether one op reads two forms of the tensor, or a conversion alone links an input to an output.
/// The solver gives each node one form of a tensor.
static bool hasClash(Value tensor, const DenseSet<Operation *> &absorbed) {
  llvm::SmallDenseMap<Operation *, Value> formRead;
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    formRead[argument.getOwner()->getTerminator()] = tensor;
  for (SmallVector<Value> pending = {tensor}; !pending.empty();)
    for (Value form = pending.pop_back_val(); Operation *user : form.getUsers())
      if (absorbed.contains(user))
        pending.push_back(user->getResult(0));
      else if (formRead.try_emplace(user, form).first->second != form)
        return true;
  return false;
}

DenseSet<Operation *> absorbableConversions(const tfl::Subgraphs &subgraphs,
                                            const Legalizer &legalizer, const System &system) {
  DenseSet<Operation *> absorbed;
  for (auto [index, subgraph] : llvm::enumerate(subgraphs.inFileOrder())) {
    func::FuncOp function = subgraph;
    SmallVector<tfl::Operator> own;
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      if (isPlainConversion(op) && !legalizer.whyNot(op, system.host) &&
          !legalizer.hasRunTimeSizes(op) &&
          llvm::none_of(system.constraints, [&](const Constraint &constraint) {
            return constraint.matchesKind(op) &&
                   constraint.matchesPlace(op, tfl::subgraphName(function), index);
          }))
        own.push_back(op);
    absorbed.insert_range(own);
    for (tfl::Operator op : own)
      if (Value input = op->getOperand(0);
          !absorbed.contains(input.getDefiningOp()) && hasClash(input, absorbed))
        for (Operation *user : input.getUsers())
          absorbed.erase(user);
  }
  return absorbed;
}

TensorForms::TensorForms(ModelProblem &model, const Legalizer &legalizer, const System &system)
    : model(model), legalizer(legalizer), system(system),
      maxForms(model.formats->mixesWidths() ? 5 : 3) {
  constexpr double kSlackUs = 1e5;
  model.problem.forms = maxForms;
  impossible = toTicks(kSlackUs);
  for (const solver::Node &node : model.problem.nodes)
    impossible = solver::add(impossible, solver::multiply(node.choices.front().cost, 2));
  for (Operation *conversion : model.absorbed)
    if (auto microseconds = llvm::expectedToOptional(
            system.devices[system.host].costs.microseconds(cast<tfl::Operator>(conversion))))
      impossible = solver::add(impossible, toTicks(2 * *microseconds));
}

TensorForms::Costs TensorForms::stepCosts(Value value, Type from, Type to) {
  auto kindOf = [](Type element) {
    return static_cast<int>(tfl::elementOf(element).value_or(tfl::Element::F32));
  };
  auto type = cast<TensorType>(value.getType());
  auto [entry, isNew] = knownSteps.try_emplace({type.clone(Float32Type::get(type.getContext())),
                                                static_cast<int64_t>(tfl::elementCount(value)),
                                                kindOf(from), kindOf(to)});
  if (!isNew)
    return entry->second;
  Block scratch;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointToEnd(&scratch);
  Value input =
      UnrealizedConversionCastOp::create(builder, value.getLoc(), type.clone(from), ValueRange())
          .getResult(0);
  tfl::TensorFacts facts = tfl::factsOf(value);
  tfl::setFacts(input, {.shape = facts.shape, .observedShape = facts.observedShape});
  auto conversion = quantize::createConversion(builder, input, to).getDefiningOp<tfl::Operator>();
  for (auto [index, device] : llvm::enumerate(system.devices)) {
    std::optional<Cost> &cost = entry->second.emplace_back();
    if (!legalizer.whyNot(conversion, static_cast<int>(index)) &&
        !legalizer.isRuledOut(conversion, static_cast<int>(index)))
      if (auto microseconds = llvm::expectedToOptional(device.costs.microseconds(conversion)))
        cost = toTicks(*microseconds);
  }
  return entry->second;
}

TensorForms::Costs TensorForms::conversionCosts(Value value, Form from, Form to) {
  SmallVector<Type, 4> path = {from.element};
  for (Type next : {to.through, to.element}) {
    if (!next || next == path.back())
      continue;
    if (!next.isF32() && !path.back().isF32() && !quantize::canRequantize(path.back(), next))
      path.push_back(Float32Type::get(next.getContext()));
    path.push_back(next);
  }
  Costs sums(system.devices.size(), Cost{0});
  for (auto [before, after] : llvm::zip(path, llvm::drop_begin(path)))
    for (Costs step = stepCosts(value, before, after);
         auto [sum, cost] : llvm::zip_equal(sums, step))
      sum = sum && cost ? std::optional(solver::add(*sum, *cost)) : std::nullopt;
  return sums;
}

/// The conversion runs at whichever end makes the move cheapest, or in a partition of its own on
/// the host.
Cost TensorForms::convertingMove(int from, int to, std::pair<double, double> bytes,
                                 const Costs &conversion, const Ends &ends) const {
  auto launch = [&](int device) { return model.problem.devices[device].launch; };
  Cost least = solver::kMaxCost;
  auto consider = [&](int via, Cost launches) {
    if (std::optional<Cost> cost = conversion[via])
      least = std::min(
          least, solver::add(solver::add(*cost, launches),
                             solver::add(toTicks(system.moveMicroseconds(from, via, bytes.first)),
                                         toTicks(system.moveMicroseconds(via, to, bytes.second)))));
  };
  if (ends.startsAtOp)
    consider(from, 0);
  if (to != ends.resultDevice)
    consider(to, 0);
  // Between two ops on one accelerator, the host's partition splits theirs.
  if (from != to || from == system.host)
    consider(system.host, launch(system.host));
  else if (system.devices[from].maxPartitions != 1)
    consider(system.host, solver::add(launch(system.host), launch(from)));
  return least == solver::kMaxCost ? impossible : least;
}

int TensorForms::moveTableFor(Value value, ArrayRef<Form> forms, const Ends &ends) {
  auto bytesOf = [&](Form form) {
    if (form == forms.front())
      return tfl::byteSize(value);
    return tfl::elementCount(value) *
           tfl::bitWidth(tfl::elementOf(form.element).value_or(tfl::Element::F32)) / CHAR_BIT;
  };
  int sites = model.problem.siteCount();
  std::vector<Cost> table(static_cast<size_t>(sites) * sites);
  for (auto [source, written] : llvm::enumerate(forms))
    for (auto [destination, read] : llvm::enumerate(forms)) {
      std::pair bytes(bytesOf(written), bytesOf(read));
      Costs conversion = source == destination ? Costs() : conversionCosts(value, written, read);
      for (int from = 0; from < system.deviceCount(); ++from)
        for (int to = 0; to < system.deviceCount(); ++to) {
          size_t row = (static_cast<size_t>(from) * maxForms) + source;
          size_t column = (static_cast<size_t>(to) * maxForms) + destination;
          table[(row * sites) + column] =
              source == destination ? toTicks(system.moveMicroseconds(from, to, bytes.first))
                                    : convertingMove(from, to, bytes, conversion, ends);
        }
    }
  auto [entry, isNew] = moveTables.try_emplace(std::move(table), model.problem.moveTables.size());
  if (isNew)
    model.problem.moveTables.push_back(entry->first);
  return entry->second;
}

void TensorForms::describe(solver::Tensor &tensor, Value value, ArrayRef<int> resultNodes) {
  SmallVector<Form> forms = {{getElementTypeOrSelf(value)}};
  auto note = [&](int node, Format format, Form form) {
    if (!llvm::is_contained(forms, form) && std::ssize(forms) < maxForms)
      forms.push_back(form);
    int index = std::min<int>(llvm::find(forms, form) - forms.begin(), maxForms - 1);
    if (index != 0)
      tensor.forms.push_back({node, format, index});
  };
  auto noteFormats = [&](int node, Form written,
                         function_ref<Type(const quantize::OpFormat &)> elementIn) {
    note(node, kAsWritten, written);
    for (Format format : model.formats->all())
      if (const FormatAlternative *own = model.formats->find(model.ops[node], format)) {
        Type element = elementIn(own->format);
        note(node, format, element && element != written.element ? Form{element} : written);
      }
  };

  Ends ends{.startsAtOp = isa<OpResult>(value)};
  if (auto result = dyn_cast<OpResult>(value))
    noteFormats(tensor.producer, forms.front(),
                [&](const auto &format) { return format.results[result.getResultNumber()]; });
  // Each value that holds the tensor, with its form and the type to which floats were last rounded.
  SmallVector<std::tuple<Value, Form, Type>, 2> pending = {{value, forms.front(), Type()}};
  while (!pending.empty()) {
    auto [held, form, rounding] = pending.pop_back_val();
    for (OpOperand &use : held.getUses()) {
      Operation *user = use.getOwner();
      if (model.absorbed.contains(user)) {
        Type element = getElementTypeOrSelf(user->getResult(0));
        pending.emplace_back(user->getResult(0), Form{element, element.isF32() ? rounding : Type()},
                             form.element.isF32() ? element : rounding);
      } else if (auto node = model.nodes.find(user); node != model.nodes.end()) {
        tensor.consumers.push_back(node->second);
        noteFormats(node->second, form, [&](const auto &format) {
          return format.operands[use.getOperandNumber()].element;
        });
      } else {
        int end = tensor.consumers.emplace_back(resultNodes[use.getOperandNumber()]);
        note(end, kAsWritten, form);
        ends.resultDevice =
            model.ops[end] ? system.host : model.problem.nodes[end].choices.front().device;
      }
    }
  }
  llvm::sort(tensor.forms);
  tensor.moves = moveTableFor(value, forms, ends);
}

} // namespace tac
