#include "transforms/partition/composites/VendorCalls.h"

#include "transforms/partition/composites/CompositeLegality.h"
#include "transforms/partition/composites/Copies.h"
#include "transforms/partition/composites/LegalizeBody.h"
#include "transforms/partition/composites/VendorCompatibility.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/expression/Datum.h"
#include "dialect/ops/Opaque.h"
#include "support/Text.h"

using namespace mlir;

namespace tac {

namespace {

bool isSeeded(Operation *op) {
  return llvm::any_of(ArrayRef<StringRef>{"seed", "seed2"}, [&](StringRef name) {
    return tfl::Datum::ofOption(tfl::optionOf(op, name)).isTrue();
  });
}

/// Chooses the ops of each call, one function at a time.
class CallPlanner {
public:
  CallPlanner(ModuleOp module, const System &system, const tfl::Subgraphs &subgraphs,
              const ModuleAnalyses &analyses)
      : module(module), system(system), subgraphs(subgraphs), analyses(analyses), symbols(module),
        deviceNames(system.deviceNames()) {}

  /// Each function must be planned after its callers.
  LogicalResult plan(func::FuncOp function, SmallVectorImpl<CompositePlan> &plans) {
    if (!needsCalls(function))
      return success();
    for (Operation &op : function.front().without_terminator())
      if (!tfl::isSource(&op) && failed(checkWrappable(&op, function)))
        return failure();
    bool hasState = llvm::any_of(function.getOps<tfl::Operator>(), isOrderedByState);
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      if (isOnNpu(op) && runsControlFlow(op)) {
        moveToHost(op);
        ++movedControlFlow;
      } else if (!isOnNpu(op) && !hasState && mustStayOutside(op)) {
        outside.insert(op);
      }
    for (auto op : llvm::to_vector(function.getOps<tfl::CallOnceOp>()))
      if (failed(protectCallOnce(op, symbols)))
        return failure();
    if (failed(copyExposedConstants(function)))
      return failure();
    for (const Cluster &run : runsIn(function))
      if (failed(planCalls(run, plans)))
        return failure();
    return success();
  }

  void reportChanges() const {
    Location nowhere = UnknownLoc::get(module->getContext());
    auto stopAtVariable = [](Operation *op) {
      return WalkResult(failure(llvm::any_of(op->getOperands(), tfl::isVariable)));
    };
    if (module->walk(stopAtVariable).wasInterrupted())
      emitWarning(nowhere) << "LiteRT's plugin tool refuses any model with variable tensors, as a "
                              "fused LSTM has; use --emit-devices, and keep those ops off the NPU";
    if (movedControlFlow > 0)
      emitRemark(nowhere) << "an " << kNpuCall << " cannot hold control flow, so the host runs "
                          << counted(movedControlFlow, "such op") << " and calls the bodies";
    if (movedEarly > 0)
      emitRemark(nowhere) << "the host runs " << counted(movedEarly, "op")
                          << " on shapes and constants in place of a device that cannot copy the "
                             "result out of a composite";
    if (extraNpuCalls > 0)
      emitRemark(nowhere)
          << "the model has " << counted(extraNpuCalls, "more call")
          << " to the NPU than the plan has partitions, as the device cannot copy every output at "
             "every size; --input-shape lets it copy with a reshape";
  }

private:
  int deviceIndexOf(Operation *op) const {
    StringAttr name = tfl::deviceOf(op);
    return static_cast<int>(llvm::find(deviceNames, name ? name.getValue() : "") -
                            deviceNames.begin());
  }

  bool isOnNpu(Operation *op) const {
    int device = deviceIndexOf(op);
    return device < system.deviceCount() && system.devices[device].compositeName == kNpuCall &&
           !keptFromNpu.contains(op);
  }

  /// Whether the function's ops must be wrapped in calls. The vendor plugin never sees the body of
  /// a composite, so such a body needs calls only if it has NPU ops and no caller is on the NPU.
  bool needsCalls(func::FuncOp function) {
    ArrayRef<Operation *> callers = subgraphs.callersOf(function);
    if (callers.empty() || !llvm::all_of(callers, llvm::IsaPred<tfl::CompositeOp>))
      return true;
    if (llvm::any_of(callers, [&](Operation *caller) { return isOnNpu(caller); }))
      return false;
    return llvm::any_of(function.getOps<tfl::Operator>(),
                        [&](tfl::Operator op) { return isOnNpu(op); });
  }

