// The plugin API. docs/reference/plugins.md is the guide.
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

/// The ABI version. It increases whenever plugins must be rebuilt; their source stays compatible.
inline constexpr uint32_t kVersion = 2;

/// An extra legality check on ops that the target's rules accept. Returns why the device cannot run
/// the op, or nullopt if it can.
using Predicate = std::function<std::optional<std::string>(tfl::Operator)>;

/// Returns the op's time in microseconds, or nullopt to leave it to the rest of the cost model.
using CostFunction = std::function<std::optional<double>(tfl::Operator)>;

/// Compiles a partition. The function holds its ops and constants, and must not be modified.
/// Returning nullopt leaves the partition uncompiled, and returning an error fails the compile.
using Compiler = std::function<llvm::Expected<std::optional<Program>>(mlir::func::FuncOp)>;

using PassFactory = std::function<std::unique_ptr<mlir::Pass>()>;

/// Where a plugin registers what it provides. Configs refer to each item by name, so names should
/// start with the vendor's.
class Registry {
public:
  /// Registers a function for a target's "predicate" key.
  virtual void addPredicate(llvm::StringRef name, Predicate predicate) = 0;
  /// Registers a function for a cost model's "function" key.
  virtual void addCostFunction(llvm::StringRef name, CostFunction function) = 0;
  /// Registers a function for a device's "compiler" key.
  virtual void addCompiler(llvm::StringRef name, Compiler compiler) = 0;
  /// Registers a rewrite that the solver may choose on each device whose target enables it under
  /// "rewrites".
  virtual void addRewrite(Rewrite rewrite) = 0;
  /// Registers a pass for a system's "passes" key. Its name is the pass's argument, which also
  /// becomes a flag when the plugin is loaded with --plugin.
  virtual void addPass(PassFactory factory) = 0;
  /// Like `addPass`, for a pass that applies these patterns once to each op.
  virtual void addPatterns(llvm::StringRef name,
                           std::function<void(mlir::RewritePatternSet &)> populate) = 0;

protected:
  ~Registry() = default;
};

/// Identifies a plugin's ABI. The first three fields must be the same in every version.
struct Info {
  uint32_t version = kVersion;
  uint32_t llvmVersion = LLVM_VERSION_MAJOR;
  /// The compiler must match: MLIR identifies traits by names that Clang and GCC spell differently.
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
