#include "support/Renames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tac {

namespace fs = llvm::sys::fs;

std::string spareNameBeside(llvm::StringRef file) {
  llvm::SmallString<32> name;
  fs::createUniquePath(".tac-opt-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  llvm::SmallString<256> path(llvm::sys::path::parent_path(file));
  llvm::sys::path::append(path, name);
  return path.str().str();
}

/// Swaps two paths atomically. It uses `syscall`, since older C libraries lack `renameat2`.
static std::error_code swap(const std::string &first, const std::string &second) {
  constexpr unsigned kExchange = 2;
  if (syscall(SYS_renameat2, AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), kExchange) == 0)
    return {};
  return {errno, std::generic_category()};
}

Renames::~Renames() {
  for (const Undo &undo : llvm::reverse(undos))
    std::ignore = undo.kind == Undo::Restore  ? fs::rename(undo.other, undo.file)
                  : undo.kind == Undo::Remove ? fs::remove(undo.file)
                                              : swap(undo.file, undo.other);
}

std::error_code Renames::move(const std::string &from, const std::string &to) {
  // Back up the old file with a hard link. Without hard links, the replacement cannot be undone.
  std::string backup = spareNameBeside(to);
  bool isNew = !fs::exists(to);
  bool hasBackup = !isNew && !fs::create_hard_link(to, backup);
  std::error_code code = fs::rename(from, to);
  if (code)
    std::ignore = fs::remove(backup);
  else if (isNew || hasBackup)
    undos.push_back({isNew ? Undo::Remove : Undo::Restore, to, backup});
  return code;
}

std::error_code Renames::remove(const std::string &file) {
  std::string backup = spareNameBeside(file);
  std::error_code code = fs::rename(file, backup);
  if (!code)
    undos.push_back({Undo::Restore, file, backup});
  return code;
}

std::error_code Renames::exchange(const std::string &first, const std::string &second) {
  std::error_code code = swap(first, second);
  if (!code)
    undos.push_back({Undo::Exchange, first, second});
  return code;
}

void Renames::keep() {
  for (const Undo &undo : std::exchange(undos, {}))
    if (undo.kind == Undo::Restore)
      std::ignore = fs::remove(undo.other);
}

} // namespace tac
