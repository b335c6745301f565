#include "transforms/quantize/Conversions.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Sources.h"
#include "quantization/Parameters.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

/// Marks the conversion that `retype` adds, which later takes over the original tensor's name.
static constexpr StringLiteral kTakesName = "tac.takes_name";

bool isFloat32(Value tensor) { return getElementTypeOrSelf(tensor).isF32(); }

tfl::Operator producerOf(Value tensor, StringRef builtin) {
  auto op = tensor.getDefiningOp<tfl::Operator>();
  return op && op.getBuiltinName() == builtin ? op : nullptr;
}

static bool isOurs(Operation *op) { return op && op->getDiscardableAttr(tfl::kConversion); }

static void copyShapeAndRange(Value from, Value to) {
  tfl::TensorFacts all = tfl::factsOf(from);
  tfl::setFacts(to, {.shape = all.shape,
                     .shapeSignature = all.shapeSignature,
                     .noRank = all.noRank,
                     .observedRange = all.observedRange,
                     .observedShape = all.observedShape,
                     .channelMeans = all.channelMeans,
                     .freshMagnitude = all.freshMagnitude,
                     .rounding = all.rounding});
}

static Location locationFor(Value tensor, Type element, bool hasSuffix) {
  StringRef name = tfl::tensorName(tensor);
  if (name.empty())
    return UnknownLoc::get(tensor.getContext());
  if (hasSuffix)
    name = tfl::withoutFormSuffix(name);
  StringRef suffix = element.isF32() ? tfl::kFloatSuffix : tfl::kQuantizedSuffix;
  return NameLoc::get(StringAttr::get(tensor.getContext(), name + (hasSuffix ? suffix : "")));
}

Value createConversion(OpBuilder &builder, Value tensor, Type element) {
  Type type = cast<TensorType>(tensor.getType()).clone(element);
  OperationState state(locationFor(tensor, element, /*hasSuffix=*/true),
                       element.isF32() ? "tfl.dequantize" : "tfl.quantize", tensor, type);
  state.addAttribute(tfl::kConversion, builder.getUnitAttr());
  if (!element.isF32())
    state.addAttribute("qtype", TypeAttr::get(type));
  Value result = builder.create(state)->getResult(0);
  copyShapeAndRange(tensor, result);
  return result;
}

Value createConstant(OpBuilder &builder, ElementsAttr values, Type element, Value like) {
  ShapedType type = values.getShapedType().clone(element);
  if (isOurs(like.getDefiningOp()))
    like = like.getDefiningOp()->getOperand(0);
  Location location = locationFor(like, element, /*hasSuffix=*/false);
  if (element == values.getElementType())
    return tfl::ConstOp::create(builder, location, type, values);
  return tfl::QConstOp::create(builder, location, type, type, values);
}

bool isSameGrid(Type a, Type b) {
  auto first = quantization::parametersOf(a);
  auto second = quantization::parametersOf(b);
  return first && second && first->second.bits == second->second.bits &&
         quantization::recast(first->first, first->second, second->second) == second->first;
}

/// Looks through lossless conversions, and returns the tensor that they start from.
static Value originOf(Value tensor) {
  while (true) {
    tfl::Operator op = producerOf(tensor, "dequantize");
    if (op && !tfl::expandsConstant(op) &&
        quantization::parametersOf(op->getOperand(0).getType())) {
      tensor = op->getOperand(0);
      continue;
    }
    op = producerOf(tensor, "quantize");
    if (!op || !isSameGrid(op->getOperand(0).getType(), tensor.getType()))
      return tensor;
    tensor = op->getOperand(0);
  }
}

bool canRequantize(Type from, Type to) {
  auto source = quantization::parametersOf(from);
  auto target = quantization::parametersOf(to);
  return source && target && source->second.bits >= 8 && target->second.bits >= 8 &&
         (source->second.bits == target->second.bits ||
          (source->second.isSigned && target->second.isSigned && source->second.bits <= 16));
}

/// Returns the best operand for a `quantize` of the tensor to that type.
static Value sourceFor(Value tensor, Type element) {
  Value origin = originOf(tensor);
  return canRequantize(origin.getType(), element) ? origin : tensor;
}

Value Converter::as(Value tensor, Type element, Operation *user) {
  tensor = sourceFor(tensor, element);
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  Value &converted = known[{tensor, element, user->getBlock()}];
  if (!converted) {
    OpBuilder builder(user);
    converted = createConversion(builder, tensor, element);
  }
  return converted;
}

void Converter::retype(Value tensor, Type element) {
  Type real = getElementTypeOrSelf(tensor);
  tensor.setType(cast<TensorType>(tensor.getType()).clone(element));
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  Value back = createConversion(builder, tensor, real);
  tensor.replaceAllUsesExcept(back, back.getDefiningOp());
  if (isa<OpResult>(tensor))
    back.getDefiningOp()->setDiscardableAttr(kTakesName, builder.getUnitAttr());
}

