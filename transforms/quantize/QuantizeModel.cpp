// Post-training quantization of a whole model. It lowers training ops, equalizes channels, gives
// each op the requested format, widens those that the accuracy floor needs, and applies the
// formats.
#include "transforms/quantize/QuantizeModel.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/quantize/Equalize.h"
#include "transforms/quantize/Notes.h"
#include "transforms/quantize/SchemeCheck.h"
#include "transforms/quantize/SecondRounding.h"
#include "transforms/rewrites/ToFloat.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

static void expandFakeQuant(tfl::Operator op) {
  auto number = [&](StringRef name) {
    return op->getAttrOfType<FloatAttr>(name).getValueAsDouble();
  };
  auto narrow = op->getAttrOfType<BoolAttr>("narrow_range");
  quantization::Range range{number("min"), number("max")};
  if (op->getAttrOfType<IntegerAttr>("num_bits").getInt() != 8 || !(range.min < range.max) ||
      !std::isfinite(range.width()) || !isFloat32(op->getOperand(0)))
    return;
  quantization::Storage storage{8, true, narrow && narrow.getValue()};
  OpBuilder builder(op);
  Value rounded =
      createConversion(builder, op->getOperand(0),
                       quantization::typeOf(quantization::affineParameters(range, storage), storage,
                                            op.getContext()));
  Value result = createConversion(builder, rounded, builder.getF32Type());
  tfl::copyIdentity(op->getResult(0), result);
  op->getResult(0).replaceAllUsesWith(result);
  op.erase();
}

void absorbTrainingOps(ModuleOp module, quantization::WeightStore &store) {
  module.walk([](tfl::Operator op) {
    if (op.getBuiltinName() == "fake_quant")
      expandFakeQuant(op);
  });
  SmallVector<Value> replaced;
  module.walk([&](tfl::Operator op) {
    if (op.getBuiltinName() != "quantize" || !store.floats(op->getOperand(0)))
      return;
    Value result = op->getResult(0);
    Type element = getElementTypeOrSelf(result);
    auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element);
    ArrayRef<int64_t> shape = store.floats(op->getOperand(0))->shape;
    if (perAxis ? ArrayRef(tfl::storedShape(result)) != shape
                : !isa<quant::UniformQuantizedType>(element))
      return;
    OpBuilder builder(op);
    replaced.push_back(op->getOperand(0));
    Value constant =
        createConstant(builder, store.convert(op->getOperand(0), element), element, result);
    result.replaceAllUsesWith(constant);
    op.erase();
  });
  tfl::eraseUnreadConstants(replaced);
}

using Names = llvm::DenseSet<StringRef>;

/// Makes the chosen ops float between conversions, so that their results are still rounded. Returns
/// the names of their results, which move to those conversions.
static Names dequantizeOps(ModuleOp module, function_ref<bool(tfl::Operator)> isChosen,
                           const Rewrite &rewrite) {
  SmallVector<tfl::Operator> chosen;
  module.walk([&](tfl::Operator op) {
    if (!tfl::expandsConstant(op) && isChosen(op))
      chosen.push_back(op);
  });
  Names names;
  for (tfl::Operator op : chosen)
    if (std::unique_ptr<Restatement> restated = rewrite.restate(op)) {
      names.insert_range(llvm::map_range(op->getResults(), tfl::tensorName));
      restated->commit();
    }
  return names;
}

/// Gives a result its name back if the conversion that took the name has been folded away.
static void restoreNames(ModuleOp module, Names names) {
  if (names.empty())
    return;
  SmallVector<Value, 0> results;
  module.walk([&](tfl::Operator op) { llvm::append_range(results, op->getResults()); });
  for (Value result : results)
    names.erase(tfl::tensorName(result));
  for (Value result : results)
    if (StringRef name = tfl::tensorName(result);
        name.consume_back(tfl::kFloatSuffix) && names.erase(name))
      tfl::rename(result, StringAttr::get(module.getContext(), name));
}

void dequantizeModel(ModuleOp module) {
  Names names =
      dequantizeOps(module, [](tfl::Operator) { return true; }, rewrites::withFloatWeights());
  llvm::for_each(module.getOps<func::FuncOp>(), dropRoundTrips);
  restoreNames(module, std::move(names));
}

/// Makes 8-bit ops of the other signedness float between conversions, so that their scales carry
/// over. Their constants stay quantized, so that those scales are known too.
static Names releaseOtherSign(ModuleOp module, const Options &options) {
  if (options.scheme != Scheme::Int8 && options.scheme != Scheme::Uint8)
    return {};
  StringRef other = options.scheme == Scheme::Int8 ? "u8" : "i8";
  return dequantizeOps(
      module,
      [&](tfl::Operator op) {
        return tfl::precisionOf(op) == other && whyNoKernel(op, options).empty();
      },
      rewrites::withDequantizedWeights());
}

