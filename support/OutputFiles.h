#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <optional>
#include <string>
#include <vector>

namespace tac {

class Renames;

/// The files of one run. Each is written beside its destination under a temporary name, and none
/// replaces anything until all are whole. Without `commit`, nothing is left behind.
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
  /// Likewise for the model, which only `addOverSource` can replace. A pipe does not say which file
  /// it carries, so any file that holds these bytes then counts. They must outlive this object.
  void protectSource(llvm::StringRef path, llvm::StringRef bytes);
  bool isSource(llvm::StringRef path) const;

  llvm::Error add(llvm::StringRef path, Writer write);
  /// The new file is on the disk before it replaces the source.
  llvm::Error addOverSource(llvm::StringRef path, Writer write);
  /// Does nothing if `path` has the same bytes already, and fails if it has others.
  llvm::Error addCopy(llvm::StringRef original, llvm::StringRef path);
  /// Makes it and its parents, if need be.
  llvm::Error addFolder(llvm::StringRef path);

  /// Starts files that are of use only together, in a folder that is made if need be. They take the
  /// place of the files there that `earlier` names, and of no others. No mix of the two sets is
  /// ever seen, and the last file of each is there only while all the others are.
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
  /// Returns where the earlier folder now is, or nothing if the two cannot change places.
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
