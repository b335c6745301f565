#include "flatbuffer/Import.h"

#include "flatbuffer/DerivedMetadata.h"
#include "flatbuffer/Importer.h"

#include "dialect/Bodies.h"
#include "dialect/ModelFacts.h"
#include "dialect/ops/ControlFlow.h"
#include "dialect/ops/Opaque.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tac::flatbuffer {

namespace {

constexpr uint32_t kSchemaVersion = 3;

class ModelImporter {
public:
  ModelImporter(const Container &file, MLIRContext &context, ModuleOp module)
      : importer{file, context, tfl::BlobPool(&context), tfl::opsByBuiltin(context), {}},
        model(file.model()), builder(&context), module(module) {}

  llvm::Error run() {
    if (model.version() != kSchemaVersion)
      return makeError("it has schema version {0}, and only {1} exists", model.version(),
                       kSchemaVersion);
    if (sizeOf(model.subgraphs()) == 0)
      return makeError("it has no subgraph");
    module->setAttr(tfl::kSchemaVersion, builder.getI32IntegerAttr(kSchemaVersion));
    if (model.description())
      module->setAttr(tfl::kDescription, builder.getStringAttr(textOf(model.description())));

    chooseSymbols();
    for (const wire::SubGraph *subgraph : *model.subgraphs())
      boundaries.push_back({valuesOf(subgraph->inputs()), valuesOf(subgraph->outputs())});
    TAC_TRY(readSignatures());
    TAC_TRY(readMetadata());
    TAC_TRY(readSubgraphs());
    completeLoops();
    for (tfl::MetadataEntry &entry : metadata)
      if (entry.data && absorbMetadata(entry.name, *tfl::getBytes(entry.data), functions))
        entry.data = nullptr;
    if (!metadata.empty())
      module->setAttr(tfl::kMetadata, tfl::writeRecords(builder.getContext(), metadata));
    readTrailers();
    return llvm::Error::success();
  }

private:
  void chooseSymbols() {
    llvm::StringSet<> taken;
    for (auto [index, subgraph] : llvm::enumerate(*model.subgraphs())) {
      std::string name = index == 0 ? "main" : textOf(subgraph->name()).str();
      if (name.empty())
        name = "fn_" + std::to_string(index);
      while (!taken.insert(name).second)
        name += "_" + std::to_string(index);
      importer.symbols.push_back(builder.getStringAttr(name));
    }
  }

  using TensorMaps = flatbuffers::Vector<flatbuffers::Offset<wire::TensorMap>>;

  /// Reads a signature's names and their positions in `boundary`, appending any missing tensors.
  std::pair<ArrayAttr, DenseI32ArrayAttr> readNames(const TensorMaps *maps,
                                                    SmallVectorImpl<int32_t> &boundary) {
    SmallVector<StringRef> names;
    SmallVector<int32_t> positions;
    for (uint32_t i = 0; i < sizeOf(maps); ++i) {
      auto tensor = static_cast<int32_t>(maps->Get(i)->tensor_index());
      if (!llvm::is_contained(boundary, tensor))
        boundary.push_back(tensor);
      names.push_back(textOf(maps->Get(i)->name()));
      // If a tensor is listed twice, ops use the last of its arguments.
      auto last = llvm::find(llvm::reverse(boundary), tensor);
      positions.push_back(static_cast<int32_t>(boundary.rend() - last - 1));
    }
    return {builder.getStrArrayAttr(names), builder.getDenseI32ArrayAttr(positions)};
  }

  llvm::Error readSignatures() {
    SmallVector<tfl::Signature, 0> signatures;
    for (uint32_t i = 0; i < sizeOf(model.signature_defs()); ++i) {
      const wire::SignatureDef &source = *model.signature_defs()->Get(i);
      if (source.subgraph_index() >= boundaries.size())
        return makeError("signature {0} names subgraph {1}, which does not exist",
                         quote(textOf(source.signature_key())), source.subgraph_index());
      Boundary &boundary = boundaries[source.subgraph_index()];
      tfl::Signature &signature = signatures.emplace_back();
      signature.key = builder.getStringAttr(textOf(source.signature_key()));
      if (source.deprecated_tag())
        signature.tag = builder.getStringAttr(textOf(source.deprecated_tag()));
      signature.function = FlatSymbolRefAttr::get(importer.symbols[source.subgraph_index()]);
      std::tie(signature.inputNames, signature.inputs) =
          readNames(source.inputs(), boundary.inputs);
      std::tie(signature.outputNames, signature.outputs) =
          readNames(source.outputs(), boundary.outputs);
    }
    if (!signatures.empty())
      module->setAttr(tfl::kSignatures, tfl::writeRecords(builder.getContext(), signatures));
    return llvm::Error::success();
  }

