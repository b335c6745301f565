#include "transforms/placement/FormatAlternatives.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "quantization/WeightStore.h"
#include "transforms/placement/RewriteEnumerator.h"
#include "transforms/quantize/Notes.h"
#include "transforms/quantize/SecondRounding.h"
#include "transforms/simplify/Calls.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;

namespace tac {

using quantize::OpFormat;
using quantize::Scheme;

FailureOr<std::shared_ptr<FormatAlternatives>>
FormatAlternatives::create(ModuleOp module, const quantize::Options &options) {
  if (failed(quantize::checkLists(module, options)) ||
      failed(quantize::checkRules(module, options)))
    return failure();
  Location nowhere = UnknownLoc::get(module.getContext());
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry)) {
    emitWarning(nowhere,
                "its offline memory plan has no room for other tensors, so no type changes");
    return std::shared_ptr<FormatAlternatives>();
  }
  quantize::Options own = options;
  if (!own.weights)
    own.weights = std::make_shared<quantization::WeightStore>(module.getContext());
  auto builder = std::make_shared<quantize::FormatBuilder>(module, own, *own.weights);
  if (builder->lacksRanges(options.scheme))
    emitWarning(nowhere, "no range is known, so no op can have quantized data; pass --calibration");
  return std::make_shared<FormatAlternatives>(std::move(builder), /*widensOnly=*/false);
}

FormatAlternatives::FormatAlternatives(std::shared_ptr<quantize::FormatBuilder> builder,
                                       bool widensOnly)
    : builder(std::move(builder)), widensOnly(widensOnly), module(this->builder->module),
      options(this->builder->options) {
  module.walk([&](tfl::Operator op) { hasSensitivities |= op->hasAttr(tfl::kSensitivity); });
}

const FormatAlternative *FormatAlternatives::find(Operation *op, Format format) const {
  auto found = alternatives.find({op, format});
  return found == alternatives.end() ? nullptr : found->second.get();
}

std::string FormatAlternatives::nameOf(Format format) const {
  return quantize::nameOf(formats[format]).str() + (format == perTensor ? " per tensor" : "");
}

/// Rules out the noisiest second roundings, until all the others together stay above the floor.
void FormatAlternatives::limitSecondRounding() {
  SmallVector<std::pair<double, Operation *>, 0> layers;
  module.walk([&](tfl::Operator op) {
    if (op.getQuantizationSpec().weightAxis < 0 ||
        llvm::none_of(
            op->getOperands(),
            [](Value operand) {
              return tfl::isConstant(operand) &&
                     tfl::isQuantized(tfl::constantSource(operand)->getResult(0));
            }))
      return;
    double noise = 0;
    for (bool isPerAxis : {options.isPerAxis, false})
      if (std::optional<OpFormat> own = builder->draft(op, {options.scheme, isPerAxis}))
        noise = std::max(noise, own->noise.weights);
    if (noise > 0)
      layers.emplace_back(noise, op);
  });
  std::multimap<double, Operation *> sorted(layers.begin(), layers.end());
  double budget = builder->floor.tolerated();
  for (auto [noise, op] : sorted) {
    budget -= noise;
    if (budget < 0)
      tooNoisy.insert(op);
  }
}

Value FormatAlternatives::operandOfCopy(OpBuilder &copier, Value operand,
                                        const quantize::ConvertedOperand &wanted, Format format) {
  if (wanted.values) {
    Value constant = quantize::createConstant(copier, wanted, operand);
    return wanted.isExpanded ? quantize::createConversion(copier, constant, copier.getF32Type())
                             : constant;
  }
  if (tfl::isConstant(operand))
    return Copier().copyConstant(copier, operand);
  // A device may take a variable only if it sees where the handle comes from.
  if (auto handle = operand.getDefiningOp<tfl::HandleOp>())
    return copier.clone(*handle)->getResult(0);
  if (wanted.element && operand.getDefiningOp<tfl::VariableOp>())
    return quantize::copyState(copier, operand, wanted.element);
  Type type = wanted.element ? cast<TensorType>(operand.getType()).clone(wanted.element)
                             : operand.getType();
  if (const FormatAlternative *producer = find(operand.getDefiningOp(), format))
    if (Value result = producer->copy->getResult(cast<OpResult>(operand).getResultNumber());
        result.getType() == type)
      return result;
  Value standIn =
      UnrealizedConversionCastOp::create(copier, operand.getLoc(), type, ValueRange()).getResult(0);
  tfl::setFacts(standIn, tfl::factsOf(operand));
  originals[standIn] = operand;
  return standIn;
}

