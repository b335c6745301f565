// Turns partitions into STABLEHLO_COMPOSITE ops.
#pragma once

#include "transforms/partition/composites/LegalizeBody.h"

#include "dialect/ops/ControlFlow.h"

namespace tac {

/// Consecutive ops that are to become one composite.
struct CompositePlan {
  Cluster ops;
  int device;
  std::string name;
};

struct BuiltComposite {
  tfl::CompositeOp op;
  mlir::func::FuncOp body;
};

/// Builds a composite for each plan. Each inner list covers one function, in block order, and each
/// partition must be legalizable. The bodies contain their constants, and are appended to the
/// module in the order given.
llvm::SmallVector<BuiltComposite>
buildComposites(mlir::ModuleOp module, llvm::ArrayRef<llvm::SmallVector<CompositePlan, 0>> plans,
                const ModuleAnalyses &analyses);

/// Creates a composite that runs `body`. The kernel needs at least one input, so if `inputs` is
/// empty it gets a constant that the body ignores.
tfl::CompositeOp createComposite(mlir::OpBuilder &builder, mlir::Location location,
                                 llvm::StringRef name, mlir::func::FuncOp body,
                                 mlir::ValueRange inputs);

} // namespace tac
