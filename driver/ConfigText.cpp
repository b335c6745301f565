#include "driver/ConfigText.h"

#include "cost_models/System.h"
#include "driver/ModuleFiles.h"
#include "driver/Settings.h"
#include "support/Error.h"
#include "targets/ConfigLayers.h"

namespace tac {

void listConfigs(llvm::raw_ostream &out) {
  for (auto [kind, heading] :
       llvm::zip_equal(kConfigKinds, std::array{"Systems, for --config:\n", "\nTargets:\n",
                                                "\nCost models:\n"})) {
    out << heading;
    for (llvm::StringRef name : builtInNames(kind)) {
      std::string description = llvm::cantFail(openConfig(kind, name, ""))["description"].string();
      out << llvm::formatv("  {0,-18} {1}\n", name,
                           llvm::StringRef(description).split(". ").first.rtrim('.'));
    }
  }
}

static llvm::Error validate(ConfigKind kind, const Json &config, mlir::MLIRContext &context) {
  if (kind == ConfigKind::System)
    return System::read(config, context).takeError();
  readConfig(kind, config, [&](const Json &layer) {
    if (kind == ConfigKind::Target)
      Target::read(layer, context);
    else
      CostModel::read(layer, context);
  });
  return config.takeError();
}

/// Guesses the kind of an invalid config, in order to report the most relevant error.
static ConfigKind likelyKind(const Json &config) {
  if (config["default"] || config["launch_us"] || config["estimated"] || config["measurements"] ||
      config["fits"] || config["function"])
    return ConfigKind::CostModel;
  bool isTarget = config["ops"] || config["defaults"] || config["accepts_all"] ||
                  config["rewrites"] || config["decompositions"] || config["predicate"];
  return isTarget ? ConfigKind::Target : ConfigKind::System;
}

llvm::Expected<OpenConfig> openAnyConfig(llvm::StringRef nameOrPath, mlir::MLIRContext &context) {
  for (ConfigKind kind : kConfigKinds)
    if (llvm::is_contained(builtInNames(kind), nameOrPath))
      return OpenConfig{kind, llvm::cantFail(openConfig(kind, nameOrPath, ""))};
  TAC_ASSIGN(Json config, openConfig(ConfigKind::System, nameOrPath, ""));
  for (ConfigKind kind : kConfigKinds)
    if (!llvm::errorToBool(validate(kind, config, context)))
      return OpenConfig{kind, config};
  return validate(likelyKind(config), config, context);
}

llvm::Error listConfigFiles(llvm::StringRef nameOrPath, llvm::raw_ostream &out) {
  std::unique_ptr<mlir::MLIRContext> context = makeContext();
  TAC_ASSIGN(System system, System::load(nameOrPath, *context));
  for (const std::string &file : filesOf(system))
    out << file << '\n';
  return llvm::Error::success();
}

llvm::Expected<std::string> printConfig(llvm::StringRef nameOrPath) {
  TAC_ASSIGN(OpenConfig config, openAnyConfig(nameOrPath, *makeContext()));
  return expandConfig(config.kind, config.json);
}

} // namespace tac
