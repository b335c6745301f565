// Converts any table of options to attributes and back, guided by the schema alone.
#pragma once

#include "flatbuffer/Schema.h"

#include "dialect/Constants.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/Error.h"

namespace tac::flatbuffer {

/// The attribute that stands for a field.
llvm::StringRef attributeName(const reflection::Field &field);

struct OptionsReader {
  mlir::Builder builder;
  tfl::BlobPool &blobs;
  /// The function of each subgraph.
  llvm::ArrayRef<mlir::StringAttr> symbols;

  /// An absent `table` reads as all zeros, not as the defaults, since that is what runtimes do.
  llvm::Error read(const OptionsTable &kind, const flatbuffers::Table *table,
                   mlir::NamedAttrList &attributes);
};

struct OptionsWriter {
  flatbuffers::FlatBufferBuilder &builder;
  const llvm::DenseMap<mlir::StringAttr, int32_t> &subgraphIndices;

  /// Writes the table. `lookup` returns the attribute with a given name, or null for the default.
  /// If it finds no attribute at all, no table is written and the offset is null.
  llvm::Expected<flatbuffers::Offset<void>>
  write(const OptionsTable &kind, llvm::function_ref<mlir::Attribute(llvm::StringRef)> lookup);
};

} // namespace tac::flatbuffer
