#include "support/OutputFiles.h"

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace tac {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static llvm::Error cannotWrite(llvm::StringRef file, llvm::StringRef reason) {
  return makeError("{0}: cannot be written: {1}; choose another path", printable(file), reason);
}

/// One spelling for each destination. Links are followed, so that a rename replaces their target.
static std::string resolve(llvm::StringRef file) {
  llvm::SmallString<256> resolved;
  if (!fs::real_path(file, resolved))
    return resolved.str().str();
  llvm::StringRef parent = path::parent_path(file);
  if (fs::real_path(parent.empty() ? "." : parent, resolved))
    return file.str();
  path::append(resolved, path::filename(file));
  return resolved.str().str();
}

OutputFiles::~OutputFiles() {
  for (Staged &output : staged)
    llvm::consumeError(output.file.discard());
  for (const std::string &folder : llvm::reverse(newFolders))
    std::ignore = fs::remove(folder);
}

llvm::Error OutputFiles::addFolder(llvm::StringRef folder) {
  if (folder.empty() || fs::is_directory(folder))
    return llvm::Error::success();
  if (fs::exists(folder))
    return cannotWrite(folder, "it is a file, not a folder");
  TAC_TRY(addFolder(path::parent_path(folder)));
  if (fs::is_directory(folder))
    return llvm::Error::success();
  if (std::error_code code = fs::create_directory(folder))
    return cannotWrite(folder, code.message());
  newFolders.push_back(folder.str());
  return llvm::Error::success();
}

bool OutputFiles::isStaged(llvm::StringRef destination) const {
  return llvm::any_of(staged, [&](const Staged &s) { return s.destination == destination; });
}

llvm::Error OutputFiles::add(llvm::StringRef file,
                             llvm::function_ref<void(llvm::raw_ostream &)> write) {
  std::string destination = resolve(file);
  if (isStaged(destination))
    return cannotWrite(file, "two outputs have this path");
  fs::file_status existing;
  bool replaces = !fs::status(destination, existing);
  if (replaces && !fs::is_regular_file(existing))
    return cannotWrite(file, "it is not a regular file");

  // TempFile fills in every '%' of its model, also those of the folder's name.
  llvm::SmallString<256> model(path::parent_path(destination));
  while (model.str().contains('%'))
    path::remove_filename(model);
  path::append(model, ".tac-opt-%%%%%%%%.tmp");
  if (!fs::is_directory(path::parent_path(destination)))
    return cannotWrite(file, "its folder does not exist");
  llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(model);
  if (!temporary)
    return cannotWrite(file, llvm::toString(temporary.takeError()));
  int descriptor = temporary->FD;
  staged.push_back({destination, std::move(*temporary)});
  if (replaces)
    std::ignore = fs::setPermissions(descriptor, existing.permissions());

  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  stream.SetBufferSize(size_t{1} << 16);
  write(stream);
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code ? cannotWrite(file, code.message()) : llvm::Error::success();
}

void OutputFiles::removeStale(llvm::StringRef file) { stale.push_back(file.str()); }

llvm::Error OutputFiles::commit() {
  llvm::erase_if(stale, [&](const std::string &file) {
    return isStaged(resolve(file)) || fs::equivalent(file, input);
  });
  while (!staged.empty()) {
    Staged output = std::move(staged.front());
    staged.erase(staged.begin());
    if (llvm::Error error = output.file.keep(output.destination))
      return cannotWrite(output.destination, llvm::toString(std::move(error)));
  }
  newFolders.clear();
  for (const std::string &file : stale)
    if (fs::is_regular_file(file))
      std::ignore = fs::remove(file);
  return llvm::Error::success();
}

} // namespace tac
