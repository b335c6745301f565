#include "transforms/placement/FormatAlternatives.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/placement/RewriteEnumerator.h"
#include "transforms/quantize/QuantizeModel.h"
#include "transforms/quantize/SecondRounding.h"
#include "transforms/simplify/Calls.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;

namespace tac {

using quantize::OpFormat;

FailureOr<std::shared_ptr<FormatAlternatives>>
FormatAlternatives::create(ModuleOp module, const quantize::Options &options) {
  if (failed(quantize::checkLists(module, options)))
    return failure();
  Location nowhere = UnknownLoc::get(module.getContext());
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry)) {
    emitWarning(nowhere,
                "its offline memory plan has no room for other tensors, so no type changes");
    return std::shared_ptr<FormatAlternatives>();
  }
  auto formats = std::make_shared<FormatAlternatives>(module, options);
  if (formats->scales.types.empty() &&
      llvm::is_contained(llvm::make_second_range(formats->scales.reasons), quantize::kNoRange))
    emitWarning(nowhere, "no range is known, so no op can be quantized; pass --calibration");
  return formats;
}

FormatAlternatives::FormatAlternatives(ModuleOp module, const quantize::Options &options)
    : module(module), options(options), ownStore(module.getContext()),
      store(options.weights ? *options.weights : ownStore),
      scales(quantize::Scales::propagate(module, options, store)) {}

const FormatAlternative *FormatAlternatives::find(Operation *op, Format format) const {
  auto found = alternatives.find({op, format});
  return found == alternatives.end() ? nullptr : &found->second;
}

std::optional<OpFormat> FormatAlternatives::formatOf(tfl::Operator op, Format format) {
  if (format == InFloat)
    return OpFormat::inFloat(op, store);
  bool isPerAxis = options.isPerAxis && format == Quantized;
  if (scales.mayQuantize(op))
    return OpFormat::of(op, scales, options, isPerAxis, store);
  return OpFormat::inOtherSign(op, options, isPerAxis, store);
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
    for (Format format : {Quantized, QuantizedPerTensor})
      if (std::optional<OpFormat> own = formatOf(op, format))
        noise = std::max(noise, quantize::secondRoundingNoise(op, *own, store));
    if (noise > 0)
      layers.emplace_back(noise, op);
  });
  if (layers.empty())
    return;
  std::multimap<double, Operation *> sorted(layers.begin(), layers.end());
  double budget = quantize::secondRoundingBudget(module, options);
  for (auto [noise, op] : sorted) {
    budget -= noise;
    if (budget < 0)
      tooNoisy.insert(op);
  }
}

Value FormatAlternatives::operandOfCopy(OpBuilder &builder, Value operand,
                                        const OpFormat::Operand &wanted, Format format) {
  if (wanted.values)
    return quantize::createConstant(builder, wanted.values, wanted.element, operand);
  if (tfl::isConstant(operand))
    return Copier().copyConstant(builder, operand);
  Type type = wanted.element ? cast<TensorType>(operand.getType()).clone(wanted.element)
                             : operand.getType();
  if (const FormatAlternative *producer = find(operand.getDefiningOp(), format))
    if (Value result = producer->copy->getResult(cast<OpResult>(operand).getResultNumber());
        result.getType() == type)
      return result;
  Value standIn = UnrealizedConversionCastOp::create(builder, operand.getLoc(), type, ValueRange())
                      .getResult(0);
  tfl::setFacts(standIn, tfl::factsOf(operand));
  originals[standIn] = operand;
  return standIn;
}

void FormatAlternatives::addAlternative(tfl::Operator op, Format format) {
  std::optional<OpFormat> own =
      format != InFloat && tooNoisy.contains(op) ? std::nullopt : formatOf(op, format);
  if (!own)
    return;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&copies);
  SmallVector<Value, 4> operands;
  for (auto [operand, wanted] : llvm::zip_equal(op->getOperands(), own->operands))
    operands.push_back(operandOfCopy(builder, operand, wanted, format));
  auto copy = cast<tfl::Operator>(builder.clone(*op));
  own->applyTo(copy, operands);
  if (std::string reason = own->whyNotRunnable(op, copy); !reason.empty()) {
    if (format == Quantized && scales.mayQuantize(op))
      scales.reasons[op] = reason;
    return copy.erase();
  }
  for (auto [result, original] : llvm::zip_equal(copy->getResults(), op->getResults()))
    originals[result] = original;
  // The cap is more than any plan costs, and leaves room for sums.
  solver::Cost price =
      std::min(toTicks(options.noisePriceUs * tfl::sensitivityOf(op)), solver::kMaxCost >> 20);
  alternatives[{op, format}] = {std::move(*own), copy, format == InFloat ? 0 : price};
}

