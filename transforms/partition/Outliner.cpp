#include "transforms/partition/Outliner.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

SmallVector<Cluster, 0> runsOf(Block &block) {
  SmallVector<Cluster, 0> runs;
  std::pair<StringAttr, int32_t> open;
  for (Operation &op : block) {
    if (tfl::isSource(&op) || tfl::expandsConstant(&op))
      continue;
    StringAttr device = isa<func::CallOp, func::ReturnOp>(op) ? nullptr : tfl::deviceOf(&op);
    // A concurrent plan may have two partitions in a row on one device.
    std::pair own(device, tfl::partitionOf(&op));
    bool isNext = open.second != tfl::kNoPartition && own.second > open.second;
    if (device && (device != open.first || isNext))
      runs.emplace_back();
    else if (device)
      own.second = std::max(own.second, open.second);
    if (device)
      runs.back().push_back(&op);
    open = own;
  }
  return runs;
}

namespace {

StringAttr commonestInferenceType(ArrayRef<Operation *> ops) {
  llvm::SmallMapVector<StringAttr, int, 4> counts;
  for (Operation *op : ops) {
    auto stated = op->getAttrOfType<StringAttr>(tfl::kInferenceType);
    ++counts[stated ? stated : StringAttr::get(op->getContext(), tfl::inferenceTypeOf(op))];
  }
  return llvm::max_element(counts, llvm::less_second())->first;
}

class ClusterMover {
public:
  ClusterMover(const Cluster &ops, func::FuncOp function, Copier &copier,
               Outliner::Variables variables)
      : ops(ops), function(function), copier(copier), variables(variables),
        body(*function.addEntryBlock()), builder(OpBuilder::atBlockEnd(&body)) {}

  func::CallOp move() {
    OpBuilder outer(ops.back()->getNextNode());
    Location location = function.getLoc();
    for (Operation *op : ops)
      op->moveBefore(&body, body.end());
    for (Operation *op : ops)
      op->walk([&](Operation *user) {
        for (OpOperand &operand : user->getOpOperands())
          if (!isInside(operand.get().getParentBlock()))
            operand.set(bringIn(operand.get(), op));
      });

    SmallVector<Value> results;
    for (Operation &op : body)
      for (Value result : op.getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *u) { return !isInside(u->getBlock()); }))
          results.push_back(result);
    function.setType(builder.getFunctionType(body.getArgumentTypes(), TypeRange(results)));
    function.setAllArgAttrs(argumentAttributes);
    auto call = func::CallOp::create(outer, location, function, arguments);
    for (StringRef name : {tfl::kDevice, tfl::kInferenceType, tfl::kInterfaceName})
      call->setDiscardableAttr(name, function->getDiscardableAttr(name));
    for (auto [inner, returned] : llvm::zip_equal(results, call.getResults()))
      inner.replaceUsesWithIf(
          returned, [&](OpOperand &use) { return !isInside(use.getOwner()->getBlock()); });
    builder.setInsertionPointToEnd(&body);
    func::ReturnOp::create(builder, location, results);
    return call;
  }

private:
  bool isInside(Block *block) {
    return block == &body || function.getBody().isAncestor(block->getParent());
  }

  Value bringIn(Value outer, Operation *firstUser) {
    Value &inner = inside[outer];
    if (inner)
      return inner;
    Operation *producer = outer.getDefiningOp();
    builder.setInsertionPoint(firstUser);
    if (producer && producer->getNumOperands() == 0 &&
        (isa<tfl::HandleOp>(producer) || isa<NoneType>(outer.getType())))
      return inner = copier.copy(builder, producer)->getResult(0);
    if (variables == Outliner::Variables::MoveToCallee && producer && tfl::isSource(producer) &&
        tfl::isVariable(outer) && llvm::all_of(outer.getUsers(), [&](Operation *user) {
          return isInside(user->getBlock()) || isa<func::ReturnOp>(user);
        })) {
      producer->moveBefore(firstUser);
      return inner = outer;
    }
    arguments.push_back(outer);
    return inner = addArgumentLike(function, outer, argumentAttributes);
  }

  const Cluster &ops;
  func::FuncOp function;
  Copier &copier;
  Outliner::Variables variables;
  Block &body;
  OpBuilder builder;
  llvm::DenseMap<Value, Value> inside;
  SmallVector<Value> arguments;
  SmallVector<DictionaryAttr> argumentAttributes;
};

} // namespace

Outliner::Outliner(ModuleOp module, Variables variables)
    : symbols(module), copier(module),
      count(llvm::count_if(module.getOps<func::FuncOp>(), tfl::isPartition)), variables(variables) {
}

func::FuncOp Outliner::declare(const Cluster &cluster) {
  Builder builder(cluster.front()->getContext());
  std::string interface = "func_" + std::to_string(count++);
  StringAttr device = tfl::deviceOf(cluster.front());
  StringAttr type = commonestInferenceType(cluster);
  auto function = func::FuncOp::create(builder.getUnknownLoc(),
                                       tfl::implementationName(interface, device, type),
                                       builder.getFunctionType({}, {}));
  function.setPrivate();
  function->setAttr(tfl::kDevice, device);
  function->setAttr(tfl::kInferenceType, type);
  function->setAttr(tfl::kInterfaceName, builder.getStringAttr(interface));
  symbols.insert(function);
  return function;
}

SmallVector<func::CallOp> Outliner::outline(ArrayRef<Cluster> clusters) {
  if (clusters.empty())
    return {};
  Block *block = clusters.front().front()->getBlock();
  auto functions = llvm::map_to_vector(clusters, [&](const Cluster &c) { return declare(c); });
  SmallVector<func::CallOp> calls(clusters.size());
  // Outline in reverse, so that each operand still has its defining op, which holds its name and
  // facts.
  for (size_t index : llvm::reverse(llvm::seq(clusters.size())))
    calls[index] = ClusterMover(clusters[index], functions[index], copier, variables).move();
  for (Operation &op : llvm::make_early_inc_range(*block))
    if (tfl::isSource(&op) && op.use_empty() && isa<NoneType>(op.getResult(0).getType()))
      op.erase();
  return calls;
}

} // namespace tac
