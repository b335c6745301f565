#include "transforms/quantize/ApplyFormats.h"

#include "dialect/Bodies.h"
#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Indexing.h"
#include "quantization/ScaleRules.h"
#include "support/Text.h"
#include "transforms/quantize/Domains.h"
#include "transforms/quantize/LstmFormat.h"
#include "transforms/quantize/NumericChecks.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace tac::quantize {

void dropIdleOps(OpFormats &formats, FloatReasons &reasons, const Variables &variables,
                 const Options &options) {
  llvm::EquivalenceClasses<Operation *> islands;
  SmallVector<Operation *> anchors;
  for (const auto &[op, format] : formats) {
    islands.insert(op);
    if (!format.hasQuantizedData())
      continue;
    tfl::ScaleRule rule = ruleOf(cast<tfl::Operator>(op), options);
    const Variable *variable = variables.of(op);
    if (variable)
      islands.unionSets(op, variable->writes.front());
    bool isAnchor = rule != tfl::ScaleRule::Moves && rule != tfl::ScaleRule::Reads && !variable;
    for (auto [operand, own] : llvm::zip_equal(op->getOperands(), format.operands)) {
      if (const auto *producer = formats.find(operand.getDefiningOp());
          own.element && producer != formats.end() && producer->second.hasQuantizedData())
        islands.unionSets(op, operand.getDefiningOp());
      isAnchor |= own.element && !own.values && producerOf(operand, "dequantize");
    }
    if (isAnchor)
      anchors.push_back(op);
  }
  if (anchors.empty())
    return;
  llvm::DenseSet<Operation *> anchored;
  for (Operation *op : anchors)
    anchored.insert(islands.getLeaderValue(op));
  formats.remove_if([&](const auto &entry) {
    bool isIdle =
        entry.second.hasQuantizedData() && !anchored.contains(islands.getLeaderValue(entry.first));
    if (isIdle)
      reasons[entry.first] = "it only serves float ops";
    return isIdle;
  });
}

namespace {

/// gather(table, ids) -> gather(table, ids) * gather(scales, ids)
void multiplyByRowScales(tfl::GatherOp gather, ElementsAttr scales) {
  OpBuilder builder(gather);
  builder.setInsertionPointAfter(gather);
  Value rows = gather->getResult(0);
  std::string name = tfl::tensorName(rows).str();
  auto nameAfter = [&](Value tensor, StringRef suffix) {
    tfl::rename(tensor, name.empty() ? nullptr : builder.getStringAttr(name + suffix));
  };
  Value column = createConstant(builder, scales, builder.getF32Type(), gather.getParams());
  nameAfter(column, "/row_scales");
  auto type = cast<RankedTensorType>(rows.getType());
  auto inOneColumn = [&](auto sizes) {
    auto own = llvm::to_vector(sizes);
    own.back() = 1;
    return own;
  };
  Operation *factors = gather->clone();
  builder.insert(factors)->setOperand(0, column);
  factors->setDiscardableAttrs(builder.getDictionaryAttr({}));
  factors->getResult(0).setType(type.clone(inOneColumn(type.getShape())));
  tfl::TensorFacts facts = tfl::factsOf(rows);
  auto narrowed = [&](DenseI32ArrayAttr sizes) {
    return sizes && !sizes.empty() ? builder.getDenseI32ArrayAttr(inOneColumn(sizes.asArrayRef()))
                                   : nullptr;
  };
  tfl::setFacts(factors->getResult(0), {.shape = narrowed(facts.shape),
                                        .shapeSignature = narrowed(facts.shapeSignature),
                                        .observedShape = narrowed(facts.observedShape)});
  nameAfter(factors->getResult(0), "/scales");
  Operation *product = builder.create(
      gather.getLoc(), builder.getStringAttr(tfl::MulOp::getOperationName()),
      {rows, factors->getResult(0)}, type,
      builder.getNamedAttr("fused_activation_function", builder.getStringAttr("NONE")));
  tfl::copyIdentity(rows, product->getResult(0));
  rows.replaceAllUsesExcept(product->getResult(0), product);
  tfl::setFacts(rows, {.shape = facts.shape,
                       .shapeSignature = facts.shapeSignature,
                       .observedShape = facts.observedShape});
  nameAfter(rows, "/rows");
  for (Operation *added : {factors, product})
    tfl::updateVersion(cast<tfl::Operator>(added), gather->getParentOfType<ModuleOp>());
}

class FormatApplier {
public:
  FormatApplier(ModuleOp module, const OpFormats &formats, const Scales *scales,
                const Options &options)
      : module(module), formats(formats), scales(scales),
        checksNumbers(options.numericVerify != NumericVerify::Off),
        changesData(needsRanges(options.scheme) || options.interface) {}