/// Gives a user to each result of the copy that has fewer than the op's own, as a conversion would
/// be. A rewrite may then not change its shape.
void FormatAlternatives::exposeResults(tfl::Operator op, Format format) {
  const FormatAlternative *own = find(op, format);
  if (!own)
    return;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&copies);
  for (auto [result, original] : llvm::zip_equal(own->copy->getResults(), op->getResults()))
    if (result.getNumUses() < original.getNumUses())
      quantize::createConversion(builder, result, getElementTypeOrSelf(original));
}

void FormatAlternatives::addChoices(ModelProblem &model, Legalizer &legalizer,
                                    const PlacementSettings &settings, Format format) {
  const System &system = settings.system;
  RewriteEnumerator enumerator(settings, legalizer);
  std::vector<SmallVector<tfl::CostedRewrite, 0>> rewrites(model.variants.size());
  legalizer.setStandIns(originals);
  auto runsPerAxis = [&](size_t node, int device) {
    return llvm::any_of(model.problem.nodes[node].choices, [&](const solver::Choice &choice) {
      return choice.device == device && choice.format == Quantized;
    });
  };
  for (auto [node, variants] : llvm::enumerate(model.variants)) {
    const FormatAlternative *own = find(model.ops[node], format);
    if (!own)
      continue;
    auto variant = static_cast<int>(variants.size());
    variants.push_back({format});
    for (int offset = 0; offset < system.deviceCount(); ++offset) {
      int device = (system.host + offset) % system.deviceCount();
      // A device gets one scale for all weights only if it refuses one for each channel.
      if (format == QuantizedPerTensor && runsPerAxis(node, device))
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

void FormatAlternatives::addChoices(ModelProblem &model, Legalizer &legalizer,
                                    const PlacementSettings &settings) {
  limitSecondRounding();
  auto mayGainFromOneScale = [&](tfl::Operator op, const solver::Node &node) {
    if (!options.isPerAxis || options.scheme == quantize::Scheme::Uint8 ||
        op.getQuantizationSpec().weightAxis < 0 || !find(op, Quantized))
      return false;
    return llvm::any_of(llvm::seq(settings.system.deviceCount()), [&](int device) {
      return llvm::none_of(node.choices, [&](const solver::Choice &choice) {
        return choice.device == device && choice.format == Quantized;
      });
    });
  };
  for (Format format : {Quantized, QuantizedPerTensor, InFloat}) {
    for (auto [op, node] : llvm::zip(model.ops, model.problem.nodes))
      if (format != QuantizedPerTensor || mayGainFromOneScale(cast<tfl::Operator>(op), node))
        addAlternative(cast<tfl::Operator>(op), format);
    for (Operation *op : model.ops)
      exposeResults(cast<tfl::Operator>(op), format);
    addChoices(model, legalizer, settings, format);
  }
}

LogicalResult FormatAlternatives::apply(const DenseMap<Operation *, Format> &chosen) {
  quantize::OpFormats formats;
  size_t inFloat = 0;
  module.walk([&](tfl::Operator op) {
    if (auto format = chosen.find(op); format != chosen.end()) {
      formats.insert({op, find(op, format->second)->format});
      inFloat += format->second == InFloat ? 1 : 0;
      scales.reasons.erase(op);
    } else if (const FormatAlternative *declined =
                   scales.mayQuantize(op) ? find(op, Quantized) : nullptr) {
      scales.reasons[op] =
          declined->noisePrice == 0 ? "no faster quantized" : "not worth its noise";
    }
  });
  if (formats.size() > inFloat)
    quantize::reportFloatOps(module, scales, formats.size() - inFloat);
  if (inFloat != 0)
    emitRemark(UnknownLoc::get(module.getContext()))
        << "changed " << counted(inFloat, "op") << " to float";
  return quantize::applyFormats(module, formats, scales, options);
}

} // namespace tac
