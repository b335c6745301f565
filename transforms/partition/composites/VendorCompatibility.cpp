#include "transforms/partition/composites/VendorCompatibility.h"

#include "transforms/partition/composites/CompositeLegality.h"
#include "transforms/partition/composites/Copies.h"
#include "transforms/partition/composites/LegalizeBody.h"
#include "transforms/partition/composites/VendorCalls.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tac {

LogicalResult refuseToWrap(Operation *op, const Twine &reason) {
  auto runnable = dyn_cast<tfl::Operator>(op);
  return emitError(op->getLoc()) << "a vendor compiler needs every builtin op in an " << kNpuCall
                                 << " or an " << kCpuCall << ", and this "
                                 << (runnable ? tfl::displayKind(runnable)
                                              : op->getName().getStringRef())
                                 << " cannot be wrapped, as " << reason
                                 << "; use --emit-devices instead of --composites";
}

void dropPositionalMetadata(ModuleOp module) {
  module.walk([](Operation *op) {
    op->removeDiscardableAttr(tfl::kControlId);
    op->removeDiscardableAttr(tfl::kControlAfter);
  });
  auto entries = tfl::metadataOf(module);
  auto kept = llvm::filter_to_vector<0>(
      entries, [](const tfl::MetadataEntry &entry) { return entry.data != nullptr; });
  if (kept.size() < entries.size())
    module->setAttr(tfl::kMetadata, tfl::writeRecords(module.getContext(), kept));
}

static LogicalResult inlineBody(tfl::CompositeOp call, func::FuncOp body, StringRef host) {
  Operation *end = body.front().getTerminator();
  if (body.getNumArguments() != call->getNumOperands() ||
      end->getNumOperands() != call->getNumResults())
    return refuseToWrap(call, "its operands and results are not those of its body");
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(body.getArguments(), call.getOperands());
  llvm::DenseSet<Operation *> computing;
  for (Operation &op : body.front().without_terminator()) {
    Operation *clone = builder.clone(op, mapping);
    clone->removeDiscardableAttr(tfl::kDebugIndex);
    if (!tfl::isSource(clone) && !tfl::expandsConstant(clone))
      computing.insert(clone);
  }
  llvm::DenseSet<Value> returned;
  for (auto [inner, result] : llvm::zip_equal(end->getOperands(), call.getResults())) {
    Value value = mapping.lookup(inner);
    // The result may be a model output, so it needs its own tensor to carry its name.
    if (!computing.contains(value.getDefiningOp()) || !returned.insert(value).second) {
      Operation *copy = buildCopy(builder, value, true, [](tfl::Operator) { return true; });
      if (!copy)
        return refuseToWrap(call, "no op can copy a tensor that its body returns unchanged");
      copy->setDiscardableAttr(tfl::kDevice, builder.getStringAttr(host));
      value = copy->getResult(0);
    }
    value.setType(result.getType());
    tfl::copyIdentity(result, value);
    result.replaceAllUsesWith(value);
  }
  SmallVector<Value> operands(call.getOperands());
  call.erase();
  tfl::eraseUnreadConstants(operands);
  return success();
}

LogicalResult inlineVendorCalls(ModuleOp module, StringRef host) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();
  auto isVendorCall = [](Operation *op) {
    auto composite = dyn_cast<tfl::CompositeOp>(op);
    return composite && (composite.getName() == kNpuCall || composite.getName() == kCpuCall);
  };
  auto obsolete = llvm::filter_to_vector(subgraphs->inFileOrder(), [&](func::FuncOp function) {
    ArrayRef<Operation *> callers = subgraphs->callersOf(function);
    return !subgraphs->isEntry(function) && !callers.empty() && llvm::all_of(callers, isVendorCall);
  });
  for (func::FuncOp function : llvm::reverse(subgraphs->callersFirst()))
    for (auto call : llvm::to_vector(function.getOps<tfl::CompositeOp>()))
      if (isVendorCall(call) && failed(inlineBody(call, subgraphs->bodiesOf(call).front(), host)))
        return failure();
  for (func::FuncOp function : obsolete)
    function.erase();
  return success();
}

