#pragma once

#include "driver/Diagnostics.h"
#include "driver/ModuleFiles.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

namespace tac {

/// Owns one model and its MLIR context, and runs pipelines on it. MLIR's IR printing and timing
/// flags apply if the tool has registered them.
class Session {
public:
  /// The input must outlive the session. Warnings go to `log`.
  Session(llvm::MemoryBufferRef input, llvm::raw_ostream &log);

  llvm::Error read(bool dropUnknownFields);
  /// Creates a pass manager for `run`, which verifies the module after the last pass.
  /// `verifiesEachPass` verifies after every pass, and is meant for user-supplied pipelines.
  mlir::PassManager &newPipeline(bool verifiesEachPass = false);
  llvm::Error run(mlir::PassManager &passes);
  /// Runs the passes that `add` adds to a new pipeline.
  llvm::Error run(llvm::function_ref<void(mlir::OpPassManager &)> add);

  llvm::Error verify();

  bool isTflite() const;
  /// Skips freeing the IR, which saves time if the process is about to exit.
  void leak();

  llvm::MemoryBufferRef input;
  std::unique_ptr<mlir::MLIRContext> context;
  Diagnostics diagnostics;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::DefaultTimingManager timingManager;
  mlir::TimingScope timing;

private:
  /// They are kept to the end, because MLIR identifies the timer of a pass by its address.
  std::vector<std::unique_ptr<mlir::PassManager>> pipelines;
};

} // namespace tac
