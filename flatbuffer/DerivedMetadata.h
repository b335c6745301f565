// Metadata entries that refer to ops or tensors by index. In the IR their contents are attributes
// on those ops and tensors, so they stay valid when indices change.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "llvm/ADT/SetVector.h"

#include <optional>

namespace tac::flatbuffer {

inline constexpr llvm::StringLiteral kControlEdgesEntry = "model_control_dependencies";
inline constexpr llvm::StringLiteral kPlacementEntry = "tac_placement";

/// Moves an entry's contents onto the ops. Returns false, and changes nothing, if the entry is of
/// another kind or does not match the functions.
bool absorbMetadata(llvm::StringRef name, llvm::StringRef bytes,
                    llvm::ArrayRef<mlir::func::FuncOp> functions);

struct ControlEdges {
  std::string bytes;
  bool isEmpty;
};
ControlEdges writeControlEdges(llvm::ArrayRef<mlir::func::FuncOp> functions);

/// Returns the devices that have ops, in order of first appearance.
llvm::SmallSetVector<mlir::StringAttr, 4> devicesIn(llvm::ArrayRef<mlir::func::FuncOp> functions);
/// Serializes the placement entry. Returns nullopt if no op has a device.
std::optional<std::string> writePlacement(llvm::ArrayRef<mlir::func::FuncOp> functions);

struct ArenaPlan {
  int32_t version;
  /// For each tensor of each subgraph; -1 where it is not planned.
  std::vector<int32_t> offsets;
};
std::optional<ArenaPlan> readArenaPlan(llvm::StringRef bytes);
std::string writeArenaPlan(const ArenaPlan &plan, size_t subgraphCount);

} // namespace tac::flatbuffer
