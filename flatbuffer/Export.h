#pragma once

#include "dialect/ModelFacts.h"

#include "llvm/Support/Allocator.h"
#include "llvm/Support/Error.h"

namespace tac::flatbuffer {

/// A file that is laid out but not yet written. It points to the module's weights without copying
/// them.
struct FileImage {
  struct Piece {
    uint64_t offset;
    llvm::StringRef bytes;
  };
  /// Sorted by offset, and not overlapping. Zeros fill the gaps.
  std::vector<Piece> pieces;
  /// Owns the bytes that export made itself.
  std::unique_ptr<llvm::BumpPtrAllocator> storage;

  uint64_t size() const {
    return pieces.empty() ? 0 : pieces.back().offset + pieces.back().bytes.size();
  }
  void writeTo(llvm::raw_ostream &out) const;
};

/// Exports the whole model. The module must be verified and in normal form, with no outlined
/// partition.
llvm::Expected<FileImage> exportModel(mlir::ModuleOp module);

/// Exports the functions that `signatures` name, and the bodies that they run. Attached files are
/// kept, and metadata that describes the source's layout is dropped.
llvm::Expected<FileImage> exportFunctions(mlir::ModuleOp module,
                                          llvm::ArrayRef<tfl::Signature> signatures);

/// Makes export store weights and custom options inside the flatbuffer, as far as they fit, even if
/// the source has them at offsets after it.
void storeBuffersInside(mlir::ModuleOp module);

} // namespace tac::flatbuffer