  llvm::Expected<StringRef> metadataBytes(uint32_t buffer) const {
    auto bytes = importer.file.buffer(buffer);
    if (!bytes)
      return makeError("metadata: {0}", llvm::toString(bytes.takeError()));
    return bytes->value_or("");
  }

  llvm::Error readMetadata() {
    for (uint32_t i = 0; i < sizeOf(model.metadata()); ++i) {
      const wire::Metadata &source = *model.metadata()->Get(i);
      tfl::MetadataEntry entry{builder.getStringAttr(textOf(source.name()))};
      TAC_ASSIGN(StringRef bytes, metadataBytes(source.buffer()));
      if (entry.name == kFixedRangesEntry)
        continue;
      std::optional<ArenaPlan> plan;
      if (entry.name == tfl::kArenaPlanEntry)
        plan = readArenaPlan(bytes);
      if (plan) {
        entry.version = builder.getI32IntegerAttr(plan->version);
        arenaOffsets = std::move(plan->offsets);
      } else {
        entry.data = importer.blobs.opaque(bytes);
      }
      metadata.push_back(entry);
    }
    SmallVector<Attribute> unnamed;
    for (int32_t buffer : valuesOf(model.metadata_buffer())) {
      TAC_ASSIGN(StringRef bytes, metadataBytes(buffer));
      unnamed.push_back(importer.blobs.opaque(bytes));
    }
    if (!unnamed.empty())
      module->setAttr(tfl::kMetadataBuffers, builder.getArrayAttr(unnamed));
    return llvm::Error::success();
  }

  llvm::Error readSubgraphs() {
    ArrayRef<int32_t> offsets = arenaOffsets;
    for (auto [index, subgraph] : llvm::enumerate(*model.subgraphs())) {
      ArrayRef<int32_t> own = offsets.take_front(sizeOf(subgraph->tensors()));
      offsets = offsets.drop_front(own.size());
      TAC_ASSIGN(functions.emplace_back(),
                 importSubgraph(importer, index, boundaries[index], own, module));
    }
    return llvm::Error::success();
  }

  /// Gives each loop region the types of the function that it calls.
  void completeLoops() {
    SymbolTable symbols(module);
    for (func::FuncOp function : functions)
      for (auto loop : function.getOps<tfl::WhileOp>())
        for (Region &region : loop->getRegions()) {
          Block &block = region.front();
          auto callee = symbols.lookup<func::FuncOp>(cast<func::CallOp>(block.front()).getCallee());
          block.clear();
          for (Type type : callee.getArgumentTypes())
            block.addArgument(type, loop.getLoc());
          OpBuilder inner = OpBuilder::atBlockEnd(&block);
          auto call = func::CallOp::create(inner, loop.getLoc(), callee, block.getArguments());
          tfl::YieldOp::create(inner, loop.getLoc(), call.getResults());
        }
  }

  void readTrailers() {
    const Container &file = importer.file;
    auto offsetAttr = [&](uint64_t offset) {
      return builder.getI64IntegerAttr(static_cast<int64_t>(offset));
    };
    if (const std::optional<Archive> &archive = file.archive()) {
      tfl::Trailer trailer{offsetAttr(archive->origin), importer.blobs.opaque(archive->bytes)};
      module->setAttr(tfl::kAttachedFiles, tfl::writeRecord(builder.getContext(), trailer));
    }
    // A custom op's options may hold file offsets, as those of a compiled NPU program do.
    bool hasCustomOps =
        llvm::any_of(functions, [](func::FuncOp f) { return !f.getOps<tfl::CustomOp>().empty(); });
    SmallVector<tfl::Trailer> trailers;
    for (StringRef range : file.unclaimed())
      trailers.push_back(
          {hasCustomOps || mayHoldArchive(range) ? offsetAttr(file.offsetOf(range)) : nullptr,
           importer.blobs.opaque(range)});
    if (!trailers.empty())
      module->setAttr(tfl::kTrailers, tfl::writeRecords(builder.getContext(), trailers));
  }

  Importer importer;
  const wire::Model &model;
  Builder builder;
  ModuleOp module;
  SmallVector<Boundary, 1> boundaries;
  SmallVector<func::FuncOp> functions;
  SmallVector<tfl::MetadataEntry> metadata;
  std::vector<int32_t> arenaOffsets;
};

} // namespace

llvm::Expected<OwningOpRef<ModuleOp>> importModel(StringRef bytes, MLIRContext &context,
                                                  const ImportOptions &options) {
  TAC_ASSIGN(Container file, Container::open(bytes, options));
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  if (llvm::Error error = ModelImporter(file, context, *module).run())
    return makeError("{0}; convert the model again", llvm::toString(std::move(error)));
  return module;
}

} // namespace tac::flatbuffer
