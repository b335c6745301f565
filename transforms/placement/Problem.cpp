#include "transforms/placement/Problem.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/placement/FormatAlternatives.h"
#include "transforms/placement/Implementations.h"
#include "transforms/placement/IoPlacement.h"
#include "transforms/placement/TensorForms.h"

#include <cmath>
#include <map>

using namespace mlir;

namespace tac {

namespace {

using solver::kNone;

class ProblemBuilder {
public:
  ProblemBuilder(ModuleOp module, tfl::Subgraphs subgraphs, const PlacementSettings &settings)
      : module(module), settings(settings), system(settings.system), model(std::move(subgraphs)),
        problem(model.problem), functions(model.subgraphs.inFileOrder()),
        signatures(tfl::signaturesOf(module)), usedInputs(system.inputs.size()),
        usedOutputs(system.outputs.size()) {}

  FailureOr<ModelProblem> run(std::shared_ptr<FormatAlternatives> formats) {
    model.formats = std::move(formats);
    addDevices();
    Implementations implementations(model, settings);
    if (settings.formats && failed(prepareFormats(implementations.legalizer())))
      return failure();
    for (func::FuncOp function : functions)
      if (failed(addSequence(function)))
        return failure();
    if (failed(addRewriteChoices(model, system)))
      return failure();
    splitChoicesByNeighbours(model, implementations, system);
    if (model.formats)
      model.formats->addChoices(model, implementations.legalizer(), settings);
    addRemovalChoices(model);
    addFirstRefusalConditions(model, implementations, settings);
    if (failed(implementations.reportStaleRewrite()))
      return failure();
    for (auto [op, node] : llvm::zip_equal(model.ops, problem.nodes))
      if (node.choices.empty())
        return reportUnsupported(cast<tfl::Operator>(op));
    countRuns();
    if (model.formats)
      tensorForms.emplace(model, implementations.legalizer(), system);
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
      addTensors(sequence);
    markUnreadTensors();
    if (failed(checkAllUsed(system.inputs, usedInputs, "input")) ||
        failed(checkAllUsed(system.outputs, usedOutputs, "output")))
      return failure();
    if (llvm::any_of(system.devices, [](const Device &d) { return d.maxWeightBytes.has_value(); }))
      addWeights(model, implementations);
    addStateRules(model, settings);
    if (failed(addExclusions(model, implementations, system)) ||
        failed(implementations.reportStaleRewrite()))
      return failure();
    return std::move(model);
  }

private:
  LogicalResult prepareFormats(const Legalizer &legalizer) {
    if (!model.formats) {
      auto formats = FormatAlternatives::create(module, *settings.formats);
      if (failed(formats))
        return failure();
      model.formats = *formats;
    }
    if (model.formats)
      model.absorbed = absorbableConversions(model.subgraphs, legalizer, system);
    return success();
  }

  void addDevices() {
    problem.host = system.host;
    problem.devices = solverDevicesOf(system);
    for (const Device &device : system.devices)
      names.push_back(StringAttr::get(module.getContext(), device.name));
    boundaries.resize(system.devices.size(), kNone);
  }

  int addNode(Operation *op, solver::Node node) {
    problem.nodes.push_back(std::move(node));
    model.ops.push_back(op);
    return problem.nodeCount() - 1;
  }

  /// Whether the op is in a number format that many kernels lack, and that can be converted.
  static bool hasOtherFormats(tfl::Operator op) {
    auto isExpanded = [](Value operand) {
      return operand.getDefiningOp() && tfl::expandsConstant(operand.getDefiningOp());
    };
    return op.getQuantizationSpec().rule != tfl::ScaleRule::None &&
           (tfl::isHybrid(op) || tfl::precisionOf(op) == "u8" ||
            llvm::any_of(op->getOperands(), isExpanded));
  }

  LogicalResult reportUnsupported(tfl::Operator op) {
    InFlightDiagnostic error = op->emitError()
                               << "no device can run this " << printable(tfl::displayKind(op));
    if (auto reasons = op->getAttrOfType<DictionaryAttr>(tfl::kUnsupported))
      for (NamedAttribute reason : reasons)
        if (auto text = dyn_cast<StringAttr>(reason.getValue()))
          error << "; " << reason.getName().getValue() << ": " << text.getValue();
    error << "; ";
    if (hasOtherFormats(op))
      error << "convert the model with --calibration and --quantize=int8, ";
    return error << "replace the op in the source, or add a rule to the host's target if the host "
                    "has a kernel for it";
  }

