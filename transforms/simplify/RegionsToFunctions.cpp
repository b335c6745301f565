#include "transforms/simplify/RegionsToFunctions.h"

#include "transforms/simplify/Calls.h"

#include "dialect/Bodies.h"
#include "dialect/TensorFacts.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/ops/ControlFlow.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tac {

namespace {

class RegionMover {
public:
  explicit RegionMover(ModuleOp module) : symbols(module), copier(module) {}

  void convert(tfl::WhileOp loop) {
    if (tfl::forwardingCall(loop.getCond()) && tfl::forwardingCall(loop.getBody()))
      return;
    SmallVector<Value> passed = capturedBy(loop);
    OpBuilder builder(loop);
    auto operands = llvm::to_vector(llvm::concat<Value>(loop.getOperands(), passed));
    SmallVector<Type> types(loop.getResultTypes());
    llvm::append_range(types, TypeRange(passed));
    OperationState state(loop.getLoc(), loop->getName(), operands, types,
                         loop->getAttrDictionary().getValue());
    for (Region &region : loop->getRegions()) {
      bool isBody = &region == &loop.getBody();
      func::FuncOp function = moveOut(region, isBody ? "while_body" : "while_cond", passed, isBody);
      Block &block = state.addRegion()->emplaceBlock();
      for (Type type : function.getArgumentTypes())
        block.addArgument(type, loop.getLoc());
      OpBuilder inner(loop.getContext());
      inner.setInsertionPointToEnd(&block);
      auto call = func::CallOp::create(inner, loop.getLoc(), function, block.getArguments());
      tfl::YieldOp::create(inner, loop.getLoc(), call.getResults());
    }
    state.attributes.erase(tfl::kResultFacts);
    replace(loop, builder.create(state));
  }

  void convert(tfl::RegionIfOp branch) {
    SmallVector<Value> passed = capturedBy(branch);
    func::FuncOp onTrue = moveOut(branch.getThenRegion(), "if_then", passed, false);
    func::FuncOp onFalse = moveOut(branch.getElseRegion(), "if_else", passed, false);
    OpBuilder builder(branch);
    auto op =
        tf::IfOp::create(builder, branch.getLoc(), branch.getResultTypes(), branch.getCondition(),
                         passed, onTrue.getSymName(), onFalse.getSymName(), nullptr);
    op->setDiscardableAttrs(branch->getDiscardableAttrDictionary());
    replace(branch, op);
  }

private:
  static void replace(Operation *old, Operation *replacement) {
    for (auto [from, to] : llvm::zip(old->getResults(), replacement->getResults())) {
      tfl::setFacts(to, tfl::factsOf(from));
      from.replaceAllUsesWith(to);
    }
    old->erase();
  }

  /// Clones captured constants into the op's regions, and returns the other captured values.
  SmallVector<Value> capturedBy(Operation *op) {
    llvm::SetVector<Value> passed;
    for (Region &region : op->getRegions()) {
      llvm::SetVector<Value> used;
      getUsedValuesDefinedAbove(region, used);
      OpBuilder builder = OpBuilder::atBlockBegin(&region.front());
      for (Value value : used)
        if (tfl::isConstant(value))
          replaceAllUsesInRegionWith(value, copier.copyConstant(builder, value), region);
        else
          passed.insert(value);
    }
    return SmallVector<Value>(passed.getArrayRef());
  }

  func::FuncOp moveOut(Region &region, StringRef name, ArrayRef<Value> passed, bool returnsPassed) {
    Location location = region.getParentOp()->getLoc();
    Builder builder(region.getContext());
    auto function = func::FuncOp::create(location, name, builder.getFunctionType({}, {}));
    function.setPrivate();
    function.getBody().takeBody(region);
    Block &block = function.front();
    Operation *yield = block.getTerminator();
    SmallVector<DictionaryAttr> attributes(block.getNumArguments(), builder.getDictionaryAttr({}));
    for (Value value : passed) {
      Value argument = addArgumentLike(function, value, attributes);
      replaceAllUsesInRegionWith(value, argument, function.getBody());
      if (returnsPassed)
        yield->insertOperands(yield->getNumOperands(), argument);
    }
    function.setType(builder.getFunctionType(block.getArgumentTypes(), yield->getOperandTypes()));
    function.setAllArgAttrs(attributes);
    OpBuilder end(yield);
    func::ReturnOp::create(end, yield->getLoc(), yield->getOperands());
    yield->erase();
    symbols.insert(function);
    return function;
  }

  SymbolTable symbols;
  Copier copier;
};

} // namespace

void turnRegionsIntoFunctions(ModuleOp module) {
  SmallVector<Operation *> innermostFirst;
  module.walk([&](Operation *op) {
    if (isa<tfl::WhileOp, tfl::RegionIfOp>(op))
      innermostFirst.push_back(op);
  });
  if (innermostFirst.empty())
    return;
  RegionMover mover(module);
  for (Operation *op : innermostFirst)
    if (auto loop = dyn_cast<tfl::WhileOp>(op))
      mover.convert(loop);
    else
      mover.convert(cast<tfl::RegionIfOp>(op));
}

} // namespace tac
