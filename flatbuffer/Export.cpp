#include "flatbuffer/Export.h"

#include "flatbuffer/Container.h"
#include "flatbuffer/DerivedMetadata.h"
#include "flatbuffer/Exporter.h"

#include "dialect/Bodies.h"
#include "dialect/ops/Opaque.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;

namespace tac::flatbuffer {

using flatbuffers::Offset;

namespace {

constexpr StringLiteral kBufferLocationEntry = "buffer_location";
/// This entry describes the model's inputs, outputs and attached files. A model of partitions has
/// different inputs and outputs, so it stores the entry under another name.
constexpr StringLiteral kInterfaceEntry = "TFLITE_METADATA";
constexpr StringLiteral kSourceInterfaceEntry = "tac_source_metadata";

/// Whether the entry is valid only for the source model's own inputs, outputs and subgraphs.
bool describesWholeModel(StringRef name) {
  return name == kInterfaceEntry || name == "debug_metadata" || name == tfl::kArenaPlanEntry ||
         name == kPlacementEntry;
}

class ModelWriter {
public:
  ModelWriter(ModuleOp module, ArrayRef<func::FuncOp> functions, bool isWhole)
      : module(module), functions(functions), isWhole(isWhole), builder(exporter.file.tables()) {
    exporter.keepsDebugIndices = isWhole;
    for (auto [index, function] : llvm::enumerate(functions))
      exporter.subgraphIndices[SymbolTable::getSymbolName(function)] = static_cast<int32_t>(index);
  }

  llvm::Expected<FileImage> write(ArrayRef<tfl::Signature> signatures) {
    std::vector<Offset<wire::SubGraph>> subgraphOffsets;
    for (func::FuncOp function : functions) {
      TAC_ASSIGN(subgraphs.emplace_back(), exportSubgraph(exporter, function));
      subgraphOffsets.push_back(subgraphs.back().offset);
    }
    collectMetadata();
    collectTrailers();
    writeWeights();

    std::vector<Offset<wire::Metadata>> named;
    named.reserve(metadata.size());
    for (auto [name, bytes] : metadata)
      named.push_back(wire::CreateMetadata(builder, stringOf(builder, name), addBuffer(bytes)));
    std::vector<int32_t> unnamed;
    if (auto list = module->getAttrOfType<ArrayAttr>(tfl::kMetadataBuffers); list && isWhole)
      for (Attribute bytes : list)
        unnamed.push_back(static_cast<int32_t>(addBuffer(tfl::getBytes(bytes).value_or(""))));
    std::vector<Offset<wire::SignatureDef>> signatureOffsets;
    signatureOffsets.reserve(signatures.size());
    for (const tfl::Signature &signature : signatures)
      signatureOffsets.push_back(writeSignature(signature));
    writeExternalBuffers();

    auto unlessEmpty = [](const auto &list) { return list.empty() ? nullptr : &list; };
    auto description = module->getAttrOfType<StringAttr>(tfl::kDescription);
    return exporter.file.finish(wire::CreateModelDirect(
        builder, /*version=*/3, &exporter.codes, &subgraphOffsets,
        description ? description.data() : nullptr, &buffers, unlessEmpty(unnamed),
        unlessEmpty(named), unlessEmpty(signatureOffsets), unlessEmpty(externalGroups),
        unlessEmpty(externalBuffers)));
  }

private:
  bool hasEntry(StringRef name) const {
    return llvm::is_contained(llvm::make_first_range(metadata), name);
  }

  void addEntry(StringRef name, StringRef bytes) {
    metadata.emplace_back(name, exporter.file.saver().save(bytes));
  }

  void collectMetadata() {
    ControlEdges edges = writeControlEdges(functions);
    std::optional<std::string> placement = isWhole ? writePlacement(functions) : std::nullopt;
    for (const tfl::MetadataEntry &entry : tfl::metadataOf(module)) {
      if (!isWhole && entry.name == kInterfaceEntry && entry.data)
        metadata.emplace_back(kSourceInterfaceEntry, tfl::getBytes(entry.data).value_or(""));
      if (!isWhole && describesWholeModel(entry.name))
        continue;
      if (entry.name == kPlacementEntry && placement)
        addEntry(entry.name, *placement);
      else if (entry.name == kControlEdgesEntry && (!entry.data || !edges.isEmpty))
        addEntry(entry.name, edges.bytes);
      else if (entry.data)
        metadata.emplace_back(entry.name, tfl::getBytes(entry.data).value_or(""));
      else if (entry.name == tfl::kArenaPlanEntry)
        addEntry(entry.name,
                 writeArenaPlan({entry.version ? static_cast<int32_t>(entry.version.getInt()) : 1,
                                 exporter.arenaOffsets},
                                functions.size()));
    }
    if (!edges.isEmpty && !hasEntry(kControlEdgesEntry))
      addEntry(kControlEdgesEntry, edges.bytes);
    if (placement && !hasEntry(kPlacementEntry))
      addEntry(kPlacementEntry, *placement);
  }

