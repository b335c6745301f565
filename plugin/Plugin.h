// All that a plugin must know. docs/plugins.md is the guide.
//
//   static void registerAcme(tac::plugin::Registry &registry) { ... }
//   TAC_PLUGIN(registerAcme)
#pragma once

#include "cost_models/Program.h"
#include "transforms/rewrites/Rewrite.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Error.h"

namespace tac::plugin {

/// Raised whenever a plugin that is already built would no longer work. Its source still compiles.
inline constexpr uint32_t kVersion = 2;

/// Why the device refuses an op that its target's rules accept, or none if it runs it.
using Predicate = std::function<std::optional<std::string>(tfl::Operator)>;

/// In microseconds, or none to leave the op to the rest of the cost model.
using CostFunction = std::function<std::optional<double>(tfl::Operator)>;

/// The function holds the partition's ops with their constants, and must be left as it is. With
/// none, the partition keeps its ops. An error fails the compile.
using Compiler = std::function<llvm::Expected<std::optional<Program>>(mlir::func::FuncOp)>;

using PassFactory = std::function<std::unique_ptr<mlir::Pass>()>;

/// A name is how a config asks for the thing, and so should start with the vendor's own.
class Registry {
public:
  /// For a target's "predicate".
  virtual void addPredicate(llvm::StringRef name, Predicate predicate) = 0;
  /// For a cost model's "function".
  virtual void addCostFunction(llvm::StringRef name, CostFunction function) = 0;
  /// For a device's "compiler".
  virtual void addCompiler(llvm::StringRef name, Compiler compiler) = 0;
  /// A choice for the solver, on each device whose target turns it on under "rewrites".
  virtual void addRewrite(Rewrite rewrite) = 0;
  /// For a system's "passes", by the pass's argument, which is also a flag under --plugin.
  virtual void addPass(PassFactory factory) = 0;
  /// The same for a pass that applies these patterns, once to each op.
  virtual void addPatterns(llvm::StringRef name,
                           std::function<void(mlir::RewritePatternSet &)> populate) = 0;

protected:
  ~Registry() = default;
};

/// The first three fields stay as they are in every version.
struct Info {
  uint32_t version = kVersion;
  uint32_t llvmVersion = LLVM_VERSION_MAJOR;
  /// MLIR tells traits apart by names that Clang and GCC spell differently.
#ifdef __clang__
  uint32_t isClang = 1;
#else
  uint32_t isClang = 0;
#endif
  void (*registerWith)(Registry &) = nullptr;
};

} // namespace tac::plugin

#define TAC_PLUGIN(function)                                                                       \
  extern "C" __attribute__((visibility("default"))) const ::tac::plugin::Info *tacPluginInfo() {   \
    static const ::tac::plugin::Info info{.registerWith = (function)};                             \
    return &info;                                                                                  \
  }
