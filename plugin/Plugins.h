#pragma once

#include "cost_models/System.h"
#include "plugin/Plugin.h"
#include "transforms/rewrites/Catalog.h"

#include "llvm/ADT/StringSet.h"

namespace tac::plugin {

/// What the plugins of one run provide. Libraries stay loaded until the process ends.
class Plugins final : Registry {
public:
  /// Loading the same library again does nothing.
  llvm::Error load(llvm::StringRef path);
  /// Loads the plugins that the system names. Unless `isAllowed`, they must already be loaded.
  llvm::Error loadFor(const System &system, bool isAllowed);

  /// Registers each plugin pass as a command-line flag.
  void registerPasses() const;
  llvm::Error addRewritesTo(RewriteCatalog &catalog) const;
  /// Resolves each of the system's hooks to the plugin function that it names.
  llvm::Error bind(System &system) const;

private:
  void addPredicate(llvm::StringRef name, Predicate predicate) override;
  void addCostFunction(llvm::StringRef name, CostFunction function) override;
  void addCompiler(llvm::StringRef name, Compiler compiler) override;
  void addRewrite(Rewrite rewrite) override;
  void addPass(PassFactory factory) override;
  void addPatterns(llvm::StringRef name,
                   std::function<void(mlir::RewritePatternSet &)> populate) override;

  template <typename Function>
  void add(llvm::StringMap<Function> &table, llvm::StringRef name, Function function);

  llvm::StringSet<> loaded;
  /// The registration error, if any, of the plugin being loaded.
  std::string fault;
  llvm::StringMap<Predicate> predicates;
  llvm::StringMap<CostFunction> costFunctions;
  llvm::StringMap<Compiler> compilers;
  llvm::StringMap<PassFactory> passes;
  std::vector<Rewrite> rewrites;
};

} // namespace tac::plugin
