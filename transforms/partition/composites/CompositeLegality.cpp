#include "transforms/partition/composites/CompositeLegality.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/ControlFlow.h"
#include "dialect/ops/Opaque.h"

using namespace mlir;

namespace tac {

/// Whether the op's kernel may resize a result at run time, which fails inside a composite.
static bool computesShapes(tfl::Operator op) {
  bool isSizedByValues = op->hasTrait<tfl::trait::SizedByValues>();
  bool hasIndices = llvm::is_contained(op.getFacts().operandRoles, tfl::Role::Index);
  bool computes = op->hasTrait<tfl::trait::ReadsShapeOnly>() || (isSizedByValues && !hasIndices);
  bool onlySelects = op->hasTrait<tfl::trait::ReadsSelection>() && !isSizedByValues;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
    computes |= !element || !tfl::hasFixedWidth(*element);
    computes |= tensor.isResult
                    ? isa<tfl::CustomOp>(op) && !tfl::rankOf(tensor.value)
                    : tensor.role == tfl::Role::Index && !onlySelects &&
                          element != tfl::Element::Bool && !tfl::isConstant(tensor.value);
  });
  return computes;
}

StringRef whyIllegalInComposite(tfl::Operator op, const Legalizer &legalizer,
                                const tfl::Subgraphs &subgraphs) {
  if (llvm::any_of(op->getOperands(), tfl::isVariable) ||
      llvm::any_of(op->getResults(), tfl::isVariable))
    return "variable tensors, whose state a composite loses between calls";
  if (tfl::controlId(op) || !tfl::controlPredecessors(op).empty())
    return "an op with control edges, which cannot cross subgraphs";
  // Delegates preserve the order of stateful and control-flow ops, but not that of composites.
  if (isOrderedByState(op))
    return "state or control flow, whose order a delegate would not keep";
  if (legalizer.hasRunTimeSizes(op) || computesShapes(op) || tfl::isSizedLate(op))
    return "shapes that are computed at run time";
  if (readsBlockwiseConstant(op))
    return "weights that are quantized in blocks, whose scales are lost if a composite is inlined";
  for (func::FuncOp body : subgraphs.bodiesOf(op))
    for (tfl::Operator inner : body.getOps<tfl::Operator>())
      if (StringRef hazard = whyIllegalInComposite(inner, legalizer, subgraphs); !hazard.empty())
        return hazard;
  return "";
}

static bool isBlockwiseConstant(Value tensor) {
  return tfl::isConstant(tensor) && !isa<NoneType>(tensor.getType()) &&
         tfl::granularityOf(tfl::constantSource(tensor)->getResult(0)) ==
             tfl::Granularity::Blockwise;
}

bool readsBlockwiseConstant(Operation *op) {
  return llvm::any_of(op->getOperands(), isBlockwiseConstant);
}

bool isOrderedByState(Operation *op) {
  return !isMemoryEffectFree(op) && !isa<tfl::CustomOp, tfl::CompositeOp, tfl::GenericOp>(op);
}

bool isInspectedByKernel(func::FuncOp function, const tfl::Subgraphs &subgraphs) {
  return llvm::any_of(subgraphs.callersOf(function), [](Operation *caller) {
    auto generic = dyn_cast<tfl::GenericOp>(caller);
    return generic && generic.getKind() != "stablehlo_case" &&
           generic.getKind() != "stablehlo_while";
  });
}

} // namespace tac
