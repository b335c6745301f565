#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <string>
#include <vector>

namespace tac {

/// The files of one run. Each is written beside its destination under a temporary name, and none
/// replaces anything until all are whole. Without `commit`, nothing is left behind.
class OutputFiles {
public:
  explicit OutputFiles(llvm::StringRef input) : input(input) {}
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Makes the folder and its missing parents.
  llvm::Error addFolder(llvm::StringRef path);
  llvm::Error add(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);
  /// Deletes the file on commit, unless this run writes it or reads it.
  void removeStale(llvm::StringRef path);
  llvm::Error commit();

private:
  struct Staged {
    std::string destination;
    llvm::sys::fs::TempFile file;
  };
  bool isStaged(llvm::StringRef destination) const;

  std::string input;
  std::vector<Staged> staged;
  std::vector<std::string> newFolders;
  std::vector<std::string> stale;
};

} // namespace tac
