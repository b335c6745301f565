// Plugin setup that must run before the command line is parsed.
#pragma once

#include "plugin/Plugins.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace tac {

/// Replaces this process with tac-opt-plugin-host, which exports the symbols that plugins need.
/// Returns only on failure, or if this process already is that executable.
inline llvm::Error becomePluginHost(char **argv) {
  constexpr llvm::StringLiteral kHost = "tac-opt-plugin-host";
  llvm::SmallString<128> path(llvm::sys::fs::getMainExecutable(argv[0], nullptr));
  if (llvm::sys::path::filename(path) == kHost)
    return llvm::Error::success();
  llvm::sys::path::remove_filename(path);
  llvm::sys::path::append(path, kHost);
  execv(path.c_str(), argv);
  return makeError("{0}: cannot run it: {1}; plugins need it beside tac-opt", printable(path),
                   llvm::sys::StrError());
}

/// Switches to the plugin host if needed, and loads each --plugin so that its passes become flags.
inline llvm::Error preparePlugins(int argc, char **argv) {
  plugin::Plugins plugins;
  for (int position = 1; position < argc && llvm::StringRef(argv[position]) != "--"; ++position) {
    auto [flag, path] = llvm::StringRef(argv[position]).split('=');
    bool hasValue = flag != argv[position];
    if (!flag.starts_with("-") || !llvm::is_contained({"plugin", "allow-plugins"}, flag.ltrim('-')))
      continue;
    TAC_TRY(becomePluginHost(argv));
    if (flag.ltrim('-') == "plugin")
      TAC_TRY(plugins.load(hasValue || position + 1 == argc ? path : argv[++position]));
  }
  plugins.registerPasses();
  return llvm::Error::success();
}

} // namespace tac