  LogicalResult checkWrappable(Operation *op, func::FuncOp function) const {
    if (!isa<tfl::Operator>(op) || deviceIndexOf(op) == system.deviceCount())
      return refuseToWrap(op, "it is not placed on a device of the config");
    if (isInspectedByKernel(function, subgraphs))
      return refuseToWrap(op, "it is the body of a StableHLO op, whose kernel would not recognize "
                              "a composite");
    if (readsBlockwiseConstant(op))
      return refuseToWrap(
          op,
          "its weights are quantized in blocks, whose scales LiteRT loses if it inlines the call");
    if (isSeeded(op))
      return refuseToWrap(op, "a composite would reset its seed at every call");
    return success();
  }

  /// Whether the op is or contains control flow. LiteRT passes control-flow bodies to the vendor
  /// plugin even from inside an `npu_call`.
  bool runsControlFlow(Operation *op) const {
    return llvm::any_of(subgraphs.bodiesOf(op), [&](func::FuncOp body) {
      return !isa<tfl::CompositeOp>(op) ||
             llvm::any_of(body.front(), [&](Operation &inner) { return runsControlFlow(&inner); });
    });
  }

  void moveToHost(Operation *op) {
    op->setDiscardableAttr(tfl::kDevice, StringAttr::get(op->getContext(), hostName()));
    keptFromNpu.insert(op);
  }

  StringRef hostName() const { return deviceNames[system.host]; }

  /// Whether a custom op must be left unwrapped. Its kernel is unknown, so it is wrapped only if it
  /// passes the legality checks. The caller skips this test in a stateful function, where a
  /// delegate that claimed the op could reorder the calls around it.
  bool mustStayOutside(tfl::Operator op) const {
    return isa<tfl::CustomOp>(op) &&
           (!whyIllegalInComposite(op, analyses.legalizer, subgraphs).empty() ||
            whyNotLegalizable({op}, deviceIndexOf(op), analyses));
  }

  bool isOutside(Operation *op) const { return isa<func::ReturnOp>(op) || outside.contains(op); }

  /// An op that expands a constant is cloned into each call that uses it. If it is unused, or has a
  /// user outside all calls, this adds a copy on the host as its user.
  LogicalResult copyExposedConstants(func::FuncOp function) {
    for (Operation *op :
         llvm::filter_to_vector(llvm::make_pointer_range(function.front()), tfl::expandsConstant)) {
      Operation *first = op->use_empty() ? function.front().getTerminator() : nullptr;
      for (Operation *user : op->getUsers())
        if (isOutside(user) && (!first || user->isBeforeInBlock(first)))
          first = user;
      if (!first)
        continue;
      OpBuilder builder(first);
      Operation *copy =
          buildCopy(builder, op->getResult(0), true, [](tfl::Operator) { return true; });
      if (!copy)
        return refuseToWrap(op, "no op can copy its result out of a composite");
      copy->setDiscardableAttr(tfl::kDevice, builder.getStringAttr(hostName()));
      tfl::updateVersion(cast<tfl::Operator>(copy), module);
      op->replaceUsesWithIf(copy, [&](OpOperand &use) { return isOutside(use.getOwner()); });
    }
    return success();
  }

  /// Returns the partitions, split around the ops that stay outside. Each call clones the resource
  /// handles that it uses, so the original is wrapped only if it has a user outside all calls.
  SmallVector<Cluster, 0> runsIn(func::FuncOp function) const {
    SmallVector<Cluster, 0> runs;
    for (const Cluster &partition : runsOf(function.front())) {
      bool isInRun = false;
      for (Operation *op : partition) {
        isInRun &= !outside.contains(op);
        if (outside.contains(op) ||
            (isa<tfl::HandleOp>(op) &&
             llvm::none_of(op->getUsers(), [&](Operation *user) { return isOutside(user); })))
          continue;
        if (!isInRun || isOnNpu(op) != isOnNpu(runs.back().back()))
          runs.emplace_back();
        runs.back().push_back(op);
        isInRun = true;
      }
    }
    return runs;
  }

