#include "transforms/quantize/FormatBuilder.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "transforms/quantize/Eligibility.h"

using namespace mlir;

namespace tac::quantize {

Scheme mainSchemeOf(const Options &options) {
  Scheme main = options.scheme;
  for (const SchemeRule &rule : options.rules)
    if (options.scheme == Scheme::Float && !needsRanges(main) &&
        (main == Scheme::Float || needsRanges(rule.format.scheme)))
      main = rule.format.scheme;
  return main;
}

static bool selects(const SchemeRule &rule, Operation *holder) {
  return standsFor(holder, rule.name ? &*rule.name : nullptr, rule.kinds);
}

LogicalResult checkRules(ModuleOp module, const Options &options) {
  for (const SchemeRule &rule : options.rules)
    if (rule.mustMatch &&
        !module.walk([&](Operation *op) { return WalkResult(failure(selects(rule, op))); })
             .wasInterrupted())
      return emitError(UnknownLoc::get(module.getContext()))
             << rule.origin << " matches no op; an op's name is that of its first output";
  return success();
}

RequestedFormat RequestedFormat::of(tfl::Operator op, const Options &options,
                                    const WeightReaders &readers) {
  if (isKept(op, options))
    return {NumberFormat(), /*isBinding=*/true};
  for (const SchemeRule &rule : llvm::reverse(options.rules))
    if (selects(rule, op))
      return {rule.format, rule.isBinding};
  // Nothing makes up for the error in a row that is looked up, so 4 bits are too few for a table.
  if (options.scheme == Scheme::Int4)
    if (std::optional<Layer> layer = Layer::of(op);
        tableOf(op) || (layer && readers.isLookedUp(layer->weights->get())))
      return {{Scheme::Dynamic}};
  return {NumberFormat::of(options.scheme, options.isPerAxis)};
}

FormatBuilder::FormatBuilder(ModuleOp module, Options options, quantization::WeightStore &store,
                             Scales::Given given)
    : module(module), options(std::move(options)), floor(AccuracyFloor::of(module, this->options)),
      variables(module), rounder(module, this->options, store), noise(module, rounder, variables),
      wholeNumbers(module, store), weightFormats(module, rounder, wholeNumbers),
      given(std::move(given)) {}

RequestedFormat FormatBuilder::requested(tfl::Operator op) const {
  auto ownOf = [&](Operation *any) {
    return RequestedFormat::of(cast<tfl::Operator>(any), options, rounder.readers);
  };
  const Variable *variable = variables.of(op);
  if (!variable)
    return ownOf(op);
  // A binding request wins, and of two such the one for float.
  auto rank = [](RequestedFormat own) {
    return std::pair(own.isBinding, own.isBinding && own.format.scheme == Scheme::Float);
  };
  auto all = llvm::map_to_vector(variable->accesses(), ownOf);
  return *llvm::max_element(
      all, [&](RequestedFormat a, RequestedFormat b) { return rank(a) < rank(b); });
}

bool FormatBuilder::isRequested(Scheme scheme) const {
  return scheme == options.scheme || llvm::any_of(options.rules, [&](const SchemeRule &rule) {
           return rule.format.scheme == scheme;
         });
}

Scales &FormatBuilder::scalesOf(Scheme scheme) {
  if (auto known = scales.find(scheme); known != scales.end())
    return known->second;
  // Warnings about ranges would only confuse a user who has not asked for the scheme.
  ScopedDiagnosticHandler quiet(module.getContext(),
                                [&](Diagnostic &) { return success(!isRequested(scheme)); });
  Options own = options;
  own.scheme = scheme;
  return scales[scheme] = Scales::propagate(module, own, rounder.store,
                                            scheme == options.scheme ? given : Scales::Given());
}

bool FormatBuilder::lacksRanges(Scheme scheme) {
  const Scales &own = scalesOf(scheme);
  return own.types.empty() && llvm::is_contained(llvm::make_second_range(own.reasons), kNoRange);
}

std::optional<OpFormat> FormatBuilder::build(tfl::Operator op, NumberFormat format, Effort effort) {
  if (format.scheme == Scheme::Float)
    return OpFormat::inFloat(op, rounder.store);
  bool isConvertible = computesOnFloats(op) && !isKept(op, options);
  if (!needsRanges(format.scheme))
    return isConvertible ? weightFormats.of(op, format, effort) : std::nullopt;
  // A `gather` has a kernel for quantized data, but only a lookup can share a layer's weights.
  if (isConvertible && tableOf(op) &&
      (isa<tfl::EmbeddingLookupOp>(*op) || rounder.readers.layerTiedTo(op)))
    if (std::optional<OpFormat> lookup = weightFormats.of(op, format, effort))
      return lookup;
  const Scales &own = scalesOf(format.scheme);
  if (!own.mayQuantize(op))
    return OpFormat::inOtherSign(op, format, rounder);
  if (format.weightBits != 8)
    if (OpFormat narrow = OpFormat::of(op, own, format, rounder, effort);
        narrow.whyNotRunnable(op).empty())
      return narrow;
  return OpFormat::of(op, own, {format.scheme, format.isPerAxis}, rounder, effort);
}

std::optional<OpFormat> FormatBuilder::draft(tfl::Operator op, NumberFormat format) {
  std::optional<OpFormat> result = build(op, format, Effort::Draft);
  if (result)
    result->noise = noise.of(op, *result);
  return result;
}

OpFormats FormatBuilder::requestedFormats() {
  SmallVector<tfl::Operator, 0> ops;
  module.walk<WalkOrder::PreOrder>([&](tfl::Operator op) {
    if (computesOnFloats(op))
      ops.push_back(op);
  });
  OpFormats formats;
  formats.reserve(ops.size());
  for (tfl::Operator op : ops) {
    RequestedFormat wanted = requested(op);
    if (wanted.format.scheme == Scheme::Float) {
      floatReasons[op] = wanted.isBinding ? "asked to keep" : "no rule names it";
      continue;
    }
    std::optional<OpFormat> format = draft(op, wanted.format);
    std::string reason;
    if (format && format->hasQuantizedData())
      reason = format->whyNotRunnable(op);
    else if (!format && needsRanges(wanted.format.scheme))
      reason = scalesOf(wanted.format.scheme).reasons.lookup(op);
    if (!reason.empty())
      floatReasons[op] = std::move(reason);
    else if (format)
      formats.insert({op, std::move(*format)});
  }
  dropIdleOps(formats, floatReasons, variables, options);
  return formats;
}

double FormatBuilder::noiseOf(const OpFormats &formats) {
  return noise.total([&](Operation *op) {
    const auto *found = formats.find(op);
    return found == formats.end() ? nullptr : &found->second;
  });
}

LogicalResult FormatBuilder::apply(OpFormats formats) {
  for (auto &[any, format] : formats) {
    if (!format.isDraft())
      continue;
    auto op = cast<tfl::Operator>(any);
    std::optional<OpFormat> finished = build(op, format.numberFormat, Effort::Final);
    // Compensation may push a sum past a kernel's limit. The draft was rounded to nearest.
    if (finished && finished->numberFormat == format.numberFormat &&
        (format.numberFormat.scheme == Scheme::Fp16 || finished->whyNotRunnable(op).empty()))
      format = std::move(*finished);
    else if (format.numberFormat.blockSize != 0 || format.numberFormat.scheme == Scheme::Fp16)
      return op->emitError("its weights cannot be converted; pass --keep-float for it, and please "
                           "report this");
  }
  Scheme main = mainSchemeOf(options);
  const Scales *ofInterface =
      options.interface ? &scalesOf(needsRanges(main) ? main : Scheme::Int8) : nullptr;
  return applyFormats(module, formats, ofInterface, options);
}

} // namespace tac::quantize
