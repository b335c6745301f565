// What a file says about its operators, its subgraphs and itself, held as discardable attributes.
#pragma once

#include "dialect/Record.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace tac::tfl {

// On operators.
inline constexpr llvm::StringLiteral kVersion = "tfl.version";
/// Options that are not the op's own attributes: a dictionary of the fields, and the table's name.
inline constexpr llvm::StringLiteral kOptions = "tfl.options";
inline constexpr llvm::StringLiteral kOptionsTable = "tfl.options_table";
/// Custom options on an op that is not custom.
inline constexpr llvm::StringLiteral kCustomOptions = "tfl.custom_options";
inline constexpr llvm::StringLiteral kCustomOptionsFormat = "tfl.custom_options_format";
/// The custom options are stored after the flatbuffer.
inline constexpr llvm::StringLiteral kLargeCustomOptions = "tfl.large_custom_options";
inline constexpr llvm::StringLiteral kMutatingInputs = "tfl.mutating_variable_inputs";
/// Control edges: an op runs after each op in its function whose id is in its `control_after` list.
inline constexpr llvm::StringLiteral kControlId = "tfl.control_id";
inline constexpr llvm::StringLiteral kControlAfter = "tfl.control_after";
/// From calibration: how many times a loop runs its body.
inline constexpr llvm::StringLiteral kTrips = "tac.trips";
/// Also on functions.
inline constexpr llvm::StringLiteral kDebugIndex = "tfl.debug_index";

/// On a function whose subgraph's name is not its symbol.
inline constexpr llvm::StringLiteral kSubgraphName = "tfl.subgraph_name";
/// On an argument or result that a signature names, but the subgraph does not list.
inline constexpr llvm::StringLiteral kSignatureOnly = "tfl.signature_only";

// On the module.
inline constexpr llvm::StringLiteral kSchemaVersion = "tfl.schema_version";
inline constexpr llvm::StringLiteral kDescription = "tfl.description";
inline constexpr llvm::StringLiteral kMetadata = "tfl.metadata";
inline constexpr llvm::StringLiteral kMetadataBuffers = "tfl.metadata_buffers";
inline constexpr llvm::StringLiteral kSignatures = "tfl.signatures";
/// The appended ZIP archive, and any other bytes that follow the flatbuffer.
inline constexpr llvm::StringLiteral kAttachedFiles = "tfl.attached_files";
inline constexpr llvm::StringLiteral kTrailers = "tfl.trailers";

/// The metadata entry that fixes each tensor's address, and so the order of the ops.
inline constexpr llvm::StringLiteral kArenaPlanEntry = "OfflineMemoryAllocation";

struct MetadataEntry {
  mlir::StringAttr name;
  /// Null for an entry that holds op or tensor indices, which export regenerates from the IR.
  mlir::Attribute data;
  /// The format version that a derived entry states, where files differ in it.
  mlir::IntegerAttr version;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("name", name);
    visit("version", version);
    visit("data", data);
  }
};

/// Bytes outside the flatbuffer.
struct Trailer {
  /// The file offset of the first byte, which must be preserved. Null if nothing can refer to it.
  mlir::IntegerAttr offset;
  mlir::Attribute data;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("offset", offset);
    visit("data", data);
  }
};

/// Names for a function's arguments and results, by their positions.
struct Signature {
  mlir::StringAttr key, tag;
  mlir::FlatSymbolRefAttr function;
  mlir::ArrayAttr inputNames, outputNames;
  mlir::DenseI32ArrayAttr inputs, outputs;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("key", key);
    visit("tag", tag);
    visit("function", function);
    visit("input_names", inputNames);
    visit("output_names", outputNames);
    visit("inputs", inputs);
    visit("outputs", outputs);
  }
};

llvm::SmallVector<Signature, 0> signaturesOf(mlir::ModuleOp module);
llvm::SmallVector<MetadataEntry, 0> metadataOf(mlir::ModuleOp module);
bool hasMetadata(mlir::ModuleOp module, llvm::StringRef name);

llvm::StringRef subgraphName(mlir::func::FuncOp function);

/// The ids of the ops that must run before this one.
llvm::ArrayRef<int32_t> controlPredecessors(mlir::Operation *op);
std::optional<int32_t> controlId(mlir::Operation *op);

/// Verifies the attribute if it is one of those above, and accepts any other.
mlir::LogicalResult verifyModelFact(mlir::Operation *op, mlir::NamedAttribute attribute);

} // namespace tac::tfl