  LogicalResult addOp(tfl::Operator op, int sequence) {
    auto supported = op->getAttrOfType<ArrayAttr>(tfl::kSupported);
    if (!supported)
      return op->emitError("this op is not annotated; run tac-annotate before tac-place");
    solver::Node node{{}, sequence};
    // The solver breaks ties towards the first choice, so that is the host.
    for (int offset = 0; offset < system.deviceCount(); ++offset) {
      int device = (system.host + offset) % system.deviceCount();
      if (!llvm::is_contained(supported, names[device]))
        continue;
      llvm::Expected<double> microseconds = system.devices[device].costs.microseconds(op);
      if (!microseconds)
        return op->emitError() << names[device].getValue() << " supports " << op.getBuiltinName()
                               << ", but " << llvm::toString(microseconds.takeError());
      node.choices.push_back({device, toTicks(*microseconds)});
    }

    model.nodes[op] = addNode(op, std::move(node));
    model.variants.emplace_back(1);
    problem.sequences.back().nodes.push_back(problem.nodeCount() - 1);
    return success();
  }

  LogicalResult addSequence(func::FuncOp function) {
    int sequence = problem.sequenceCount();
    problem.sequences.emplace_back().mayReorder = !hasArenaPlan;
    if (!function.getBody().hasOneBlock())
      return emitError(function.getLoc(), "a subgraph is one block, and this function has more");
    for (Operation &op : function.front().without_terminator()) {
      if (tfl::isSource(&op) || tfl::expandsConstant(&op) || model.absorbed.contains(&op))
        continue;
      auto runnable = dyn_cast<tfl::Operator>(op);
      bool hasOpenRegion = llvm::any_of(
          op.getRegions(), [](Region &r) { return !r.empty() && !tfl::forwardingCall(r); });
      if (!runnable || hasOpenRegion)
        return op.emitOpError(
            "is not an operator of a .tflite file as it stands; run tac-normalize "
            "and tac-inline-calls first, or remove it");
      if (failed(addOp(runnable, sequence)))
        return failure();
    }
    return success();
  }

  void countRuns() {
    llvm::DenseMap<Operation *, solver::Sequence *> sequences;
    for (auto [function, sequence] : llvm::zip_equal(functions, problem.sequences))
      sequences[function] = &sequence;
    for (func::FuncOp function : model.subgraphs.callersFirst()) {
      solver::Sequence *sequence = sequences.lookup(function);
      if (!sequence)
        continue;
      bool isEntry = model.subgraphs.isEntry(function);
      sequence->runs = isEntry ? 1 : 0;
      for (Operation *caller : model.subgraphs.callersOf(function)) {
        auto node = model.nodes.find(caller);
        if (node == model.nodes.end())
          continue;
        int64_t callerRuns = problem.runs(problem.nodes[node->second].sequence);
        sequence->runs =
            solver::add(sequence->runs, solver::multiply(callerRuns, bodyRuns(caller, system)));
        problem.calls.push_back({node->second,
                                 static_cast<int>(sequence - problem.sequences.data()),
                                 bodyRuns(caller, system)});
        if (!isEntry && sequence->caller == kNone)
          sequence->caller = node->second;
      }
    }
  }

  /// The node at which an argument starts or a result ends.
  int boundaryOf(int sequence, unsigned position, bool isInput) {
    if (int caller = problem.sequences[sequence].caller; caller != kNone)
      return caller;
    func::FuncOp function = functions[sequence];
    int device = system.host;
    ArrayRef<IoPlacement> placements = isInput ? system.inputs : system.outputs;
    for (auto [index, placement] : llvm::enumerate(placements))
      if (model.subgraphs.isEntry(function) &&
          isNamed(placement, signatures, function, position, isInput)) {
        device = placement.device;
        (isInput ? usedInputs : usedOutputs)[index] = true;
      }
    if (boundaries[device] == kNone)
      boundaries[device] = addNode(nullptr, {{{device}}});
    return boundaries[device];
  }

  LogicalResult checkAllUsed(ArrayRef<IoPlacement> placements, const std::vector<bool> &used,
                             StringRef what) {
    for (auto [index, placement] : llvm::enumerate(placements))
      if (!used[index])
        return emitError(UnknownLoc::get(module.getContext()))
               << placement.origin << " matches no " << what << " of the model; check its name";
    return success();
  }