  void collectTrailers() {
    auto archive = tfl::readRecord<tfl::Trailer>(module->getAttr(tfl::kAttachedFiles));
    auto offsetOf = [](const tfl::Trailer &trailer) {
      return trailer.offset ? trailer.offset.getValue().getLimitedValue() : 0;
    };
    if (archive.data)
      exporter.file.setArchive({tfl::getBytes(archive.data).value_or(""), offsetOf(archive)});

    bool hasCustomOps =
        llvm::any_of(functions, [](func::FuncOp f) { return !f.getOps<tfl::CustomOp>().empty(); });
    std::string ranges;
    llvm::raw_string_ostream out(ranges);
    for (const auto &trailer : tfl::readRecords<tfl::Trailer>(module->getAttr(tfl::kTrailers))) {
      StringRef bytes = tfl::getBytes(trailer.data).value_or("");
      if (!isWhole && !hasCustomOps && !mayHoldArchive(bytes))
        continue;
      if (!trailer.offset) {
        exporter.file.addTrailer(bytes);
        continue;
      }
      exporter.file.addFixed(offsetOf(trailer), bytes);
      llvm::support::endian::write<uint64_t>(out, {offsetOf(trailer), bytes.size()},
                                             llvm::endianness::little);
    }
    if (!ranges.empty())
      addEntry(kFixedRangesEntry, ranges);
  }

  uint32_t addBuffer(StringRef bytes, bool isOutside = false) {
    wire::BufferBuilder buffer(builder);
    if (isOutside && !bytes.empty()) {
      exporter.file.addFileOffset(wire::Buffer::VT_OFFSET, bytes);
      buffer.add_size(bytes.size());
    } else {
      exporter.file.addBytes(wire::Buffer::VT_DATA, bytes);
    }
    buffers.push_back(buffer.Finish());
    return buffers.size() - 1;
  }

  void writeWeights() {
    constexpr uint64_t kOverheadPerBuffer = 64;
    uint64_t size = 0;
    for (StringRef bytes :
         llvm::concat<StringRef>(exporter.weights, llvm::make_second_range(metadata)))
      size += bytes.size() + kOverheadPerBuffer;
    if (!hasEntry(kBufferLocationEntry) && exporter.file.wouldOverflow(size))
      addEntry(kBufferLocationEntry, "outside flatbuffers");
    bool isOutside = hasEntry(kBufferLocationEntry);
    buffers.push_back(wire::CreateBuffer(builder));
    for (StringRef bytes : exporter.weights)
      addBuffer(bytes, isOutside);
  }

  Offset<wire::SignatureDef> writeSignature(const tfl::Signature &signature) {
    auto writeNames = [&](ArrayAttr names, ArrayRef<int32_t> positions, ArrayRef<int32_t> tensors) {
      std::vector<Offset<wire::TensorMap>> maps;
      for (auto [name, position] : llvm::zip_equal(names.getAsValueRange<StringAttr>(), positions))
        maps.push_back(wire::CreateTensorMap(builder, stringOf(builder, name), tensors[position]));
      return builder.CreateVector(maps);
    };
    int32_t index = exporter.subgraphIndices.lookup(signature.function.getAttr());
    auto inputs = writeNames(signature.inputNames, signature.inputs, subgraphs[index].inputs);
    auto outputs = writeNames(signature.outputNames, signature.outputs, subgraphs[index].outputs);
    auto key = stringOf(builder, signature.key);
    auto tag = signature.tag ? stringOf(builder, signature.tag) : 0;
    return wire::CreateSignatureDef(builder, inputs, outputs, key, tag, index);
  }

  void writeExternalBuffers() {
    llvm::DenseMap<StringAttr, uint32_t> groups;
    for (auto [buffer, id] : exporter.externalIds) {
      auto [group, isNew] = groups.try_emplace(buffer.getGroupName(), groups.size());
      if (isNew)
        externalGroups.push_back(
            wire::CreateExternalBufferGroup(builder, stringOf(builder, buffer.getGroupName())));
      externalBuffers.push_back(wire::CreateExternalBuffer(builder, id, group->second,
                                                           buffer.getOffset(), buffer.getLength(),
                                                           stringOf(builder, buffer.getPacking())));
    }
  }

  ModuleOp module;
  ArrayRef<func::FuncOp> functions;
  bool isWhole;
  Exporter exporter;
  flatbuffers::FlatBufferBuilder &builder;
  std::vector<ExportedSubgraph> subgraphs;
  std::vector<std::pair<StringRef, StringRef>> metadata;
  std::vector<Offset<wire::Buffer>> buffers;
  std::vector<Offset<wire::ExternalBufferGroup>> externalGroups;
  std::vector<Offset<wire::ExternalBuffer>> externalBuffers;
};

} // namespace

llvm::Expected<FileImage> exportModel(ModuleOp module) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return makeError("its functions do not form a model");
  return ModelWriter(module, subgraphs->inFileOrder(), true).write(tfl::signaturesOf(module));
}

llvm::Expected<FileImage> exportFunctions(ModuleOp module, ArrayRef<tfl::Signature> signatures) {
  SymbolTable symbols(module);
  llvm::SetVector<func::FuncOp> functions;
  for (const tfl::Signature &signature : signatures)
    functions.insert(symbols.lookup<func::FuncOp>(signature.function.getAttr()));
  for (size_t next = 0; next < functions.size(); ++next)
    for (func::FuncOp function = functions[next]; Operation &op : function.getOps())
      for (StringAttr body : tfl::bodyNames(&op))
        functions.insert(symbols.lookup<func::FuncOp>(body));
  return ModelWriter(module, functions.getArrayRef(), false).write(signatures);
}

void storeBuffersInside(ModuleOp module) {
  SmallVector<tfl::MetadataEntry, 0> entries = tfl::metadataOf(module);
  size_t count = entries.size();
  llvm::erase_if(
      entries, [](const tfl::MetadataEntry &entry) { return entry.name == kBufferLocationEntry; });
  if (entries.size() != count)
    module->setAttr(tfl::kMetadata, tfl::writeRecords(module.getContext(), entries));
  module.walk([](Operation *op) {
    if (op->getDiscardableAttr(tfl::kLargeCustomOptions))
      op->removeDiscardableAttr(tfl::kLargeCustomOptions);
  });
}

} // namespace tac::flatbuffer
