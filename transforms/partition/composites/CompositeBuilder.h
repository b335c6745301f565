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

/// Each list is of one function, in its order, and each partition must be legalizable. The bodies
/// are appended to the module in the order given, with their constants inside.
llvm::SmallVector<BuiltComposite>
buildComposites(mlir::ModuleOp module, llvm::ArrayRef<llvm::SmallVector<CompositePlan, 0>> plans,
                const ModuleAnalyses &analyses);

/// A composite that runs `body`. The kernel needs an input, so with no `inputs` it gets a constant
/// that the body ignores.
tfl::CompositeOp createComposite(mlir::OpBuilder &builder, mlir::Location location,
                                 llvm::StringRef name, mlir::func::FuncOp body,
                                 mlir::ValueRange inputs);

} // namespace tac
