// Byte-level access to a .tflite file: verification, and the data outside its flatbuffer.
#pragma once

#include "flatbuffer/Import.h"
#include "flatbuffer/Schema.h"
#include "flatbuffer/Zip.h"

namespace tac::flatbuffer {

/// The metadata entry that lists byte ranges which must not move, as pairs of 64-bit offset and
/// size. They may lie before the flatbuffer, where nothing else would find them.
inline constexpr llvm::StringLiteral kFixedRangesEntry = "tac_fixed_ranges";

class Container {
public:
  /// Verifies the flatbuffer and every offset that leads out of it.
  static llvm::Expected<Container> open(llvm::StringRef file, const ImportOptions &options);

  const wire::Model &model() const { return *wire::GetModel(file.data()); }

  /// Returns the buffer's bytes, or nullopt if it has no data, which differs from empty data.
  llvm::Expected<std::optional<llvm::StringRef>> buffer(uint32_t index) const;
  std::optional<llvm::StringRef> customOptions(const wire::Operator &op) const;

  const std::optional<Archive> &archive() const { return zip; }
  /// Bytes that the schema does not account for, such as an NPU's bytecode.
  llvm::ArrayRef<llvm::StringRef> unclaimed() const { return unclaimedRanges; }
  uint64_t offsetOf(llvm::StringRef range) const { return range.data() - file.data(); }

private:
  llvm::Error findOuterRanges(size_t flatbufferEnd);

  llvm::StringRef file;
  std::optional<Archive> zip;
  llvm::SmallVector<llvm::StringRef, 0> unclaimedRanges;
};

} // namespace tac::flatbuffer