static void reportUnreached(ModuleOp module) {
  auto hasRanges = [](func::FuncOp function) {
    return llvm::any_of(function.getArguments(), recordedRange) ||
           function
               .walk([](Operation *op) {
                 return WalkResult(failure(llvm::any_of(op->getResults(), recordedRange)));
               })
               .wasInterrupted();
  };
  auto functions = module.getOps<func::FuncOp>();
  if (llvm::none_of(functions, hasRanges))
    return;
  for (func::FuncOp function : functions)
    if (!hasRanges(function) &&
        llvm::any_of(function.getOps<tfl::Operator>(), [](tfl::Operator op) {
          // An initializer writes constants, and so has no ranges even if it has run.
          return computesOnFloats(op) && !accessesVariable(op) &&
                 op.getQuantizationSpec().rule != tfl::ScaleRule::None;
        }))
      emitWarning(UnknownLoc::get(module.getContext()))
          << "no sample reached the subgraph " << quote(tfl::subgraphName(function))
          << ", so it stays float; calibrate with samples that do";
}

static LogicalResult checkApplies(ModuleOp module, const Options &options) {
  Options ofMain = options;
  ofMain.scheme = mainSchemeOf(options);
  if (failed(checkLists(module, options)) || failed(checkRules(module, options)) ||
      failed(checkSchemeApplies(module, ofMain)))
    return failure();
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return emitError(UnknownLoc::get(module.getContext()),
                     "its offline memory plan has no room for other tensors; quantize the model "
                     "before that plan is made");
  return success();
}

/// Keeps in float each op that the devices could not run in its requested format.
static void dropRefusedFormats(FormatBuilder &builder, OpFormats &formats,
                               const FormatFilter &whyRefused) {
  std::string firstReason;
  formats.remove_if([&](const std::pair<Operation *, OpFormat> &entry) {
    auto op = cast<tfl::Operator>(entry.first);
    Block scratch;
    std::string reason = whyRefused(op, entry.second.probe(op, scratch));
    if (reason.empty())
      return false;
    if (firstReason.empty())
      firstReason = reason;
    builder.floatReasons[op] = std::move(reason);
    return true;
  });
  if (firstReason.empty())
    return;
  dropIdleOps(formats, builder.floatReasons, builder.variables, builder.options);
  if (Scheme main = mainSchemeOf(builder.options); formats.empty() && main != Scheme::Int8)
    emitWarning(UnknownLoc::get(builder.module.getContext()))
        << "no op can be " << nameOf(main) << " on these devices (" << firstReason
        << "), so the model stays float; try --quantize=int8";
}

LogicalResult quantizeModel(ModuleOp module, const Options &options,
                            quantization::WeightStore &store, const FormatPolicy &policy,
                            Scales::Given given) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (failed(checkApplies(module, options)))
    return failure();
  Scheme main = mainSchemeOf(options);
  Names released;
  if (needsRanges(main)) {
    absorbTrainingOps(module, store);
    released = releaseOtherSign(module, options);
    reportUnreached(module);
  }
  if (policy.choose)
    equalizeChannels(module, options, store, /*mayStayFloat=*/false);

  auto builder = std::make_shared<FormatBuilder>(module, options, store, std::move(given));
  if (needsRanges(main) && builder->lacksRanges(main))
    return emitError(nowhere, "no range is known for any float tensor; run tac-runtime calibrate "
                              "MODEL DATA.npz -o FILE, and pass --calibration=FILE");
  OpFormats formats = builder->requestedFormats();
  if (policy.whyRefused)
    dropRefusedFormats(*builder, formats, policy.whyRefused);
  if (failed(checkSecondRounding(module, formats, options, store)))
    return failure();
  double noise = builder->noiseOf(formats);
  if (!policy.choose ||
      (noise <= builder->floor.tolerated() && options.objective != Objective::Size))
    recordAccuracy(*builder, noise, /*isWidened=*/false);
  else if (failed(policy.choose(builder, formats)))
    return failure();

  reportFormats(*builder, formats);
  if (options.interface && tfl::hasMetadata(module, "TFLITE_METADATA"))
    emitWarning(nowhere,
                "its TFLITE_METADATA is kept, and still describes the former inputs and outputs");
  if (failed(builder->apply(std::move(formats))))
    return failure();
  restoreNames(module, std::move(released));
  return success();
}

} // namespace tac::quantize
