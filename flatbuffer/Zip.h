// The ZIP archive of labels and vocabularies that may follow a model.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace tac::flatbuffer {

struct Archive {
  llvm::StringRef bytes;
  /// The offset that the archive's directory gives to its first byte.
  uint64_t origin;
};

/// Returns the archive at the end of `tail`, if there is a relocatable one. ZIP64 is not
/// relocatable.
std::optional<Archive> findArchive(llvm::StringRef tail);

/// The archive's bytes, with its directory corrected for starting at `newOrigin`.
std::string moveArchive(const Archive &archive, uint64_t newOrigin);

/// Whether `tail` holds a truncated archive: after any padding it starts like one, but has no end
/// record.
bool isArchiveCutShort(llvm::StringRef tail);

/// Whether the bytes hold the end record of an archive of any kind.
bool mayHoldArchive(llvm::StringRef bytes);

} // namespace tac::flatbuffer