  int moveTableFor(double bytes) {
    auto [entry, isNew] = moveTables.try_emplace(bytes, problem.moveTables.size());
    if (isNew) {
      auto &table = problem.moveTables.emplace_back();
      for (int from = 0; from < system.deviceCount(); ++from)
        for (int to = 0; to < system.deviceCount(); ++to)
          table.push_back(toTicks(system.moveMicroseconds(from, to, bytes)));
    }
    return entry->second;
  }

  void addTensor(Value value, int producer, int sequence, ArrayRef<int> resultNodes) {
    if (value.use_empty() || isa<NoneType>(value.getType()))
      return;
    solver::Tensor tensor{producer, {}, sequence};
    if (tensorForms) {
      tensorForms->describe(tensor, value, resultNodes);
    } else {
      for (OpOperand &use : value.getUses()) {
        auto user = model.nodes.find(use.getOwner());
        tensor.consumers.push_back(user != model.nodes.end() ? user->second
                                                             : resultNodes[use.getOperandNumber()]);
      }
      tensor.moves = moveTableFor(tfl::byteSize(value));
    }
    llvm::sort(tensor.consumers);
    tensor.consumers.erase(llvm::unique(tensor.consumers), tensor.consumers.end());
    problem.tensors.push_back(std::move(tensor));
    model.values.push_back(value);
  }

  void addTensors(int sequence) {
    func::FuncOp function = functions[sequence];
    SmallVector<int> resultNodes;
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      resultNodes.push_back(boundaryOf(sequence, result.getOperandNumber(), false));
    for (BlockArgument argument : function.getArguments())
      addTensor(argument, boundaryOf(sequence, argument.getArgNumber(), true), sequence,
                resultNodes);
    for (int node : problem.sequences[sequence].nodes)
      for (Value result : model.ops[node]->getResults())
        addTensor(result, node, sequence, resultNodes);
  }

  void markUnreadTensors() {
    llvm::DenseMap<Value, SmallVector<solver::Use, 0>> unread;
    for (auto [node, variants] : llvm::enumerate(model.variants))
      for (auto [index, variant] : llvm::enumerate(variants))
        if (DenseI32ArrayAttr positions = variant.rewrite.unread)
          for (int32_t position : positions.asArrayRef())
            unread[model.ops[node]->getOperand(position)].push_back(
                {static_cast<int>(node), static_cast<int>(index)});
    for (auto [tensor, value] : llvm::zip_equal(problem.tensors, model.values))
      tensor.unreadBy = unread.lookup(value);
  }

  ModuleOp module;
  const PlacementSettings &settings;
  const System &system;
  ModelProblem model;
  solver::Problem &problem;
  ArrayRef<func::FuncOp> functions;
  SmallVector<tfl::Signature, 0> signatures;
  bool hasArenaPlan = tfl::hasMetadata(module, tfl::kArenaPlanEntry);
  std::vector<bool> usedInputs, usedOutputs;
  /// By device.
  SmallVector<StringAttr> names;
  SmallVector<int> boundaries;
  std::map<double, int> moveTables;
  std::optional<TensorForms> tensorForms;
};

} // namespace

solver::Cost toTicks(double microseconds) {
  double ticks = std::round(microseconds * kTicksPerMicrosecond);
  return ticks < static_cast<double>(solver::kMaxCost) ? static_cast<solver::Cost>(ticks)
                                                       : solver::kMaxCost;
}

std::vector<solver::Device> solverDevicesOf(const System &system) {
  std::vector<solver::Device> devices;
  devices.reserve(system.devices.size());
  for (const Device &device : system.devices)
    devices.push_back({toTicks(device.costs.launchMicroseconds()), device.maxPartitions,
                       device.minPartitionOps, device.maxWeightBytes});
  return devices;
}

int64_t bodyRuns(Operation *op, const System &system) {
  if (op->hasTrait<tfl::trait::RunsOnce>())
    return 0;
  if (auto recorded = op->getAttrOfType<IntegerAttr>(tfl::kTrips);
      recorded && system.usesRecordedTrips)
    return std::max<int64_t>(recorded.getValue().getSExtValue(), 1);
  return op->hasTrait<tfl::trait::Loops>() ? system.tripCount : 1;
}

FailureOr<ModelProblem> buildProblem(ModuleOp module, const PlacementSettings &settings,
                                     std::shared_ptr<FormatAlternatives> formats) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();
  return ProblemBuilder(module, std::move(*subgraphs), settings).run(std::move(formats));
}

} // namespace tac
