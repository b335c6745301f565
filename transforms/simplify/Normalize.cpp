#include "transforms/simplify/NumericVerify.h"
#include "transforms/simplify/Passes.h"
#include "transforms/simplify/RegionsToFunctions.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/ops/ControlFlow.h"
#include "dialect/ops/Opaque.h"
#include "dialect/ops/Sources.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_NORMALIZE
#include "transforms/simplify/Passes.h.inc"

namespace {

/// Whether facts can be attached to the tensor. Only op results and function arguments can hold
/// them.
bool canHoldFacts(Value tensor) {
  return tensor.getDefiningOp() || isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
}

LogicalResult unwrapControlNodes(ModuleOp module) {
  SmallVector<tfl::ControlNodeOp> nodes;
  int32_t nextId = 0;
  module.walk([&](Operation *op) {
    nextId = std::max(nextId, std::min(tfl::controlId(op).value_or(0), INT32_MAX / 2) + 1);
    if (auto node = dyn_cast<tfl::ControlNodeOp>(op))
      nodes.push_back(node);
  });
  Builder builder(module.getContext());
  llvm::DenseMap<Value, int32_t> ids;
  for (tfl::ControlNodeOp node : nodes) {
    if (!llvm::all_of(node.getDone().getUsers(), llvm::IsaPred<tfl::ControlNodeOp>))
      return node.emitOpError("has a token that something other than a control node uses");
    ids[node.getDone()] = nextId++;
  }
  for (tfl::ControlNodeOp node : nodes) {
    Operation *op = &node.getBody().front().front();
    op->setDiscardableAttr(tfl::kControlId, builder.getI32IntegerAttr(ids.lookup(node.getDone())));
    auto after =
        llvm::map_to_vector(node.getAfter(), [&](Value token) { return ids.lookup(token); });
    if (!after.empty())
      op->setDiscardableAttr(tfl::kControlAfter, builder.getDenseI32ArrayAttr(after));
    if (isa<NameLoc>(node.getLoc()))
      op->setLoc(node.getLoc());
    op->moveBefore(node);
    node.getOutputs().replaceAllUsesWith(op->getResults());
    node->eraseOperands(0, node->getNumOperands());
  }
  for (tfl::ControlNodeOp node : nodes)
    node.erase();
  return success();
}

LogicalResult absorbStats(tf::StatsOp stats) {
  auto ranges = dyn_cast<DenseFPElementsAttr>(stats.getAxisStats().value_or(stats.getLayerStats()));
  if (!ranges || !ranges.getElementType().isF32() || ranges.empty() || ranges.size() % 2 != 0 ||
      stats.getInput().getType() != stats.getType())
    return stats.emitOpError("must keep its operand's type, and hold pairs of f32 values");
  std::array<SmallVector<float>, 2> ends;
  for (auto [index, value] : llvm::enumerate(ranges.getValues<float>()))
    ends[index % 2].push_back(value);
  Builder builder(stats.getContext());
  tfl::TensorFacts facts = tfl::factsOf(stats.getInput());
  facts.min = builder.getDenseF32ArrayAttr(ends[0]);
  facts.max = builder.getDenseF32ArrayAttr(ends[1]);
  if (stats.getAxisStats() && stats.getAxis())
    facts.quantizedDimension = stats.getAxisAttr();
  if (canHoldFacts(stats.getInput()))
    tfl::setFacts(stats.getInput(), facts);
  stats.replaceAllUsesWith(stats.getInput());
  stats.erase();
  return success();
}

void replaceKeepingAttributes(Operation *old, Operation *replacement) {
  replacement->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  old->replaceAllUsesWith(replacement);
  old->erase();
}

void respellNumericVerify(tfl::NumericVerifyOp op) {
  OpBuilder builder(op);
  replaceKeepingAttributes(
      op, createNumericVerify(builder, op.getLoc(), op.getType(), op->getOperands(),
                              op.getTolerance().convertToFloat(), op.getLogIfFailed()));
}

void gatherIntermediates(Operation *op) {
  SmallVector<tfl::TensorFacts, 0> tensors;
  for (StringRef name :
       {"input_to_input_intermediate", "input_to_forget_intermediate", "input_to_cell_intermediate",
        "input_to_output_intermediate", "effective_hidden_scale_intermediate"}) {
    auto type = dyn_cast_or_null<TypeAttr>(op->getDiscardableAttr(name));
    if (!type || !isa<TensorType>(type.getValue()))
      continue;
    tensors.push_back({.name = StringAttr::get(op->getContext(), name), .type = type});
    op->removeDiscardableAttr(name);
  }
  if (!tensors.empty())
    op->setDiscardableAttr(tfl::kIntermediates, tfl::writeRecords(op->getContext(), tensors));
}

/// Replaces a constant in a state operand by a variable tensor. TensorFlow identifies state by
/// operand position, so its IR may have any constant there.
void makeStateVariable(tfl::Operator op) {
  bool isImported = op->hasAttr(tfl::kVersion);
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value constant = operand.get();
    if (isImported || op.getFacts().operandRole(operand.getOperandNumber()) != tfl::Role::State ||
        !tfl::isConstant(constant))
      continue;
    operand.set(tfl::VariableOp::create(builder, constant.getLoc(), constant.getType()));
    if (constant.use_empty())
      constant.getDefiningOp()->erase();
  }
}

