#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace tac::study {

/// Results that outlast an interrupted run, as lines of JSON.
class Journal {
public:
  /// With an empty path it keeps nothing. A line that was cut short is ignored.
  static llvm::Expected<Journal> open(llvm::StringRef path);

  const llvm::json::Array *find(llvm::StringRef key) const;
  void add(llvm::StringRef key, const llvm::json::Array &rows);

private:
  llvm::StringMap<llvm::json::Array> earlier;
  std::unique_ptr<llvm::raw_fd_ostream> file;
};

} // namespace tac::study