/// Appends `rank(0)`, a trivial op whose result is unused.
static Operation *appendPlaceholder(func::FuncOp function) {
  OpBuilder builder(function.front().getTerminator());
  auto type = RankedTensorType::get({}, builder.getI32Type());
  Value zero =
      tfl::ConstOp::create(builder, builder.getUnknownLoc(), type, DenseElementsAttr::get(type, 0));
  return tfl::RankOp::create(builder, builder.getUnknownLoc(), type, zero);
}

void fillEmptyFunctions(const tfl::Subgraphs &subgraphs, StringRef host) {
  auto isHandle = [](Operation *op) { return isa<tfl::HandleOp>(op); };
  for (func::FuncOp function : subgraphs.inFileOrder())
    if (llvm::all_of(function.getOps<tfl::Operator>(), isHandle) &&
        !isInspectedByKernel(function, subgraphs))
      appendPlaceholder(function)->setDiscardableAttr(tfl::kDevice,
                                                      StringAttr::get(function.getContext(), host));
}

/// Appends a function that ignores its inputs and does nothing, and builds a composite that calls
/// it.
static BuiltComposite buildEmptyComposite(OpBuilder &builder, StringRef purpose, ValueRange inputs,
                                          Operation *placed, SymbolTable &symbols) {
  Location nowhere = builder.getUnknownLoc();
  auto body = func::FuncOp::create(nowhere, purpose, builder.getFunctionType({}, {}));
  body.setPrivate();
  symbols.insert(body);
  OpBuilder inner = OpBuilder::atBlockEnd(body.addEntryBlock());
  func::ReturnOp::create(inner, nowhere);
  SmallVector<DictionaryAttr> attributes;
  for (Value input : inputs)
    addArgumentLike(body, input, attributes);
  body.setType(builder.getFunctionType(inputs.getTypes(), {}));
  body.setAllArgAttrs(attributes);
  tfl::CompositeOp composite =
      createComposite(builder, nowhere, ("tac." + purpose).str(), body, inputs);
  placeLike(composite, placed);
  return {composite, body};
}

LogicalResult protectCallOnce(tfl::CallOnceOp op, SymbolTable &symbols) {
  // Delegates may reorder a composite relative to stateful ops, but the first op always runs first.
  Operation *start = &op->getBlock()->front();
  for (Operation &earlier : llvm::make_range(op->getBlock()->begin(), op->getIterator())) {
    auto composite = dyn_cast<tfl::CompositeOp>(earlier);
    if (composite && composite.getName() == "tac.call_once")
      start = earlier.getNextNode();
    else if (isa<tfl::Operator>(earlier) && isOrderedByState(&earlier) &&
             !isa<tfl::HandleOp>(earlier))
      return refuseToWrap(op, "it would no longer follow the ops with state that come before it");
  }
  OpBuilder builder(start);
  func::FuncOp body = buildEmptyComposite(builder, "call_once", {}, op, symbols).body;
  op->removeDiscardableAttr(tfl::kDebugIndex);
  op->moveBefore(body.front().getTerminator());
  return success();
}

void keepUnusedResults(BuiltComposite call, SymbolTable &symbols) {
  SmallVector<Value> unused;
  for (tfl::Operator op : call.body.getOps<tfl::Operator>())
    for (Value result : op->getResults())
      if (result.use_empty() && !isa<NoneType>(result.getType()))
        unused.push_back(result);
  if (unused.empty())
    return;
  OpBuilder builder(call.body.front().getTerminator());
  placeLike(
      appendPlaceholder(buildEmptyComposite(builder, "unused", unused, call.op, symbols).body),
      call.op);
}

} // namespace tac
