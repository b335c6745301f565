#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <system_error>
#include <vector>

namespace tac {

/// A hidden name beside `file` that nothing has.
std::string spareNameBeside(llvm::StringRef file);

/// Changes to the names of files, all of which are taken back unless they are kept.
class Renames {
public:
  Renames() = default;
  Renames(const Renames &) = delete;
  Renames &operator=(const Renames &) = delete;
  ~Renames();

  /// A file at `to` is replaced in one step.
  std::error_code move(const std::string &from, const std::string &to);
  std::error_code remove(const std::string &file);
  /// In one step. Not every file system can.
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
