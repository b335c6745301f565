#include "study/Journal.h"

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using llvm::StringRef;

namespace tac::study {

llvm::Expected<Journal> Journal::open(StringRef path) {
  constexpr StringRef kHeading = "tac-study journal 1\n";
  Journal journal;
  if (path.empty())
    return journal;
  auto old = llvm::MemoryBuffer::getFile(path);
  StringRef text = old ? (*old)->getBuffer() : "";
  if (!text.empty() && !text.starts_with(kHeading))
    return makeError("{0}: this is in the way of the study's journal; move it", printable(path));
  for (StringRef line : llvm::split(text, '\n')) {
    auto [key, rows] = line.split(' ');
    if (auto parsed = llvm::expectedToOptional(llvm::json::parse(rows));
        parsed && parsed->getAsArray() &&
        llvm::all_of(*parsed->getAsArray(), [](const auto &row) { return row.getAsObject(); }))
      journal.earlier[key] = std::move(*parsed->getAsArray());
  }
  std::error_code error;
  journal.file = std::make_unique<llvm::raw_fd_ostream>(path, error, llvm::sys::fs::OF_Append);
  if (error)
    return makeError("{0}: cannot write it: {1}; choose a folder that exists", printable(path),
                     error.message());
  *journal.file << (text.empty() ? kHeading : StringRef("\n"));
  journal.file->flush();
  journal.file->clear_error();
  return journal;
}

const llvm::json::Array *Journal::find(StringRef key) const {
  auto entry = earlier.find(key);
  return entry == earlier.end() ? nullptr : &entry->second;
}

void Journal::add(StringRef key, const llvm::json::Array &rows) {
  if (!file)
    return;
  *file << key << ' ' << llvm::json::Value(llvm::json::Array(rows)) << '\n';
  file->flush();
  // A line that is lost only means work done twice.
  file->clear_error();
}

} // namespace tac::study
