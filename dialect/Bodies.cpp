#include "dialect/Bodies.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/ops/ControlFlow.h"

using namespace mlir;

namespace tac::tfl {

func::CallOp forwardingCall(Region &region) {
  if (!region.hasOneBlock() || !llvm::hasNItems(region.front(), 2))
    return nullptr;
  Block &block = region.front();
  auto call = dyn_cast<func::CallOp>(block.front());
  bool forwards = call && !call->hasAttr(kInterfaceName) && isa<YieldOp>(block.back()) &&
                  llvm::equal(call.getOperands(), block.getArguments()) &&
                  llvm::equal(block.back().getOperands(), call.getResults());
  return forwards ? call : nullptr;
}

bool isForwardingCall(func::CallOp call) {
  return isa<WhileOp>(call->getParentOp()) && forwardingCall(*call->getParentRegion()) == call;
}

SmallVector<StringAttr, 2> bodyNames(Operation *op) {
  SmallVector<StringAttr, 2> names;
  // Ops with bodies take their effects from the body, so an op that declares effects has no body.
  if (isa<MemoryEffectOpInterface>(op))
    return names;
  if (auto once = dyn_cast<CallOnceOp>(op))
    return {once.getSessionInitFunctionAttr()};
  for (Region &region : op->getRegions())
    if (func::CallOp call = forwardingCall(region))
      names.push_back(call.getCalleeAttr().getAttr());
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (isa<FlatSymbolRefAttr>(attribute.getValue()) || attribute.getName() == kOptions)
      attribute.getValue().walk([&](FlatSymbolRefAttr body) { names.push_back(body.getAttr()); });
  return names;
}

FailureOr<Subgraphs> Subgraphs::of(ModuleOp module) {
  Subgraphs result;
  SmallVector<func::FuncOp> all;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    all.push_back(function);
    result.bySymbol[function.getSymNameAttr()] = function;
    if (!isPartition(function))
      result.functions.insert(function.getSymName() == "main" ? result.functions.begin()
                                                              : result.functions.end(),
                              function);
  }
  if (result.functions.empty())
    return module.emitError("the module holds no function");
  result.entries.insert(result.functions.front());
  for (const Signature &signature : signaturesOf(module))
    result.entries.insert(result.lookup(signature.function.getAttr()));

  llvm::DenseMap<func::FuncOp, SmallVector<func::FuncOp>> callees;
  llvm::DenseMap<func::FuncOp, size_t> callersLeft;
  for (func::FuncOp function : all)
    for (Operation &op : function.getOps())
      for (StringAttr name : bodyNames(&op)) {
        func::FuncOp body = result.lookup(name);
        if (!body)
          return op.emitOpError() << "runs @" << name.getValue() << ", which is not defined";
        result.callers[body].push_back(&op);
        callees[function].push_back(body);
        ++callersLeft[body];
      }

  for (func::FuncOp function : all)
    if (!callersLeft.contains(function))
      result.topological.push_back(function);
  for (size_t next = 0; next < result.topological.size(); ++next)
    for (func::FuncOp body : callees.lookup(result.topological[next]))
      if (--callersLeft[body] == 0)
        result.topological.push_back(body);
  for (func::FuncOp function : all)
    if (callersLeft.lookup(function) != 0)
      return emitError(function.getLoc())
             << "subgraph '" << subgraphName(function)
             << "' is part of a recursion, or is run by one; no runtime can execute that";
  return result;
}

SmallVector<func::FuncOp, 2> Subgraphs::bodiesOf(Operation *op) const {
  return llvm::map_to_vector<2>(bodyNames(op), [&](StringAttr name) { return lookup(name); });
}

ArrayRef<Operation *> Subgraphs::callersOf(func::FuncOp function) const {
  auto found = callers.find(function);
  return found == callers.end() ? ArrayRef<Operation *>() : found->second;
}

} // namespace tac::tfl
