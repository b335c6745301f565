// Unrolls counted loops. The trip count is found by running the loop on its small constant inputs.
#include "transforms/simplify/Passes.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/ControlFlow.h"
#include "transforms/simplify/Graph.h"
#include "transforms/simplify/ModuleChecks.h"
#include "transforms/simplify/OpCounts.h"
#include "transforms/simplify/UnusedBodies.h"
#include "transforms/simplify/shapes/OpInference.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_UNROLLLOOPS
#include "transforms/simplify/Passes.h.inc"

namespace {

using Infos = SmallVector<shapes::TensorInfo, 4>;

/// A loop is unrolled into at most this many ops.
constexpr size_t kMaxOps = 10'000;

/// Runs the function on the values that are known, and returns those of its results.
Infos run(func::FuncOp function, ArrayRef<shapes::TensorInfo> arguments) {
  DenseMap<Value, shapes::TensorInfo> known;
  for (auto [argument, info] : llvm::zip(function.getArguments(), arguments))
    known[argument] = info;
  auto infoOf = [&](Value tensor) {
    return tfl::isConstant(tensor) ? shapes::TensorInfo::statedFor(tensor) : known.lookup(tensor);
  };
  auto hasValues = [&](Value tensor) { return !infoOf(tensor).values.empty(); };
  for (tfl::Operator op : function.getOps<tfl::Operator>()) {
    if (!llvm::all_of(op->getOperands(), hasValues))
      continue;
    Infos operands = llvm::map_to_vector<4>(op->getOperands(), infoOf);
    for (auto [result, shape] :
         llvm::zip(op->getResults(), shapes::inferResultShapes(op, operands).shapes))
      if (shapes::TensorInfo info{shape}; info.isSmall())
        known[result] = {shape, shapes::inferValues(result, info, operands)};
  }
  return llvm::map_to_vector<4>(function.front().getTerminator()->getOperands(), infoOf);
}

bool isPureThroughout(func::FuncOp function) {
  return llvm::all_of(function.front().without_terminator(),
                      [](Operation &op) { return simplify::isPureAndUnordered(&op); });
}

/// Returns 0 unless the loop is counted, and short enough.
size_t tripsOf(tfl::WhileOp loop, func::FuncOp condition, func::FuncOp body) {
  Infos carried = llvm::map_to_vector<4>(loop.getInputs(), shapes::TensorInfo::statedFor);
  size_t ops = std::max<size_t>(llvm::range_size(body.getOps<tfl::Operator>()), 1);
  for (size_t trips = 0; trips * ops <= kMaxOps; ++trips) {
    std::optional<shapes::Shape> goesOn = run(condition, carried).front().integers();
    if (goesOn != shapes::Shape{1})
      return goesOn == shapes::Shape{0} ? trips : 0;
    carried = run(body, carried);
  }
  return 0;
}

/// Whether the body gives one tensor for two loop variables, or one variable for another. LiteRT
/// then shares their memory, and the loop's results are not those of its trips written out.
bool aliasesVariables(func::FuncOp body) {
  ValueRange yielded = body.front().getTerminator()->getOperands();
  return llvm::any_of(llvm::enumerate(yielded), [&](auto entry) {
    auto argument = dyn_cast<BlockArgument>(entry.value());
    return llvm::count(yielded, entry.value()) > 1 ||
           (argument && argument.getArgNumber() != entry.index());
  });
}

/// Whether each result of the loop that is used can be replaced by what the body gives for it.
bool canReplaceResults(tfl::WhileOp loop, func::FuncOp body) {
  ValueRange yielded = body.front().getTerminator()->getOperands();
  for (auto [position, result, value] : llvm::enumerate(loop.getOutputs(), yielded)) {
    bool isOwn = value.getDefiningOp() && !tfl::isConstant(value);
    bool isPassedOn = value == body.getArgument(position) && !simplify::isReturned(result) &&
                      !simplify::isDequantizedAndReturned(result) &&
                      loop.getInputs()[position].getType() == result.getType();
    if (!result.use_empty() && !isOwn && !isPassedOn)
      return false;
  }
  return true;
}

void unroll(tfl::WhileOp loop, func::FuncOp body, size_t trips) {
  OpBuilder builder(loop);
  IRMapping copies;
  SmallVector<Value> carried(loop.getInputs());
  for (size_t trip = 0; trip < trips; ++trip) {
    copies.map(body.getArguments(), carried);
    for (Operation &op : body.front().without_terminator()) {
      // All trips share the constants.
      bool isConstant = tfl::isSource(&op) || tfl::expandsConstant(&op);
      if (isConstant && trip > 0)
        continue;
      Operation *copy = builder.clone(op, copies);
      if (double share = tfl::sensitivityOf(copy); share != 0)
        copy->setAttr(tfl::kSensitivity,
                      builder.getF64FloatAttr(share / static_cast<double>(trips)));
      for (Value result : copy->getResults())
        if (StringRef name = tfl::tensorName(result); !name.empty() && !isConstant)
          tfl::rename(result, builder.getStringAttr(name + "/trip_" + Twine(trip)));
    }
    for (auto [value, yielded] :
         llvm::zip_equal(carried, body.front().getTerminator()->getOperands()))
      value = copies.lookup(yielded);
  }
  for (auto [result, value, input] :
       llvm::zip_equal(loop.getOutputs(), carried, loop.getInputs())) {
    if (!result.use_empty() && value != input) {
      value.setType(result.getType());
      tfl::copyIdentity(result, value);
    }
    result.replaceAllUsesWith(value);
  }
  loop.erase();
}

class UnrollLoops : public impl::UnrollLoopsBase<UnrollLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<tfl::Subgraphs> subgraphs = normalSubgraphsOf(module, getArgument());
    if (failed(subgraphs))
      return signalPassFailure();
    if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
      return;
    DictionaryAttr counts = countOps(module);
    DenseSet<StringAttr> unused;
    for (func::FuncOp function : llvm::reverse(subgraphs->callersFirst()))
      for (tfl::WhileOp loop : llvm::make_early_inc_range(function.getOps<tfl::WhileOp>())) {
        SmallVector<func::FuncOp, 2> bodies = subgraphs->bodiesOf(loop);
        if (bodies.size() != 2 || !llvm::all_of(bodies, isPureThroughout) || tfl::controlId(loop) ||
            !tfl::controlPredecessors(loop).empty() ||
            llvm::any_of(loop.getInputs(), tfl::isVariable) || aliasesVariables(bodies[1]) ||
            !canReplaceResults(loop, bodies[1]))
          continue;
        if (size_t trips = tripsOf(loop, bodies[0], bodies[1])) {
          unused.insert_range(tfl::bodyNames(loop));
          unroll(loop, bodies[1], trips);
          recordOpsBefore(module, counts);
        }
      }
    eraseBodiesLeftUnused(module, unused);
  }
};

} // namespace

} // namespace tac
