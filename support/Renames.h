#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <system_error>
#include <vector>

namespace tac {

/// Returns an unused hidden name in the same folder as `file`.
std::string spareNameBeside(llvm::StringRef file);

/// A transaction of file renames, which the destructor undoes unless `keep` was called.
class Renames {
public:
  Renames() = default;
  Renames(const Renames &) = delete;
  Renames &operator=(const Renames &) = delete;
  ~Renames();

  /// Renames a file, atomically replacing any file at `to`.
  std::error_code move(const std::string &from, const std::string &to);
  std::error_code remove(const std::string &file);
  /// Swaps two paths atomically. Not every file system supports this.
  std::error_code exchange(const std::string &first, const std::string &second);
  void keep();

private:
  struct Undo {
    enum Kind : uint8_t { Restore, Remove, Exchange } kind;
    std::string file, other;
  };
  std::vector<Undo> undos;
};

} // namespace tac
