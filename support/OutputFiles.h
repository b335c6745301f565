#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <optional>
#include <string>
#include <vector>

namespace tac {

class Renames;

/// Writes the output files of one run as a transaction. Each goes to a temporary file beside its
/// destination, and nothing is replaced until all are complete. Without `commit`, nothing is left
/// behind.
class OutputFiles {
public:
  using Writer = llvm::function_ref<void(llvm::raw_ostream &)>;

  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Keeps a file that the run reads from being replaced or deleted.
  /// "-" is the file from which standard input is redirected.
  void protect(llvm::StringRef input);
  /// Protects the input model, which only `addOverSource` may replace. If the model came from a
  /// pipe, any file with the same `bytes` is protected. The bytes must outlive this object.
  void protectSource(llvm::StringRef path, llvm::StringRef bytes);
  bool isSource(llvm::StringRef path) const;

  llvm::Error add(llvm::StringRef path, Writer write);
  /// Adds a file that replaces the input model. It is flushed to disk first.
  llvm::Error addOverSource(llvm::StringRef path, Writer write);
  /// Copies a file. Does nothing if `path` already has the same contents, and fails if they differ.
  llvm::Error addCopy(llvm::StringRef original, llvm::StringRef path);
  /// Creates the folder and its parents, if needed.
  llvm::Error addFolder(llvm::StringRef path);

  /// Starts a set of files that are valid only together, creating `folder` if needed. They replace
  /// exactly the files that `earlier` names. A reader never sees a mix of the two sets, and the
  /// last file of a set exists only while all its other files do.
  llvm::Error startSet(llvm::StringRef folder, llvm::ArrayRef<std::string> earlier);
  llvm::Error addToSet(llvm::StringRef name, Writer write);

  llvm::Error commit();

private:
  struct Staged {
    std::string destination, temporary;
    bool isInSet = false;
  };
  bool isStaged(llvm::StringRef destination) const;
  bool isInput(llvm::StringRef path) const;
  llvm::Error stage(llvm::StringRef path, std::string destination, Writer write,
                    bool replacesSource = false);
  bool folderHoldsOnlySets() const;
  /// Swaps in a new folder atomically. Returns the old folder's new path, or an empty string if the
  /// swap is not possible.
  std::string exchangeFolder(Renames &renames) const;

  std::vector<llvm::sys::fs::UniqueID> inputs;
  std::optional<llvm::sys::fs::UniqueID> source;
  std::optional<llvm::StringRef> pipedSource;
  std::vector<std::string> copies;
  std::vector<Staged> staged;
  std::vector<std::string> newFolders;
  std::string setFolder;
  std::vector<std::string> earlierSet;
};

} // namespace tac