  LogicalResult apply(tfl::Operator op, const OpFormat &format) {
    OpBuilder builder(op);
    for (auto [use, operand] : llvm::zip_equal(op->getOpOperands(), format.operands)) {
      if (!operand.element)
        continue;
      if (op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::State) {
        retypeAlone(use.get(), operand.element);
        continue;
      }
      if (!operand.values) {
        if (tfl::Operator conversion = producerOf(use.get(), "dequantize"))
          bypassed.insert(conversion);
        use.set(converter.as(use.get(), operand.element, op));
        continue;
      }
      if (operand.rowScales)
        multiplyByRowScales(cast<tfl::GatherOp>(*op), operand.rowScales);
      auto &[stored, expanded] = constants[{operand.values, operand.element, op->getBlock()}];
      if (!stored)
        stored = createConstant(builder, operand, use.get());
      if (!expanded && operand.isExpanded)
        expanded = createConversion(builder, stored, builder.getF32Type());
      replaced.push_back(use.get());
      use.set(operand.isExpanded ? expanded : stored);
    }
    for (auto [result, element] : llvm::zip_equal(op->getResults(), format.results))
      if (element && !checksNumbers && isOnlyReadAs(result, element))
        retypeAlone(result, element);
      else if (element)
        Converter::retype(result, element);
    format.setOptionsOf(op);
    if (format.hasQuantizedData() && isSequenceLstm(op))
      completeLstmOperands(op);
    Scheme scheme = format.numberFormat.scheme;
    hasFloatFormats |= scheme == Scheme::Float;
    changesData |= scheme == Scheme::Float || needsRanges(scheme);
    bool keepsKernel = (scheme == Scheme::Fp16 || scheme == Scheme::WeightOnly) && !format.isLookup;
    if (op.getBuiltinName() != "custom" && !keepsKernel)
      tfl::updateVersion(op, module);
    if (std::string fault = quantization::whyScalesAreIllegal(op); !fault.empty())
      return op->emitError() << "the quantized " << op.getBuiltinName() << " is not valid, as "
                             << fault << "; pass --keep-float for it, and please report this";
    return success();
  }

  /// Returns the new element types of the inputs and outputs, with null for those that keep theirs.
  /// It must be called before any op changes.
  FailureOr<SmallVector<Type>> interfaceOf(func::FuncOp entry, quantization::Storage storage) {
    for (OpOperand &output : entry.front().getTerminator()->getOpOperands())
      outputNames[&output] = tfl::describeTensor(output.get()).name;
    SmallVector<Type> types;
    SmallVector<Value> tensors(entry.getArguments());
    llvm::append_range(tensors, entry.front().getTerminator()->getOperands());
    for (Value tensor : tensors) {
      FailureOr<Type> type = interfaceTypeOf(tensor, storage);
      if (failed(type))
        return failure();
      types.push_back(*type);
    }
    return types;
  }

  /// Converts the inputs and outputs through float. `foldConversions` later removes redundant
  /// steps.
  void changeInterface(func::FuncOp entry, ArrayRef<Type> types) {
    for (auto [input, element] : llvm::zip(entry.getArguments(), types)) {
      if (element && !isFloat32(input))
        Converter::retype(input, Float32Type::get(entry.getContext()));
      if (element)
        Converter::retype(input, element);
    }
    Operation *end = entry.front().getTerminator();
    OpBuilder builder(end);
    for (auto [use, element] :
         llvm::zip(end->getOpOperands(), types.drop_front(entry.getNumArguments()))) {
      if (!element)
        continue;
      Value real = isFloat32(use.get())
                       ? use.get()
                       : createConversion(builder, use.get(), builder.getF32Type());
      Value output = createConversion(builder, real, element);
      tfl::rename(output, outputNames.lookup(&use));
      use.set(output);
    }
    entry.setType(
        builder.getFunctionType(entry.front().getArgumentTypes(), end->getOperandTypes()));
  }

