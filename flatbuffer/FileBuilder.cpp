#include "flatbuffer/FileBuilder.h"

#include "support/Error.h"

#include "llvm/Support/Endian.h"

namespace tac::flatbuffer {

namespace endian = llvm::support::endian;

static constexpr uint64_t kAlignment = 16;
static constexpr uint64_t kHeaderSize = 8;
static constexpr uint64_t kReach = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

/// Touches the pages of `bytes`. A write that hits an unmapped page restarts in smaller steps,
/// which doubles its time.
static void prefault(llvm::StringRef bytes) {
  constexpr size_t kMappedTogether = size_t{1} << 16;
  for (size_t at = 0; at < bytes.size(); at += kMappedTogether) [[maybe_unused]]
    volatile char touched = bytes[at];
  if (!bytes.empty()) [[maybe_unused]]
    volatile char touched = bytes.back();
}

void FileImage::writeTo(llvm::raw_ostream &out) const {
  out.reserveExtraSpace(size());
  uint64_t written = 0;
  for (const Piece &piece : pieces) {
    for (; written < piece.offset; written += std::min<uint64_t>(piece.offset - written, 1 << 20))
      out.write_zeros(std::min<uint64_t>(piece.offset - written, 1 << 20));
    prefault(piece.bytes);
    out << piece.bytes;
    written += piece.bytes.size();
  }
}

void FileBuilder::addBytes(flatbuffers::voffset_t field, llvm::StringRef bytes) {
  builder.AddElement<uint32_t>(field, 1, 0);
  vectors.push_back({builder.GetSize(), bytes});
}

void FileBuilder::addFileOffset(flatbuffers::voffset_t field, llvm::StringRef bytes) {
  builder.AddElement<uint64_t>(field, 1, 0);
  outside.push_back({builder.GetSize(), bytes});
}

bool FileBuilder::wouldOverflow(uint64_t more) const {
  constexpr uint64_t kRoomForTables = uint64_t{1} << 26;
  uint64_t size = builder.GetSize() + kRoomForTables + more;
  for (const Deferred &vector : vectors)
    size += vector.bytes.size() + (2 * kAlignment);
  for (const FileImage::Piece &piece : fixed)
    size += piece.offset + piece.bytes.size();
  return size > kReach;
}

/// Puts `bytes` at the next aligned offset that is free, with `prefix` just before.
uint64_t FileBuilder::place(llvm::StringRef prefix, llvm::StringRef bytes) {
  uint64_t start = llvm::alignTo(cursor + prefix.size(), kAlignment);
  for (const FileImage::Piece &piece : fixed) {
    uint64_t end = piece.offset + piece.bytes.size();
    if (start - prefix.size() < end && piece.offset < start + bytes.size())
      start = llvm::alignTo(end + prefix.size(), kAlignment);
  }
  if (!prefix.empty())
    image.pieces.push_back({start - prefix.size(), prefix});
  image.pieces.push_back({start, bytes});
  cursor = start + bytes.size();
  return start;
}

llvm::Expected<FileImage> FileBuilder::finish(flatbuffers::Offset<wire::Model> root) {
  wire::FinishModelBuffer(builder, root);
  llvm::sort(fixed, [](const auto &a, const auto &b) { return a.offset < b.offset; });
  uint64_t fixedEnd = kHeaderSize;
  for (const FileImage::Piece &piece : fixed) {
    constexpr uint64_t kFarthest = uint64_t{1} << 40;
    if (piece.offset < fixedEnd || piece.offset > kFarthest)
      return makeError("the trailer at offset {0} overlaps another part, or is out of range",
                       piece.offset);
    fixedEnd = piece.offset + piece.bytes.size();
  }
  llvm::append_range(image.pieces, fixed);

  size_t size = builder.GetSize();
  char *core = image.storage->Allocate<char>(size);
  std::memcpy(core, builder.GetBufferPointer(), size);
  uint64_t coreStart = place("", {core, size});
  if (coreStart != 0) {
    // Fixed bytes are in the way, so the header alone stays at the start.
    std::string header(core, kHeaderSize);
    endian::write32le(header.data(), endian::read32le(core) + coreStart);
    image.pieces.push_back({0, strings.save(header)});
  }

  for (const Deferred &vector : vectors) {
    char *length = image.storage->Allocate<char>(sizeof(uint32_t));
    endian::write32le(length, vector.bytes.size());
    uint64_t start = place({length, sizeof(uint32_t)}, vector.bytes) - sizeof(uint32_t);
    endian::write32le(core + size - vector.field, start - (coreStart + size - vector.field));
  }
  if (cursor > kReach)
    return makeError("the model's tables and metadata do not fit the 2 GB of a flatbuffer");
  for (const Deferred &range : outside)
    endian::write64le(core + size - range.field, place("", range.bytes));

  // XNNPACK reads a little past the end of a constant.
  static constexpr std::array<char, kAlignment> kSpare{};
  place("", {kSpare.data(), kSpare.size()});
  cursor = std::max(cursor, fixedEnd);
  for (llvm::StringRef bytes : trailers) {
    image.pieces.push_back({cursor, bytes});
    cursor += bytes.size();
  }
  if (archive)
    image.pieces.push_back({cursor, strings.save(moveArchive(*archive, cursor))});
  llvm::erase_if(image.pieces, [](const FileImage::Piece &piece) { return piece.bytes.empty(); });
  llvm::sort(image.pieces, [](const auto &a, const auto &b) { return a.offset < b.offset; });
  return std::move(image);
}

} // namespace tac::flatbuffer