/// Warns about unknown attributes. Otherwise a misspelled option would silently take its default.
void warnOfStrayAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (StringRef name = attribute.getName(); !name.contains('.') && !name.starts_with("_") &&
                                              name != "custom_code" && name != tfl::kPerDeviceCosts)
      op->emitWarning() << op->getName() << " has no option '" << name << "', so it is ignored";
}

void fillWithSplat(Operation *op) {
  auto value = op->getAttrOfType<SplatElementsAttr>("value");
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (value && type && type.hasStaticShape() && value.getNumElements() < type.getNumElements())
    op->setAttr("value", value.resizeSplat(value.getType().clone(type.getShape())));
}

LogicalResult respell(Operation *op) {
  if (isa<tfl::ConstOp, tfl::QConstOp>(op))
    fillWithSplat(op);
  if (auto stats = dyn_cast<tf::StatsOp>(op))
    return absorbStats(stats);
  if (auto verify = dyn_cast<tfl::NumericVerifyOp>(op)) {
    respellNumericVerify(verify);
  } else if (tfl::isSource(op) && op->getDiscardableAttr("tfl.is_variable")) {
    Attribute mark = op->removeDiscardableAttr("tfl.is_variable");
    OpBuilder builder(op);
    if (mark != builder.getBoolAttr(false))
      replaceKeepingAttributes(
          op, tfl::VariableOp::create(builder, op->getLoc(), op->getResult(0).getType()));
  } else if (auto runnable = dyn_cast<tfl::Operator>(op)) {
    gatherIntermediates(op);
    makeStateVariable(runnable);
    warnOfStrayAttributes(op);
  }
  return success();
}

void nameInterface(func::FuncOp function) {
  auto names = function->getAttrOfType<DictionaryAttr>("tf.entry_function");
  if (!names || !function.getBody().hasOneBlock())
    return;
  auto assign = [&](StringRef side, ValueRange tensors) {
    auto joined = names.getAs<StringAttr>(side);
    if (!joined || joined.empty())
      return;
    auto split = llvm::to_vector(llvm::split(joined.getValue(), ','));
    for (auto [name, tensor] : llvm::zip(split, tensors)) {
      tfl::TensorFacts facts = tfl::factsOf(tensor);
      facts.name = StringAttr::get(function.getContext(), name.trim());
      tfl::setFacts(tensor, facts);
    }
  };
  assign("outputs", function.front().getTerminator()->getOperands());
  assign("inputs", function.getArguments());
  function->removeAttr("tf.entry_function");
}

std::pair<ArrayAttr, DenseI32ArrayAttr> indexPaths(Builder builder, ArrayAttr attributes) {
  SmallVector<Attribute> names;
  SmallVector<int32_t> positions;
  for (auto [position, entry] :
       llvm::enumerate(attributes ? attributes.getValue() : ArrayRef<Attribute>())) {
    auto path = cast<DictionaryAttr>(entry).getAs<ArrayAttr>("tf_saved_model.index_path");
    if (path && path.size() == 1 && isa<StringAttr>(path[0])) {
      names.push_back(path[0]);
      positions.push_back(static_cast<int32_t>(position));
    }
  }
  return {builder.getArrayAttr(names), builder.getDenseI32ArrayAttr(positions)};
}

void gatherSignatures(ModuleOp module) {
  Builder builder(module.getContext());
  auto signatures = tfl::signaturesOf(module);
  for (auto function : module.getOps<func::FuncOp>()) {
    auto keys = dyn_cast_or_null<ArrayAttr>(function->removeAttr("tf_saved_model.exported_names"));
    if (!keys || function.isExternal())
      continue;
    tfl::Signature signature{.function = FlatSymbolRefAttr::get(function)};
    std::tie(signature.inputNames, signature.inputs) =
        indexPaths(builder, function.getArgAttrsAttr());
    std::tie(signature.outputNames, signature.outputs) =
        indexPaths(builder, function.getResAttrsAttr());
    for (Attribute key : keys) {
      signature.key = dyn_cast<StringAttr>(key);
      if (signature.key)
        signatures.push_back(signature);
    }
  }
  if (!signatures.empty())
    module->setAttr(tfl::kSignatures, tfl::writeRecords(module.getContext(), signatures));
}

class Normalize : public impl::NormalizeBase<Normalize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(unwrapControlNodes(module)) ||
        module.walk([](Operation *op) -> WalkResult { return respell(op); }).wasInterrupted())
      return signalPassFailure();
    turnRegionsIntoFunctions(module);
    llvm::for_each(module.getOps<func::FuncOp>(), nameInterface);
    gatherSignatures(module);
  }
};

} // namespace

} // namespace tac