  void finish() {
    tfl::eraseUnreadConstants(replaced);
    // Erase unused bypassed conversions, and any sign changes that only they used.
    while (!bypassed.empty()) {
      Operation *conversion = bypassed.pop_back_val();
      if (!conversion->use_empty())
        continue;
      if (tfl::Operator earlier = producerOf(conversion->getOperand(0), "quantize"))
        bypassed.insert(earlier);
      conversion->erase();
    }
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (hasFloatFormats)
        dropRoundTrips(function);
      if (changesData)
        foldConversions(function);
      finishConversions(function);
    }
  }

private:
  FailureOr<Type> interfaceTypeOf(Value tensor, quantization::Storage storage) const {
    auto refuse = [&](StringRef reason) {
      return emitError(UnknownLoc::get(tensor.getContext()))
             << "the input or output " << quote(tfl::tensorName(tensor)) << " " << reason
             << "; leave out --io-type";
    };
    if (scales->wholeNumbers.mustBeExact(tensor)) {
      std::optional<quantization::Range> range = recordedRange(tensor);
      bool hasNoSign = range && range->min >= 0 && storage.bits == 8;
      quantization::Parameters exact{1, hasNoSign || !storage.isSigned ? storage.least() : 0};
      quantization::Range held = quantization::representedRange(exact, storage);
      if (!range || !scales->wholeNumbers.isAllWhole(tensor) || held.joined(*range) != held)
        return refuse("holds whole numbers, such as ids, which that type would round");
      return quantization::typeOf(exact, storage, tensor.getContext());
    }
    Type known = isFloat32(tensor) ? scales->types.lookup(tensor) : tensor.getType();
    auto own = known ? quantization::parametersOf(known) : std::nullopt;
    if (!own && isFloat32(tensor))
      return refuse("has no usable range, so it cannot be an integer");
    if (!own || (!isFloat32(tensor) && own->second == storage))
      return Type();
    if (own->second.bits != 8 && own->second.bits != 16)
      return refuse("has integers that no kernel converts");
    return quantization::typeOf(quantization::recast(own->first, own->second, storage), storage,
                                tensor.getContext());
  }

  /// The scale replaces the recorded range. Dropping the range lets similar ops share attributes.
  static void retypeAlone(Value result, Type element) {
    result.setType(cast<TensorType>(result.getType()).clone(element));
    tfl::TensorFacts facts = tfl::factsOf(result);
    facts.observedRange = facts.channelMeans = nullptr;
    facts.freshMagnitude = nullptr;
    facts.rounding = nullptr;
    tfl::setFacts(result, facts);
  }

  /// Whether every user takes the result in that type, so that no conversion back is needed.
  bool isOnlyReadAs(Value result, Type element) const {
    return llvm::all_of(result.getUses(), [&](OpOperand &use) {
      const auto *reader = formats.find(use.getOwner());
      return reader != formats.end() &&
             reader->second.operands[use.getOperandNumber()].element == element;
    });
  }

  ModuleOp module;
  const OpFormats &formats;
  const Scales *scales;
  bool checksNumbers;
  bool changesData;
  bool hasFloatFormats = false;
  Converter converter;
  /// Each new constant, and its `dequantize` if it has one.
  llvm::DenseMap<std::tuple<Attribute, Type, Block *>, std::pair<Value, Value>> constants;
  SmallVector<Value> replaced;
  llvm::SetVector<Operation *> bypassed;
  /// The original output names, saved before any tensor is renamed.
  llvm::DenseMap<OpOperand *, StringAttr> outputNames;
};

} // namespace

LogicalResult applyFormats(ModuleOp module, const OpFormats &formats, const Scales *scales,
                           const Options &options) {
  FormatApplier applier(module, formats, scales, options);
  SmallVector<std::pair<func::FuncOp, SmallVector<Type>>, 1> interfaces;
  if (options.interface) {
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return failure();
    for (func::FuncOp function : subgraphs->inFileOrder()) {
      if (!subgraphs->isEntry(function) || !subgraphs->callersOf(function).empty())
        continue;
      FailureOr<SmallVector<Type>> types = applier.interfaceOf(function, *options.interface);
      if (failed(types))
        return failure();
      interfaces.emplace_back(function, std::move(*types));
    }
  }

  DomainGuards guards(module);
  NumericChecks checks(module, formats, options.numericVerify);
  for (const auto &[op, format] : formats)
    if (failed(applier.apply(cast<tfl::Operator>(op), format)))
      return failure();
  checks.connect();
  for (const auto &[entry, types] : interfaces)
    applier.changeInterface(entry, types);
  applier.finish();
  guards.insert();
  return success();
}

} // namespace tac::quantize
