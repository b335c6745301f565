// Google's TAC, as thin passes over our targets, costs, rewrites, outliner and solver.
#pragma once

#include "dialect/Dialect.h"
#include "transforms/placement/Legalizer.h"

#include "mlir/Pass/Pass.h"

namespace tac::compat {

inline constexpr llvm::StringLiteral kLegacyConfig = "tac-legacy";
inline constexpr llvm::StringLiteral kCost = "tac.cost";
inline constexpr llvm::StringLiteral kSkipAnnotation = "tac.skip_target_annotation";

/// Runs on a module, or on one function of it.
class SystemPass : public mlir::OperationPass<> {
public:
  using OperationPass::OperationPass;

  /// Null settings select the legacy config.
  void setSettings(SharedSettings given) { settings = std::move(given); }

protected:
  virtual mlir::LogicalResult runUnder(mlir::Operation *root) = 0;

  const System &system() const { return settings->system; }
  /// Looks up a device by name, ignoring case. Reports an unknown name at `location`.
  mlir::FailureOr<int> deviceNamed(llvm::StringRef name, mlir::Location location) const;
  /// Returns the named devices, followed by the host.
  mlir::FailureOr<llvm::SmallVector<int>> devicesNamed(llvm::ArrayRef<std::string> names);

  SharedSettings settings;

private:
  void runOnOperation() final;
};

class ModulePass : public SystemPass {
public:
  using SystemPass::SystemPass;

protected:
  virtual mlir::LogicalResult run(mlir::ModuleOp module) = 0;

private:
  mlir::LogicalResult runUnder(mlir::Operation *root) final;
};

#define GEN_PASS_DECL
#include "compat/Passes.h.inc"

std::unique_ptr<mlir::Pass> withSettings(std::unique_ptr<mlir::Pass> systemPass,
                                         SharedSettings settings);

/// Whether TAC gives the op a device: all but constants, calls and terminators.
bool isPlaceable(mlir::Operation *op);

/// What tac-translate runs: the passes of TAC in their order, for those devices and the host.
void addTacPipeline(mlir::OpPassManager &passes, const SharedSettings &settings,
                    llvm::ArrayRef<std::string> deviceNames, bool outputsMlir,
                    bool inlinesSubgraphs);

/// `settings` is called whenever a pass is added to a pipeline.
void registerPasses(const std::function<SharedSettings()> &settings);

} // namespace tac::compat
