#include "plugin/Plugins.h"

#include "support/Error.h"
#include "support/Text.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>

using namespace mlir;

namespace tac::plugin {

namespace {

class PatternPass : public PassWrapper<PatternPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PatternPass)

  PatternPass(std::string name, std::function<void(RewritePatternSet &)> populate)
      : name(std::move(name)), populate(std::move(populate)) {}

  StringRef getArgument() const override { return name; }
  StringRef getDescription() const override { return "Apply a plugin's patterns"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populate(patterns);
    // The greedy driver would also delete and merge the model's other ops.
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }

private:
  std::string name;
  std::function<void(RewritePatternSet &)> populate;
};

/// Returns the canonical path, or an empty string if there is no such file.
std::string realPathOf(StringRef path) {
  SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? "" : real.str().str();
}

llvm::Error checkFits(const Info &info) {
  Info own;
  if (info.version != own.version)
    return makeError("it is for plugin interface {0}, and this tac-opt has {1}", info.version,
                     own.version);
  if (info.llvmVersion != own.llvmVersion)
    return makeError("it was built with LLVM {0}, and this tac-opt with {1}", info.llvmVersion,
                     own.llvmVersion);
  if (info.isClang != own.isClang)
    return makeError("it must be built with {0}, as this tac-opt was",
                     own.isClang ? "Clang" : "GCC");
  return info.registerWith ? llvm::Error::success() : makeError("it registers nothing");
}

} // namespace

llvm::Error Plugins::load(StringRef path) {
  std::string real = realPathOf(path);
  auto refuse = [&](StringRef why, StringRef remedy) {
    return makeError("{0}: cannot load this plugin: {1}; {2}", printable(path), printable(why),
                     remedy);
  };
  constexpr StringLiteral kRebuild = "build it against this tac-opt";
  if (real.empty())
    return refuse("there is no such file", "check the path");
  if (!loaded.insert(real).second)
    return llvm::Error::success();
  // LLVM's own loader binds lazily, which would turn a missing symbol into a later crash.
  void *library = dlopen(real.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    StringRef why = dlerror();
    why.consume_front(real + ": ");
    return refuse(why, kRebuild);
  }
  auto *entry = reinterpret_cast<const Info *(*)()>(dlsym(library, "tacPluginInfo"));
  if (!entry)
    return refuse("it has no entry point", "add TAC_PLUGIN to its source");
  if (llvm::Error error = checkFits(*entry()))
    return refuse(llvm::toString(std::move(error)), kRebuild);
  entry()->registerWith(*this);
  return fault.empty() ? llvm::Error::success() : refuse(fault, "give each a name of its own");
}

llvm::Error Plugins::loadFor(const System &system, bool isAllowed) {
  for (const FileReference &library : system.plugins) {
    if (!isAllowed && !loaded.contains(realPathOf(library.path)))
      return makeError("{0}: it asks for the native code in {1}; if you trust that, pass tac-opt "
                       "--allow-plugins",
                       library.place, quote(library.path));
    TAC_TRY(load(library.path));
  }
  return llvm::Error::success();
}

template <typename Function>
void Plugins::add(llvm::StringMap<Function> &table, StringRef name, Function function) {
  if (name.empty() || !function || !table.try_emplace(name, std::move(function)).second)
    fault = quote(name) + " is empty, or is registered twice";
}

void Plugins::addPredicate(StringRef name, Predicate predicate) {
  add(predicates, name, std::move(predicate));
}

void Plugins::addCostFunction(StringRef name, CostFunction function) {
  add(costFunctions, name, std::move(function));
}

void Plugins::addCompiler(StringRef name, Compiler compiler) {
  add(compilers, name, std::move(compiler));
}

void Plugins::addRewrite(Rewrite rewrite) {
  if (rewrite.name.empty() || !rewrite.build)
    fault = "a rewrite lacks its name or its function";
  rewrites.push_back(std::move(rewrite));
}

void Plugins::addPass(PassFactory factory) {
  std::string name = factory ? factory()->getArgument().str() : "";
  add(passes, name, std::move(factory));
}

void Plugins::addPatterns(StringRef name, std::function<void(RewritePatternSet &)> populate) {
  addPass([name = name.str(), populate = std::move(populate)] {
    return std::make_unique<PatternPass>(name, populate);
  });
}

void Plugins::registerPasses() const {
  for (const auto &[name, factory] : passes)
    if (!PassInfo::lookup(name) && !llvm::cl::getRegisteredOptions().contains(name))
      registerPass(factory);
}

llvm::Error Plugins::addRewritesTo(RewriteCatalog &catalog) const {
  for (const Rewrite &rewrite : rewrites)
    TAC_TRY(catalog.add(rewrite, "a plugin").takeError());
  return llvm::Error::success();
}

template <typename Signature, typename Function>
static llvm::Expected<Function> find(const Hook<Signature> &hook,
                                     const llvm::StringMap<Function> &table, StringRef what) {
  if (hook.name.empty() || table.contains(hook.name))
    return table.lookup(hook.name);
  auto names = llvm::to_vector(table.keys());
  llvm::sort(names);
  return makeError("{0}: no plugin has the {1} {2}; {3}", hook.place, what, quote(hook.name),
                   names.empty() ? "load its plugin with tac-opt --plugin=FILE"
                                 : suggest(hook.name, names));
}

llvm::Error Plugins::bind(System &system) const {
  for (Device &device : system.devices) {
    TAC_ASSIGN(device.target.predicate.call,
               find(device.target.predicate, predicates, "predicate"));
    TAC_ASSIGN(device.costs.function.call,
               find(device.costs.function, costFunctions, "cost function"));
    TAC_ASSIGN(device.compiler.call, find(device.compiler, compilers, "compiler"));
  }
  for (auto &pass : system.passes) {
    TAC_ASSIGN(pass.call, find(pass, passes, "pass"));
  }
  return llvm::Error::success();
}

} // namespace tac::plugin
