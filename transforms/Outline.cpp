#include "transforms/Calls.h"
#include "transforms/Passes.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_OUTLINE
#include "transforms/Passes.h.inc"

namespace {

struct Run {
  StringAttr device;
  SmallVector<Operation *> ops;
  func::FuncOp function;
};

/// Constants start no run and end none. An op with no device ends one.
SmallVector<Run, 0> findRuns(func::FuncOp function) {
  SmallVector<Run, 0> runs;
  StringAttr open;
  for (Operation &op : function.getOps()) {
    if (tfl::isSource(&op) || tfl::expandsConstant(&op))
      continue;
    StringAttr device = isa<func::CallOp, func::ReturnOp>(op) ? nullptr : tfl::deviceOf(&op);
    if (device && device != open)
      runs.push_back({device});
    if (device)
      runs.back().ops.push_back(&op);
    open = device;
  }
  return runs;
}

StringAttr commonestInferenceType(ArrayRef<Operation *> ops) {
  llvm::SmallMapVector<StringAttr, int, 4> counts;
  for (Operation *op : ops) {
    auto stated = op->getAttrOfType<StringAttr>(tfl::kInferenceType);
    ++counts[stated ? stated : StringAttr::get(op->getContext(), tfl::inferenceTypeOf(op))];
  }
  return llvm::max_element(counts, llvm::less_second())->first;
}

class RunOutliner {
public:
  RunOutliner(Run &run, Copier &copier)
      : run(run), copier(copier), body(*run.function.addEntryBlock()),
        builder(OpBuilder::atBlockEnd(&body)) {}

  void outline() {
    OpBuilder outer(run.ops.back()->getNextNode());
    Location location = run.function.getLoc();
    for (Operation *op : run.ops)
      op->moveBefore(&body, body.end());
    for (Operation *op : run.ops)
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
    run.function.setType(builder.getFunctionType(body.getArgumentTypes(), TypeRange(results)));
    run.function.setAllArgAttrs(argumentAttributes);
    auto call = func::CallOp::create(outer, location, run.function, arguments);
    for (StringRef name : {tfl::kDevice, tfl::kInferenceType, tfl::kInterfaceName})
      call->setDiscardableAttr(name, run.function->getDiscardableAttr(name));
    for (auto [inner, returned] : llvm::zip_equal(results, call.getResults()))
      inner.replaceUsesWithIf(
          returned, [&](OpOperand &use) { return !isInside(use.getOwner()->getBlock()); });
    builder.setInsertionPointToEnd(&body);
    func::ReturnOp::create(builder, location, results);
  }

private:
  bool isInside(Block *block) {
    return block == &body || run.function.getBody().isAncestor(block->getParent());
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
    // A variable must live where it is updated.
    if (producer && tfl::isSource(producer) && tfl::isVariable(outer) &&
        llvm::all_of(outer.getUsers(), [&](Operation *user) {
          return isInside(user->getBlock()) || isa<func::ReturnOp>(user);
        })) {
      producer->moveBefore(firstUser);
      return inner = outer;
    }
    arguments.push_back(outer);
    return inner = addArgumentLike(run.function, outer, argumentAttributes);
  }

  Run &run;
  Copier &copier;
  Block &body;
  OpBuilder builder;
  llvm::DenseMap<Value, Value> inside;
  SmallVector<Value> arguments;
  SmallVector<DictionaryAttr> argumentAttributes;
};

class Outline : public impl::OutlineBase<Outline> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    Copier copier(module);
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    size_t count = llvm::count_if(functions, tfl::isPartition);
    for (func::FuncOp function : functions) {
      if (function.isExternal() || tfl::deviceOf(function))
        continue;
      SmallVector<Run, 0> runs = findRuns(function);
      for (Run &run : runs) {
        run.function = declare(run, count++);
        symbols.insert(run.function);
      }
      // Going backwards, an operand still has the op that made it, and so its name and facts.
      for (Run &run : llvm::reverse(runs))
        RunOutliner(run, copier).outline();
      for (Operation &op : llvm::make_early_inc_range(function.front()))
        if (tfl::isSource(&op) && op.use_empty() && isa<NoneType>(op.getResult(0).getType()))
          op.erase();
    }
  }

  func::FuncOp declare(const Run &run, size_t number) {
    Builder builder(&getContext());
    std::string interface = "func_" + std::to_string(number);
    StringAttr type = commonestInferenceType(run.ops);
    auto function = func::FuncOp::create(
        builder.getUnknownLoc(),
        (interface + "_" + run.device.getValue() + "_" + type.getValue()).str(),
        builder.getFunctionType({}, {}));
    function.setPrivate();
    function->setAttr(tfl::kDevice, run.device);
    function->setAttr(tfl::kInferenceType, type);
    function->setAttr(tfl::kInterfaceName, builder.getStringAttr(interface));
    return function;
  }
};

} // namespace

} // namespace tac
