#include "transforms/partition/composites/CompositeBuilder.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Sources.h"

#include "flatbuffers/flexbuffers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

/// Copies constant operands into the body, where kernels must see them as constants. Returns the
/// remaining operands.
static SmallVector<Value> moveConstantsInside(func::CallOp call, func::FuncOp body) {
  Copier copier;
  OpBuilder builder = OpBuilder::atBlockBegin(&body.front());
  SmallVector<Value> inputs;
  llvm::BitVector moved;
  for (auto [operand, argument] : llvm::zip_equal(call.getOperands(), body.getArguments())) {
    moved.push_back(tfl::isConstant(operand));
    if (moved.back())
      argument.replaceAllUsesWith(copier.copyConstant(builder, operand));
    else
      inputs.push_back(operand);
  }
  (void)body.eraseArguments(moved);
  return inputs;
}

/// Marks the arguments that receive variable tensors. The body shares their memory with the caller,
/// and its kernels check the flag.
static void markVariables(ValueRange inputs, func::FuncOp body) {
  for (auto [input, argument] : llvm::zip_equal(inputs, body.getArguments()))
    if (tfl::isVariable(input)) {
      tfl::TensorFacts facts = tfl::factsOf(argument);
      facts.isVariable = UnitAttr::get(body.getContext());
      tfl::setFacts(argument, facts);
    }
}

static BuiltComposite convertCall(func::CallOp call, func::FuncOp body, StringRef name) {
  body->removeAttr(tfl::kInterfaceName);
  SmallVector<Value> inputs = moveConstantsInside(call, body);
  markVariables(inputs, body);
  body.walk([](Operation *op) { op->removeDiscardableAttr(tfl::kDebugIndex); });
  OpBuilder builder(call);
  tfl::CompositeOp composite = createComposite(builder, call.getLoc(), name, body, inputs);
  placeLike(composite, call);
  for (auto [inner, outer] :
       llvm::zip_equal(body.front().getTerminator()->getOperands(), composite.getResults()))
    tfl::copyIdentity(inner, outer);
  call.replaceAllUsesWith(composite);
  SmallVector<Value> operands(call.getOperands());
  call.erase();
  tfl::eraseUnreadConstants(operands);
  return {composite, body};
}

SmallVector<BuiltComposite> buildComposites(ModuleOp module,
                                            ArrayRef<SmallVector<CompositePlan, 0>> plans,
                                            const ModuleAnalyses &analyses) {
  Outliner outliner(module, Outliner::Variables::StayInCaller);
  SmallVector<BuiltComposite> built;
  for (ArrayRef<CompositePlan> ofFunction : plans) {
    auto clusters = llvm::map_to_vector<0>(ofFunction, [&](const CompositePlan &plan) {
      return legalizeBody(plan.ops, plan.device, analyses);
    });
    for (auto [call, plan] : llvm::zip_equal(outliner.outline(clusters), ofFunction))
      built.push_back(convertCall(call, outliner.calleeOf(call), plan.name));
  }
  if (!built.empty())
    tfl::requireRuntimeFor(built.front().op, module);
  return built;
}

tfl::CompositeOp createComposite(OpBuilder &builder, Location location, StringRef name,
                                 func::FuncOp body, ValueRange inputs) {
  SmallVector<Value> operands(inputs);
  if (operands.empty()) {
    Location unused = NameLoc::get(builder.getStringAttr(body.getSymName() + "/unused"));
    DenseIntElementsAttr zero = builder.getI32TensorAttr({0});
    operands.push_back(tfl::ConstOp::create(builder, unused, zero.getType(), zero));
    (void)body.insertArgument(0, zero.getType(), {}, unused);
  }
  // Pass an empty map: the runtime crashes without attributes, and readers expect a map.
  flexbuffers::Builder empty;
  empty.Map([] {});
  empty.Finish();
  return tfl::CompositeOp::create(
      builder, location, body.getResultTypes(), operands, builder.getStringAttr(name),
      FlatSymbolRefAttr::get(body),
      tfl::ConstBytesAttr::get(builder.getContext(), llvm::toStringRef(empty.GetBuffer())),
      builder.getStringAttr("FLEXBUFFERS"), /*version=*/nullptr);
}

} // namespace tac
