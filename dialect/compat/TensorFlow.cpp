#include "dialect/compat/TensorFlow.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/compat/QuantForkDialect.cpp.inc"
#include "dialect/compat/TensorFlowDialect.cpp.inc"
#include "dialect/compat/TensorFlowTypesDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/compat/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/compat/TensorFlow.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/compat/QuantFork.cpp.inc"

namespace tac::tf {

void TFDialect::initialize() { addOperations<IfOp>(); }

void QuantForkDialect::initialize() { addOperations<StatsOp>(); }

void TFTypeDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/compat/Types.cpp.inc"
      >();
}

} // namespace tac::tf