  /// Splits the run until each piece is legal as the body of a call.
  LogicalResult planCalls(const Cluster &run, SmallVectorImpl<CompositePlan> &plans) {
    bool isPlannedOnNpu = isOnNpu(run.front());
    size_t npuCalls = 0;
    // The pieces that remain, with the earliest at the back.
    for (SmallVector<Cluster, 1> pending = {run}; !pending.empty();) {
      Cluster piece = pending.pop_back_val();
      if (piece.empty())
        continue;
      int device = deviceIndexOf(piece.front());
      ArrayRef<Operation *> ops = piece;
      if (std::optional<size_t> cut = findUncopyableRead(piece, device, analyses)) {
        pending.append({Cluster(ops.drop_front(*cut)), Cluster(ops.take_front(*cut))});
      } else if (std::optional<IllegalOp> obstacle = whyNotLegalizable(piece, device, analyses)) {
        if (!obstacle->isComputedEarly || device == system.host)
          return refuseToWrap(obstacle->op, "it has " + obstacle->reason);
        moveToHost(obstacle->op);
        ++movedEarly;
        size_t position = llvm::find(ops, obstacle->op) - ops.begin();
        pending.append({Cluster(ops.drop_front(position + 1)), Cluster{obstacle->op},
                        Cluster(ops.take_front(position))});
      } else {
        bool isNpu = isOnNpu(piece.front());
        npuCalls += isNpu ? 1 : 0;
        plans.push_back({std::move(piece), device, (isNpu ? kNpuCall : kCpuCall).str()});
      }
    }
    extraNpuCalls += isPlannedOnNpu && npuCalls > 1 ? npuCalls - 1 : 0;
    return success();
  }

  ModuleOp module;
  const System &system;
  const tfl::Subgraphs &subgraphs;
  const ModuleAnalyses &analyses;
  SymbolTable symbols;
  SmallVector<StringRef> deviceNames;
  /// Custom ops that are not wrapped in any call.
  llvm::DenseSet<Operation *> outside;
  /// Ops that go into a `cpu_call` even if the host's own calls are `npu_call`.
  llvm::DenseSet<Operation *> keptFromNpu;
  size_t movedControlFlow = 0, movedEarly = 0, extraNpuCalls = 0;
};

} // namespace

bool usesVendorCalls(const System &system) {
  return llvm::any_of(system.devices,
                      [](const Device &device) { return device.compositeName == kNpuCall; });
}

LogicalResult wrapInVendorCalls(ModuleOp module, const PlacementSettings &settings) {
  const System &system = settings.system;
  dropPositionalMetadata(module);
  if (failed(inlineVendorCalls(module, system.devices[system.host].name)))
    return failure();
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();

  if (subgraphs->inFileOrder().size() > 1)
    fillEmptyFunctions(*subgraphs, system.devices[system.host].name);
  ModuleAnalyses analyses(settings, *subgraphs);
  CallPlanner planner(module, system, *subgraphs, analyses);
  llvm::DenseMap<func::FuncOp, SmallVector<CompositePlan, 0>> plans;
  for (func::FuncOp function : subgraphs->callersFirst())
    if (failed(planner.plan(function, plans[function])))
      return failure();
  // LiteRT matches the n-th call in the file with the n-th body, so both need the same order.
  auto inFileOrder = llvm::map_to_vector<0>(
      subgraphs->inFileOrder(), [&](func::FuncOp function) { return std::move(plans[function]); });
  SmallVector<BuiltComposite> calls = buildComposites(module, inFileOrder, analyses);

  for (func::FuncOp function : subgraphs->inFileOrder())
    for (auto handle : llvm::to_vector(function.getOps<tfl::HandleOp>()))
      if (handle->use_empty())
        handle->erase();
  SymbolTable symbols(module);
  for (BuiltComposite call : calls)
    if (call.op.getName() == kCpuCall)
      keepUnusedResults(call, symbols);
  planner.reportChanges();
  return success();
}

} // namespace tac
