// Locates the parts of a config, which may be inline, built in, or in a file.
#pragma once

#include "targets/Hook.h"

namespace tac {

/// Each kind has its own folder under configs/.
enum class ConfigKind : uint8_t { System, Target, CostModel };
inline constexpr std::array kConfigKinds = {ConfigKind::System, ConfigKind::Target,
                                            ConfigKind::CostModel};

llvm::StringRef nounOf(ConfigKind kind);
std::vector<llvm::StringRef> builtInNames(ConfigKind kind);
/// The name and the text of each file in configs/decompositions.
std::vector<std::pair<std::string, llvm::StringRef>> builtInDecompositions();

/// Reads a list of paths, each relative to the config that contains it.
std::vector<FileReference> readFiles(const Json &list);

/// Opens a config by built-in name, or else by a path relative to `folder`.
llvm::Expected<Json> openConfig(ConfigKind kind, llvm::StringRef nameOrPath,
                                llvm::StringRef folder);

/// Calls `use` on the config that the string `reference` names. Any error is recorded in
/// `reference`'s document.
void followReference(ConfigKind kind, const Json &reference,
                     llvm::function_ref<void(const Json &)> use);

/// Checks the keys that any config may have, and that the others are among `ownKeys`.
void expectConfigKeys(const Json &config, llvm::ArrayRef<llvm::StringRef> ownKeys);

/// The members of an "ops" object, each checked against the names of the builtins.
std::vector<std::pair<std::string, Json>> opEntries(const Json &ops,
                                                    llvm::ArrayRef<llvm::StringRef> builtins);

} // namespace tac
