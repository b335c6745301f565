// State shared by the files that implement export.
#pragma once

#include "flatbuffer/FileBuilder.h"

#include "dialect/TensorFacts.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace tac::flatbuffer {

/// The tables that a model's subgraphs share.
struct Exporter {
  FileBuilder file;
  llvm::DenseMap<mlir::StringAttr, int32_t> subgraphIndices;
  /// False where the debug metadata that the indices refer to is left out.
  bool keepsDebugIndices = true;

  /// The contents of buffer 1 onwards. Weights that share bytes share a buffer.
  std::vector<llvm::StringRef> weights;
  llvm::DenseMap<std::pair<const char *, size_t>, uint32_t> weightsByAddress;
  llvm::DenseMap<llvm::StringRef, uint32_t> weightsByContent;

  /// The index of each (builtin, custom code, version). Versions get separate entries, so that one
  /// op cannot raise another's version above what a delegate supports.
  std::map<std::tuple<llvm::StringRef, llvm::StringRef, int>, uint32_t> codeIndices;
  std::vector<flatbuffers::Offset<wire::OperatorCode>> codes;

  llvm::MapVector<tfl::ExternalBufferAttr, uint32_t> externalIds;
  /// For every tensor written so far.
  std::vector<int32_t> arenaOffsets;
};

/// The tensors of one subgraph.
class TensorTable {
public:
  explicit TensorTable(Exporter &exporter) : exporter(exporter) {}

  /// Returns the new tensor's index.
  llvm::Expected<int32_t> add(const tfl::TensorFacts &facts);
  /// Like `add`, but scales that several tensors share are written only once.
  llvm::Expected<int32_t> addScales(mlir::DictionaryAttr detached);

  const std::vector<flatbuffers::Offset<wire::Tensor>> &offsets() const { return tensors; }

private:
  Exporter &exporter;
  std::vector<flatbuffers::Offset<wire::Tensor>> tensors;
  llvm::DenseMap<mlir::DictionaryAttr, int32_t> scales;
};

struct ExportedSubgraph {
  flatbuffers::Offset<wire::SubGraph> offset;
  /// The tensor of each argument and result.
  llvm::SmallVector<int32_t> inputs, outputs;
};

llvm::Expected<ExportedSubgraph> exportSubgraph(Exporter &exporter, mlir::func::FuncOp function);

template <typename T>
flatbuffers::Offset<flatbuffers::Vector<T>> vectorOf(flatbuffers::FlatBufferBuilder &builder,
                                                     llvm::ArrayRef<T> values) {
  return builder.CreateVector(values.data(), values.size());
}

inline flatbuffers::Offset<flatbuffers::String> stringOf(flatbuffers::FlatBufferBuilder &builder,
                                                         llvm::StringRef text) {
  return builder.CreateString(text.data(), text.size());
}

} // namespace tac::flatbuffer
