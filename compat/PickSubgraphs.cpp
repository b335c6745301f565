#include "compat/Passes.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_PICKSUBGRAPHS
#include "compat/Passes.h.inc"

namespace {

/// Hybrid functions have float inputs and outputs, so they count as FLOAT.
constexpr std::array<StringRef, 3> kPrecisions = {"FLOAT", "QUANTIZED_INT8", "QUANTIZED_UINT8"};

int precisionOf(StringRef inferenceType) {
  return static_cast<int>((llvm::find(kPrecisions, inferenceType) - kPrecisions.begin()) %
                          kPrecisions.size());
}

/// The functions that implement one interface, and the solver's choice for each.
struct Versions {
  SmallVector<func::FuncOp, 4> functions;
  SmallVector<solver::Choice, 4> choices;
};
using Interfaces = llvm::DenseMap<Attribute, Versions>;

/// The placement problem for one block. Its nodes are the calls, and the other ops, which are fixed
/// to the host.
class BlockProblem {
public:
  BlockProblem(Block &block, const System &system) : block(block), system(system) {
    problem.host = system.host;
    problem.forms = kPrecisions.size();
    problem.devices = solverDevicesOf(system);
    problem.sequences.emplace_back().mayReorder = false;
    problem.nodes.push_back({{{system.host}}});
  }

  void addNode(Operation *op, ArrayRef<solver::Choice> choices) {
    nodes[op] = problem.nodeCount();
    problem.sequences.front().nodes.push_back(problem.nodeCount());
    problem.nodes.push_back({SmallVector<solver::Choice, 4>(choices), 0});
  }

  std::optional<llvm::DenseMap<Operation *, int>> solve(solver::Options options) {
    if (!system.hasFreeInputsAndOutputs)
      for (Value argument : block.getArguments())
        addTensor(argument, kBoundary);
    for (Operation &op : block)
      if (auto node = nodes.find(&op); node != nodes.end())
        for (Value result : op.getResults())
          addTensor(result, node->second);
    options.strategy = solver::Strategy::Optimal;
    std::optional<solver::Plan> plan = solver::solve(problem, options).plan;
    if (!plan)
      return std::nullopt;
    llvm::DenseMap<Operation *, int> choices;
    for (auto [op, node] : nodes)
      choices[op] = plan->choices[node];
    return choices;
  }

private:
  static constexpr int kBoundary = 0;

  void addTensor(Value value, int producer) {
    solver::Tensor tensor{producer, {}, 0, static_cast<int>(problem.moveTables.size())};
    for (Operation *user : value.getUsers()) {
      int consumer = nodes.lookup_or(block.findAncestorOpInBlock(*user), kBoundary);
      if (consumer != kBoundary || !system.hasFreeInputsAndOutputs)
        tensor.consumers.push_back(consumer);
    }
    llvm::sort(tensor.consumers);
    tensor.consumers.erase(llvm::unique(tensor.consumers), tensor.consumers.end());
    if (tensor.consumers.empty() || !isa<TensorType>(value.getType()))
      return;
    // Every node holds the tensor in its own precision.
    for (int node : llvm::concat<int>(MutableArrayRef(producer), tensor.consumers))
      for (int format = 1; format < problem.forms; ++format)
        tensor.forms.push_back({node, format, format});
    llvm::sort(tensor.forms);
    auto &table = problem.moveTables.emplace_back();
    double conversion = system.conversionUsPerElement * tfl::elementCount(value);
    double bytes = tfl::byteSize(value);
    int count = problem.forms;
    for (int from = 0; from < problem.siteCount(); ++from)
      for (int to = 0; to < problem.siteCount(); ++to)
        table.push_back(toTicks(system.moveMicroseconds(from / count, to / count, bytes) +
                                (from % count == to % count ? 0 : conversion)));
    problem.tensors.push_back(std::move(tensor));
  }

  Block &block;
  const System &system;
  solver::Problem problem;
  llvm::DenseMap<Operation *, int> nodes;
};

class PickSubgraphs : public impl::PickSubgraphsBase<PickSubgraphs> {
  LogicalResult run(ModuleOp module) override {
    Interfaces interfaces;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (Attribute name = function->getAttr(tfl::kInterfaceName))
        if (failed(addVersion(function, interfaces[name])))
          return failure();
    return failure(module.walk([&](Block *block) -> WalkResult { return pick(*block, interfaces); })
                       .wasInterrupted());
  }

  LogicalResult addVersion(func::FuncOp function, Versions &versions) const {
    auto cost = function->getAttrOfType<FloatAttr>(kCost);
    auto type = function->getAttrOfType<StringAttr>(tfl::kInferenceType);
    if (!cost || !(cost.getValueAsDouble() >= 0) || !type || !tfl::deviceOf(function))
      return function.emitError() << "this version needs " << tfl::kDevice << ", "
                                  << tfl::kInferenceType << " and a " << kCost
                                  << " of 0 or more; run -tfl-compute-cost first";
    if (!versions.functions.empty() &&
        versions.functions.front().getFunctionType() != function.getFunctionType())
      return function.emitError("the versions of one interface must have one type");
    FailureOr<int> device = deviceNamed(tfl::deviceOf(function), function.getLoc());
    if (failed(device))
      return failure();
    int ops = 0;
    function.walk([&](tfl::Operator op) { ops += tfl::expandsConstant(op) ? 0 : 1; });
    versions.functions.push_back(function);
    versions.choices.push_back({.device = *device,
                                .cost = toTicks(cost.getValueAsDouble()),
                                .format = precisionOf(type),
                                .ops = std::max(ops, 1)});
    return success();
  }

  LogicalResult pick(Block &block, const Interfaces &interfaces) const {
    auto interfaceOf = [](func::CallOp call) { return call->getAttr(tfl::kInterfaceName); };
    auto calls = llvm::filter_to_vector(block.getOps<func::CallOp>(), interfaceOf);
    if (calls.empty())
      return success();
    BlockProblem problem(block, system());
    for (Operation &op : block.without_terminator()) {
      auto call = dyn_cast<func::CallOp>(op);
      if (call && interfaceOf(call) && !interfaces.contains(interfaceOf(call)))
        return call.emitError() << "no function has the interface name " << interfaceOf(call);
      if (call && interfaceOf(call))
        problem.addNode(call, interfaces.at(interfaceOf(call)).choices);
      else if (!tfl::isSource(&op) && !tfl::expandsConstant(&op))
        problem.addNode(&op,
                        solver::Choice{system().host, 0, precisionOf(tfl::inferenceTypeOf(&op))});
    }
    auto choices = problem.solve(settings->solver);
    if (!choices)
      return calls.front().emitError("no choice of versions meets the devices' partition limits");
    for (func::CallOp call : calls) {
      func::FuncOp version = interfaces.at(interfaceOf(call)).functions[choices->at(call)];
      call.setCallee(version.getSymName());
      for (StringRef name : {tfl::kDevice, tfl::kInferenceType})
        call->setDiscardableAttr(name, version->getAttr(name));
    }
    return success();
  }
};

} // namespace

} // namespace tac::compat