static bool isReturned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), llvm::IsaPred<func::ReturnOp>);
}

/// Removes an i8/u8 sign change in the middle of a conversion to or from float.
static void skipChangeOfSign(tfl::Operator op) {
  tfl::Operator before = producerOf(op->getOperand(0), "quantize");
  if (!before || !before->hasOneUse())
    return;
  Value first = before->getOperand(0);
  Type middle = op->getOperand(0).getType();
  Value last = op->getResult(0);
  if (isFloat32(last) ? !isSameGrid(first.getType(), middle)
                      : !isFloat32(first) || !isSameGrid(middle, last.getType()))
    return;
  op->setOperand(0, first);
  before.erase();
  tfl::updateVersion(op, op->getParentOfType<ModuleOp>());
}

void foldConversions(func::FuncOp function) {
  function.walk([](tfl::Operator op) {
    if (op.getBuiltinName() != "quantize")
      return;
    Value result = op->getResult(0);
    Value input = op->getOperand(0);
    Value source = sourceFor(input, getElementTypeOrSelf(result));
    // An output must have a tensor of its own, with its own name.
    bool isNeeded = isReturned(result) && (isReturned(source) || isa<BlockArgument>(source));
    if (source.getType() == result.getType() && !isNeeded) {
      if (isReturned(result))
        tfl::copyIdentity(result, source);
      result.replaceAllUsesWith(source);
      op.erase();
    } else if (source != input) {
      op->setOperand(0, source);
    }
    while (input != source && input.use_empty()) {
      Operation *dead = input.getDefiningOp();
      input = dead->getOperand(0);
      dead->erase();
    }
  });
  function.walk([](tfl::Operator op) {
    if (isOurs(op) && op->use_empty())
      op.erase();
  });
  function.walk([](tfl::Operator op) {
    if (op.getBuiltinName() == "quantize" || op.getBuiltinName() == "dequantize")
      skipChangeOfSign(op);
  });
}

void finishConversions(func::FuncOp function) {
  SmallVector<tfl::Operator> ours;
  function.walk([&](tfl::Operator op) {
    if (isOurs(op))
      ours.push_back(op);
  });
  auto module = function->getParentOfType<ModuleOp>();
  for (tfl::Operator op : llvm::reverse(ours)) {
    if (op->use_empty()) {
      op.erase();
      continue;
    }
    if (Value input = op->getOperand(0); op->removeDiscardableAttr(kTakesName)) {
      Location renamed = locationFor(input, getElementTypeOrSelf(input), /*hasSuffix=*/true);
      tfl::copyIdentity(input, op->getResult(0));
      auto named = dyn_cast<NameLoc>(renamed);
      tfl::rename(input, named ? named.getName() : nullptr);
    }
    tfl::updateVersion(op, module);
  }
}

/// Whether the `quantize` also acts as a ReLU, and so must stay. Converters drop a ReLU if the
/// result's quantized range starts at zero.
static bool actsAsActivation(tfl::Operator quantize) {
  auto found = quantization::parametersOf(quantize->getResult(0).getType());
  auto producer = quantize->getOperand(0).getDefiningOp<tfl::Operator>();
  return found && found->first.zeroPoint == found->second.least() && producer &&
         !producer.getQuantizationSpec().keepsScale() &&
         producer->getAttr("fused_activation_function") ==
             StringAttr::get(quantize.getContext(), "NONE");
}

void dropRoundTrips(func::FuncOp function) {
  llvm::DenseMap<std::pair<Value, Block *>, Value> dequantized;
  function.walk([&](tfl::Operator op) {
    if (op.getBuiltinName() != "dequantize" || tfl::expandsConstant(op))
      return;
    Value input = op->getOperand(0);
    Value result = op->getResult(0);
    tfl::Operator quantize = producerOf(input, "quantize");
    Value same = result;
    if (quantize && (isOurs(op) || isOurs(quantize)) && !actsAsActivation(quantize) &&
        quantize->getOperand(0).getType() == result.getType())
      same = quantize->getOperand(0);
    else if (isOurs(op))
      same = dequantized.try_emplace({input, op->getBlock()}, result).first->second;
    bool isNeeded = isReturned(result) && (isReturned(same) || isa<BlockArgument>(same));
    if (same == result || same.getType() != result.getType() || isNeeded)
      return;
    if (isReturned(result))
      tfl::copyIdentity(result, same);
    result.replaceAllUsesWith(same);
    op.erase();
    if (quantize && quantize->use_empty())
      quantize.erase();
  });
}

} // namespace tac::quantize
