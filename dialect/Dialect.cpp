#include "dialect/Dialect.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/decomp/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Transforms/InliningUtils.h"

#include "dialect/Dialect.cpp.inc"

using namespace mlir;

namespace tac::tfl {

#define TAC_OP_FAMILY(name) void add##name##Ops(TFLDialect &dialect);
#include "dialect/ops/Families.def"
#undef TAC_OP_FAMILY

namespace {

/// Any op may be inlined into a function.
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool shouldAnalyzeRecursively(Operation *) const final { return false; }
};

} // namespace

void TFLDialect::initialize() {
  addInterfaces<Inliner>();
  addOwnAttributes();
  addOwnTypes();
  addBytecodeInterface();
#define TAC_OP_FAMILY(name) add##name##Ops(*this);
#include "dialect/ops/Families.def"
#undef TAC_OP_FAMILY
  getContext()->loadDialect<tf::TFDialect, tf::TFTypeDialect>();
}

LogicalResult TFLDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == kResultFacts || attribute.getName() == kIntermediates)
    return verifyTensorFactsList(op, attribute);
  return verifyModelFact(op, attribute);
}

LogicalResult TFLDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned,
                                                   NamedAttribute attribute) {
  if (attribute.getName() != kArgumentFacts)
    return success();
  return verifyTensorFacts(op, attribute.getValue());
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<TFLDialect, tf::TFDialect, tf::TFTypeDialect, tf::QuantForkDialect,
                  tf::StableHLODialect, arith::ArithDialect, func::FuncDialect, quant::QuantDialect,
                  decomp::DecompDialect>();
  func::registerInlinerExtension(registry);
  registry.addExtension(
      +[](MLIRContext *, tf::TFDialect *dialect) { dialect->addInterfaces<Inliner>(); });
  registry.addExtension(
      +[](MLIRContext *, tf::QuantForkDialect *dialect) { dialect->addInterfaces<Inliner>(); });
  registry.addExtension(
      +[](MLIRContext *, tf::StableHLODialect *dialect) { dialect->addInterfaces<Inliner>(); });
}

} // namespace tac::tfl