solver::Cost FormatAlternatives::noisePriceOf(tfl::Operator op, const OpFormat &format) const {
  if (format.numberFormat.scheme == Scheme::Float)
    return 0;
  bool isMeasured = !hasSensitivities && builder->noise.isMeasured();
  double noise = isMeasured ? format.noise.sum() : tfl::sensitivityOf(op);
  // The cap is more than any plan costs, and leaves room for sums.
  return std::min(toTicks(options.noisePriceUs * noise), solver::kMaxCost >> 20);
}

void FormatAlternatives::addAlternative(tfl::Operator op, Format format) {
  bool isRequested = builder->requested(op).format == formats[format];
  std::optional<OpFormat> own = builder->draft(op, formats[format]);
  // A format that stands in for another is offered under its own name already.
  if (!own || (tooNoisy.contains(op) && own->noise.weights > 0) ||
      (!isRequested && own->numberFormat != formats[format]))
    return;
  OpBuilder copier(op.getContext());
  copier.setInsertionPointToEnd(&copies);
  SmallVector<Value, 4> operands;
  for (auto [operand, wanted] : llvm::zip_equal(op->getOperands(), own->operands))
    operands.push_back(operandOfCopy(copier, operand, wanted, format));
  auto copy = cast<tfl::Operator>(copier.clone(*op));
  own->applyTo(copy, operands);
  if (std::string reason = own->whyNotRunnable(op, copy); !reason.empty()) {
    if (isRequested && quantize::computesOnFloats(op))
      builder->floatReasons[op] = reason;
    return copy.erase();
  }
  for (auto [result, original] : llvm::zip_equal(copy->getResults(), op->getResults()))
    originals[result] = original;
  if (isRequested && formats[format].scheme != Scheme::Float)
    requested[op] = format;
  solver::Cost price = noisePriceOf(op, *own);
  alternatives[{op, format}] = std::make_unique<FormatAlternative>(std::move(*own), copy, price);
}

/// Gives a user to each result of the copy that has fewer than the op's own, as a conversion would
/// be. A rewrite may then not change its shape.
void FormatAlternatives::exposeResults(tfl::Operator op, Format format) {
  const FormatAlternative *own = find(op, format);
  if (!own)
    return;
  OpBuilder copier(op.getContext());
  copier.setInsertionPointToEnd(&copies);
  for (auto [result, original] : llvm::zip_equal(own->copy->getResults(), op->getResults()))
    if (result.getNumUses() < original.getNumUses())
      quantize::createConversion(copier, result, getElementTypeOrSelf(original));
}

void FormatAlternatives::addChoices(ModelProblem &model, Legalizer &legalizer,
                                    const PlacementSettings &settings, Format format) {
  const System &system = settings.system;
  RewriteEnumerator enumerator(settings, legalizer);
  std::vector<SmallVector<tfl::CostedRewrite, 0>> rewrites(model.variants.size());
  legalizer.setStandIns(originals);
  for (auto [node, variants] : llvm::enumerate(model.variants)) {
    const FormatAlternative *own = find(model.ops[node], format);
    if (!own)
      continue;
    auto variant = static_cast<int>(variants.size());
    variants.push_back({format});
    for (int offset = 0; offset < system.deviceCount(); ++offset) {
      int device = (system.host + offset) % system.deviceCount();
      if (format != requestedOf(model.ops[node]) &&
          !suitsDevice(model.problem.nodes[node], format, device, system))
        continue;
      if (!legalizer.mayConvert(cast<tfl::Operator>(model.ops[node]), own->copy, device))
        continue;
      std::optional<Refusal> refusal =
          legalizer.whyNot(own->copy, device, nullptr, model.ops[node]->getBlock());
      enumerator.find(own->copy, device, refusal, rewrites[node]);
      if (auto microseconds = refusal ? std::nullopt
                                      : llvm::expectedToOptional(
                                            system.devices[device].costs.microseconds(own->copy)))
        model.problem.nodes[node].choices.push_back({.device = device,
                                                     .cost = toTicks(*microseconds),
                                                     .format = format,
                                                     .variant = variant});
    }
  }
  addRewriteChoices(model, system, format, rewrites);
  for (auto [node, op] : llvm::zip(model.problem.nodes, model.ops))
    for (solver::Choice &choice : node.choices)
      if (choice.format == format)
        choice.cost = solver::add(choice.cost, find(op, format)->noisePrice);
}

