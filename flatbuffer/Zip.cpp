#include "flatbuffer/Zip.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Endian.h"

namespace tac::flatbuffer {

using llvm::support::endian::read16le;
using llvm::support::endian::read32le;

namespace {

constexpr llvm::StringLiteral kEndMark = "PK\5\6";
constexpr llvm::StringLiteral kEntryMark = "PK\1\2";
constexpr llvm::StringLiteral kFileMark = "PK\3\4";
constexpr size_t kEndSize = 22;
constexpr size_t kEntrySize = 46;

struct Directory {
  /// The positions of the offset fields: the directory's own, and then one per file.
  llvm::SmallVector<size_t> offsetFields;
  size_t start = 0;
};

size_t findEndRecord(llvm::StringRef bytes) {
  size_t searched = std::min(bytes.size(), kEndSize + UINT16_MAX);
  size_t found = bytes.take_back(searched).rfind(kEndMark);
  return found == llvm::StringRef::npos ? found : bytes.size() - searched + found;
}

bool isWholeEndRecord(llvm::StringRef bytes, size_t start) {
  return bytes.substr(start).size() >= kEndSize;
}

std::optional<Directory> readDirectory(llvm::StringRef bytes) {
  size_t end = findEndRecord(bytes);
  if (!isWholeEndRecord(bytes, end))
    return std::nullopt;
  size_t size = read32le(bytes.data() + end + 12);
  if (size > end)
    return std::nullopt;
  Directory directory{{end + 16}, end - size};
  for (size_t at = directory.start; at != end;) {
    if (at + kEntrySize > end || !bytes.substr(at).starts_with(kEntryMark))
      return std::nullopt;
    directory.offsetFields.push_back(at + 42);
    const char *entry = bytes.data() + at;
    at += kEntrySize + read16le(entry + 28) + read16le(entry + 30) + read16le(entry + 32);
  }
  return directory;
}

} // namespace

bool mayHoldArchive(llvm::StringRef bytes) { return findEndRecord(bytes) != llvm::StringRef::npos; }

bool isArchiveCutShort(llvm::StringRef tail) {
  return tail.ltrim({"\0 ", 2}).starts_with(kFileMark) &&
         !isWholeEndRecord(tail, findEndRecord(tail));
}

std::optional<Archive> findArchive(llvm::StringRef tail) {
  std::optional<Directory> directory = readDirectory(tail);
  if (!directory)
    return std::nullopt;
  uint64_t directoryOffset = read32le(tail.data() + directory->offsetFields.front());
  uint64_t origin = directoryOffset;
  for (size_t field : directory->offsetFields) {
    uint64_t offset = read32le(tail.data() + field);
    if (offset == UINT32_MAX)
      return std::nullopt;
    origin = std::min(origin, offset);
  }
  if (directoryOffset - origin > directory->start)
    return std::nullopt;
  return Archive{tail.drop_front(directory->start - (directoryOffset - origin)), origin};
}

std::string moveArchive(const Archive &archive, uint64_t newOrigin) {
  std::string bytes = archive.bytes.str();
  // ZIP offsets have 32 bits, so past 4 GB make them relative to the archive, as self-extracting
  // archives may.
  if (newOrigin + bytes.size() >= UINT32_MAX)
    newOrigin = 0;
  if (std::optional<Directory> directory = readDirectory(bytes))
    for (size_t field : directory->offsetFields)
      llvm::support::endian::write32le(&bytes[field],
                                       read32le(&bytes[field]) - archive.origin + newOrigin);
  return bytes;
}

} // namespace tac::flatbuffer
