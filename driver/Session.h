#pragma once

#include "driver/Diagnostics.h"
#include "driver/ModuleFiles.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

namespace tac {

/// One model in one MLIR context: it is read, and pipelines run on it. MLIR's flags for printing IR
/// and for timing apply to all of that, where a tool has registered them.
class Session {
public:
  /// The input must outlive the session. Warnings go to `log`.
  Session(llvm::MemoryBufferRef input, llvm::raw_ostream &log);

  llvm::Error read(bool dropUnknownFields);
  /// A pass manager for `run`. With `verifiesEachPass`, which is for passes that others have
  /// written or put together, the module is verified after each. Otherwise it is verified after the
  /// last.
  std::unique_ptr<mlir::PassManager> newPipeline(bool verifiesEachPass = false);
  llvm::Error run(mlir::PassManager &passes);
  /// Runs the passes that `add` adds to a new pipeline.
  llvm::Error run(llvm::function_ref<void(mlir::OpPassManager &)> add);

  bool isTflite() const;
  /// For a process that ends next, and so need not spend time on freeing the IR.
  void leak();

  llvm::MemoryBufferRef input;
  std::unique_ptr<mlir::MLIRContext> context;
  Diagnostics diagnostics;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::DefaultTimingManager timingManager;
  mlir::TimingScope timing;
};

} // namespace tac
