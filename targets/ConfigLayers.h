// Expands a config: applies `extends`, and splits entries that list several ops.
#pragma once

#include "targets/ConfigFiles.h"

namespace tac {

/// Calls `read` on each config that `part` extends, so that errors name the right file, and finally
/// on the merged config. `part` is an inline config, or a string that refers to one.
void readConfig(ConfigKind kind, const Json &part, llvm::function_ref<void(const Json &)> read);

/// Returns a valid config as self-contained text, with all references expanded.
std::string expandConfig(ConfigKind kind, const Json &config);

} // namespace tac
