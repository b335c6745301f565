#include "transforms/placement/Settings.h"

#include "support/Error.h"

using namespace mlir;

namespace tac {

static llvm::Expected<std::vector<EnabledRewrite>> rewritesOf(const Target &target,
                                                              const Target &host,
                                                              RewriteCatalog &catalog,
                                                              const RewriteOptions &options) {
  // The first matching rewrite is used, so the target's own decompositions come first.
  std::vector<EnabledRewrite> choices;
  auto choiceOf = [&](const Rewrite *rewrite) -> RewriteUse & {
    auto known = std::ranges::find(choices, rewrite, &EnabledRewrite::rewrite);
    return (known == choices.end() ? choices.emplace_back(rewrite, RewriteUse::Off) : *known).use;
  };
  for (const FileReference &file : target.decompositions) {
    TAC_ASSIGN(RewriteCatalog::List own, catalog.load(file.path));
    for (const Rewrite *rewrite : own)
      choiceOf(rewrite) = rewrite->changesResults ? RewriteUse::Off : RewriteUse::On;
  }
  for (const Rewrite *rewrite : catalog.builtIns())
    choiceOf(rewrite) = rewrite->changesResults ? RewriteUse::Off : RewriteUse::On;

  auto set = [&](const RewriteCatalog::List &rewrites, RewriteUse use) {
    for (const Rewrite *rewrite : rewrites)
      if (RewriteUse &own = choiceOf(rewrite); own != RewriteUse::Always || use != RewriteUse::On)
        own = use;
  };
  auto setNamed = [&](StringRef name, RewriteUse use, StringRef place, bool isFlag) -> llvm::Error {
    if (name == "*") {
      set(llvm::map_to_vector<0>(choices, [](EnabledRewrite c) { return c.rewrite; }), use);
      return llvm::Error::success();
    }
    llvm::Expected<RewriteCatalog::List> named = catalog.resolve(name, /*mayBeFile=*/isFlag);
    if (!named)
      return makeError("{0}: {1}", place, llvm::toString(named.takeError()));
    set(*named, use);
    return llvm::Error::success();
  };
  // An accelerator's ops must suit such a host, so they may need the rewrites that it turns on.
  for (const Target::RewriteSetting &setting : host.rewrites)
    if (host.isFlatOnly && setting.use == RewriteUse::On)
      TAC_TRY(setNamed(setting.name, setting.use, setting.place, false));
  for (const Target::RewriteSetting &setting : target.rewrites)
    TAC_TRY(setNamed(setting.name, setting.use, setting.place, false));
  for (const std::string &name : options.enabled)
    TAC_TRY(setNamed(name, RewriteUse::On, "--enable-rewrite", true));
  for (const std::string &name : options.disabled)
    TAC_TRY(setNamed(name, RewriteUse::Off, "--disable-rewrite", true));
  llvm::erase_if(choices,
                 [&](EnabledRewrite c) { return !options.isOn || c.use == RewriteUse::Off; });
  return choices;
}

llvm::Expected<PlacementSettings> PlacementSettings::create(System system,
                                                            std::shared_ptr<RewriteCatalog> catalog,
                                                            const RewriteOptions &options) {
  PlacementSettings settings{std::move(catalog), std::move(system)};
  if (settings.system.isConcurrent)
    settings.concurrency = solver::Concurrency::Overlap;
  // Load every device's decompositions first, since a flag may name any of them.
  for (const Device &device : settings.system.devices)
    for (const FileReference &file : device.target.decompositions)
      if (llvm::Error error = settings.catalog->load(file.path).takeError())
        return makeError("{0} (named at {1})", llvm::toString(std::move(error)), file.place);
  for (const Device &device : settings.system.devices) {
    TAC_ASSIGN(settings.rewrites.emplace_back(),
               rewritesOf(device.target, settings.system.hostTarget(), *settings.catalog, options));
  }
  return settings;
}

llvm::Error refusePlugins(const System &system) {
  if (system.passes.empty() && llvm::all_of(system.devices, [](const Device &device) {
        return (device.target.predicate.name + device.costs.function.name + device.compiler.name)
            .empty();
      }))
    return llvm::Error::success();
  return makeError("{0}: it needs a plugin, which only tac-opt loads", system.name);
}

llvm::Expected<PlacementSettings>
PlacementSettings::load(StringRef config, const RewriteOptions &options, MLIRContext &context) {
  TAC_ASSIGN(System system, System::load(config, context));
  TAC_TRY(refusePlugins(system));
  return create(std::move(system), std::make_shared<RewriteCatalog>(context), options);
}

} // namespace tac
