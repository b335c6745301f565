// Builds a flatbuffer whose large byte vectors are never copied into it.
//
// Offsets in a flatbuffer point forwards, so such a vector can follow the tables in the file. Its
// field gets a placeholder, which is patched once the file is laid out.
#pragma once

#include "flatbuffer/Export.h"
#include "flatbuffer/Schema.h"
#include "flatbuffer/Zip.h"

#include "llvm/Support/StringSaver.h"

namespace tac::flatbuffer {

class FileBuilder {
public:
  flatbuffers::FlatBufferBuilder &tables() { return builder; }
  /// Keeps bytes alive for as long as the image.
  llvm::StringSaver &saver() { return strings; }

  /// In the open table, adds a field that is a vector of these bytes.
  void addBytes(flatbuffers::voffset_t field, llvm::StringRef bytes);
  /// In the open table, adds a 64-bit field that is the file offset of these bytes.
  void addFileOffset(flatbuffers::voffset_t field, llvm::StringRef bytes);

  /// Puts bytes at exactly this offset. Everything else makes room.
  void addFixed(uint64_t offset, llvm::StringRef bytes) { fixed.push_back({offset, bytes}); }
  void addTrailer(llvm::StringRef bytes) { trailers.push_back(bytes); }
  void setArchive(const Archive &attached) { archive = attached; }

  /// Whether `more` bytes of vectors would lie beyond the reach of a flatbuffer's offsets.
  bool wouldOverflow(uint64_t more) const;

  llvm::Expected<FileImage> finish(flatbuffers::Offset<wire::Model> root);

private:
  struct Deferred {
    /// From the end of the flatbuffer, which is how its builder counts.
    flatbuffers::uoffset_t field;
    llvm::StringRef bytes;
  };
  uint64_t place(llvm::StringRef prefix, llvm::StringRef bytes);

  flatbuffers::FlatBufferBuilder builder{size_t{1} << 16};
  FileImage image{{}, std::make_unique<llvm::BumpPtrAllocator>()};
  llvm::StringSaver strings{*image.storage};
  std::vector<Deferred> vectors, outside;
  std::vector<FileImage::Piece> fixed;
  std::vector<llvm::StringRef> trailers;
  std::optional<Archive> archive;
  uint64_t cursor = 0;
};

} // namespace tac::flatbuffer
