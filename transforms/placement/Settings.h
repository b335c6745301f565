#pragma once

#include "cost_models/System.h"
#include "solver/Solver.h"
#include "transforms/quantize/Options.h"
#include "transforms/rewrites/Catalog.h"

namespace tac {

struct EnabledRewrite {
  const Rewrite *rewrite;
  RewriteUse use;
};

struct RewriteTrials;

/// The user's rewrite options, which override those of each target.
struct RewriteOptions {
  bool isOn = true;
  /// Names, or files of decompositions.
  std::vector<std::string> enabled, disabled;
};

/// Fails if the system names any function of a plugin.
llvm::Error refusePlugins(const System &system);

/// The settings of all placement passes. They must not outlive the context they were loaded with.
struct PlacementSettings {
  /// Loads a config that needs no plugin.
  static llvm::Expected<PlacementSettings>
  load(llvm::StringRef config, const RewriteOptions &options, mlir::MLIRContext &context);
  /// Reads the targets' decompositions into the catalog, and works out each device's rewrites.
  static llvm::Expected<PlacementSettings>
  create(System system, std::shared_ptr<RewriteCatalog> catalog, const RewriteOptions &options);

  std::shared_ptr<RewriteCatalog> catalog;
  System system;
  /// The enabled rewrites, indexed by device.
  std::vector<std::vector<EnabledRewrite>> rewrites;
  /// Whether an accelerator tries rewrites on the ops that it accepts, in case they are faster.
  bool triesRewritesForSpeed = true;
  /// If set, annotation reuses the earlier trials of rewrites on the same module.
  std::shared_ptr<RewriteTrials> trials;
  /// The devices and builtins whose rules have been lifted, to see what that would gain.
  std::vector<std::pair<int, std::string>> lifted;
  solver::Options solver;
  /// By default, partitions overlap if the system is concurrent.
  solver::Concurrency::Mode concurrency = solver::Concurrency::Serial;
  /// If set, each op may also take the number formats of this scheme, or float.
  std::optional<quantize::Options> formats;
  /// Set when emitting one model per device. An op and its bodies then share a device, and a tensor
  /// that cannot pass between signatures stays within one partition.
  bool wholeBodies = false;
};
using SharedSettings = std::shared_ptr<const PlacementSettings>;

} // namespace tac