/// Makes all the reads and writes of a variable take the same quantized format, or none.
void FormatAlternatives::joinVariableAccesses(ModelProblem &model) const {
  for (const quantize::Variable &variable : builder->variables.all()) {
    SmallVector<int> nodes;
    bool mayBeQuantized = false;
    for (Operation *access : variable.accesses())
      if (auto node = model.nodes.find(access); node != model.nodes.end())
        nodes.push_back(node->second);
    for (int node : nodes)
      for (solver::Choice &choice : model.problem.nodes[node].choices) {
        choice.isJoint = quantize::needsRanges(formats[choice.format].scheme);
        mayBeQuantized |= choice.isJoint;
      }
    if (mayBeQuantized)
      for (auto [first, second] : llvm::zip(nodes, llvm::drop_begin(nodes)))
        model.problem.joints.push_back({first, second});
  }
}

void FormatAlternatives::enforceBindingRules(ModelProblem &model) const {
  for (auto [op, node] : llvm::zip(model.ops, model.problem.nodes)) {
    Format wanted = requestedOf(op);
    auto isWanted = [&](const solver::Choice &choice) { return choice.format == wanted; };
    if (wanted != kAsWritten && builder->requested(cast<tfl::Operator>(op)).isBinding &&
        llvm::any_of(node.choices, isWanted))
      for (solver::Choice &choice : node.choices)
        choice.isAllowed &= isWanted(choice);
  }
}

void FormatAlternatives::addChoices(ModelProblem &model, Legalizer &legalizer,
                                    const PlacementSettings &settings) {
  listFormats(settings);
  if (!widensOnly)
    limitSecondRounding();
  llvm::SmallDenseSet<unsigned, 2> widths;
  for (Format format : all()) {
    size_t before = alternatives.size();
    for (auto [op, node] : llvm::zip(model.ops, model.problem.nodes))
      if (isOffered(cast<tfl::Operator>(op), node, format, settings.system))
        addAlternative(cast<tfl::Operator>(op), format);
    if (alternatives.size() == before)
      continue;
    if (quantize::needsRanges(formats[format].scheme))
      widths.insert(quantize::storageOf(formats[format].scheme).bits);
    for (Operation *op : model.ops)
      exposeResults(cast<tfl::Operator>(op), format);
    addChoices(model, legalizer, settings, format);
  }
  hasTwoWidths = widths.size() > 1;
  joinVariableAccesses(model);
  enforceBindingRules(model);
}

quantize::OpFormats FormatAlternatives::select(const DenseMap<Operation *, Format> &chosen) {
  quantize::OpFormats selected;
  quantize::FloatReasons &reasons = builder->floatReasons;
  module.walk<WalkOrder::PreOrder>([&](tfl::Operator op) {
    if (Format format = chosen.lookup(op); format != kAsWritten) {
      selected.insert({op, find(op, format)->format});
      reasons.erase(op);
    } else if (const FormatAlternative *declined = find(op, requestedOf(op));
               declined && quantize::computesOnFloats(op)) {
      reasons.try_emplace(op, declined->noisePrice == 0 ? "no faster quantized"
                                                        : "not worth its noise");
    } else if (!widensOnly) {
      if (std::string reason = builder->scalesOf(options.scheme).reasons.lookup(op);
          !reason.empty())
        reasons.try_emplace(op, reason);
    }
  });
  return selected;
}

LogicalResult FormatAlternatives::apply(const DenseMap<Operation *, Format> &chosen) {
  quantize::OpFormats selected = select(chosen);
  quantize::reportFormats(*builder, selected);
  return builder->apply(std::move(selected));
}

} // namespace tac
