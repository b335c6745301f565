// State shared by the files that implement import.
#pragma once

#include "flatbuffer/Container.h"

#include "dialect/Constants.h"
#include "dialect/Interfaces.h"
#include "dialect/TensorFacts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::flatbuffer {

struct Importer {
  const Container &file;
  mlir::MLIRContext &context;
  tfl::BlobPool blobs;
  llvm::StringMap<mlir::RegisteredOperationName> opsByBuiltin;
  /// The function name of each subgraph.
  llvm::SmallVector<mlir::StringAttr> symbols;
};

/// Everything about one tensor, in detached form. Tensors that it refers to are marked in `used`.
llvm::Expected<tfl::TensorFacts> importTensor(Importer &importer, const wire::SubGraph &subgraph,
                                              int32_t index, std::vector<bool> &used);

/// The tensors of a function's arguments and results: the subgraph's own, then any others that a
/// signature names.
struct Boundary {
  llvm::SmallVector<int32_t, 8> inputs, outputs;
};

/// `arenaOffsets` is indexed by tensor, and may be short or empty.
llvm::Expected<mlir::func::FuncOp> importSubgraph(Importer &importer, uint32_t index,
                                                  const Boundary &boundary,
                                                  llvm::ArrayRef<int32_t> arenaOffsets,
                                                  mlir::ModuleOp module);

} // namespace tac::flatbuffer
