// Finds the parts of a config: in place, built in, or in a file.
#pragma once

#include "support/Json.h"

namespace tac {

/// Each is a folder of configs/.
enum class ConfigKind : uint8_t { System, Target, CostModel };

std::vector<llvm::StringRef> builtInNames(ConfigKind kind);

/// A built-in's name, or else a path that is relative to `folder`.
llvm::Expected<Json> openConfig(ConfigKind kind, llvm::StringRef nameOrPath,
                                llvm::StringRef folder);

/// Calls `read` on a part that is written in place, or that a string refers to. Any error is
/// recorded in `part`'s document.
void readConfigPart(ConfigKind kind, const Json &part, llvm::function_ref<void(const Json &)> read);

/// Checks the "version" that any config may state.
void checkConfigVersion(const Json &config);

/// The members of an "ops" object, each checked against the names of the builtins.
std::vector<std::pair<std::string, Json>> opEntries(const Json &ops,
                                                    llvm::ArrayRef<llvm::StringRef> builtins);

} // namespace tac
