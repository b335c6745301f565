#include "dialect/Dialect.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/decomp/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"

#include "dialect/Dialect.cpp.inc"

using namespace mlir;

namespace tac::tfl {

#define TAC_OP_FAMILY(name) void add##name##Ops(TFLDialect &dialect);
#include "dialect/ops/Families.def"
#undef TAC_OP_FAMILY

void TFLDialect::initialize() {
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
}

} // namespace tac::tfl
