// Reads and writes a module in each of its three formats.
#pragma once

#include "driver/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tac {

enum class ModelFormat : uint8_t { Tflite, Text, Bytecode };

/// As `mapFile`, with advice on a folder that holds another kind of model.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapModel(llvm::StringRef path);

/// By the extension. "-" is text.
llvm::Expected<ModelFormat> formatOfOutput(llvm::StringRef path);
/// By the content.
llvm::Expected<ModelFormat> formatOfInput(llvm::MemoryBufferRef file);

/// A context with our dialects, that uses one thread: starting more takes longer than a compile.
std::unique_ptr<mlir::MLIRContext> makeContext();

/// Returns a verified module. It refers to `file`, which must outlive the context.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> readModule(llvm::MemoryBufferRef file,
                                                             mlir::MLIRContext &context,
                                                             bool dropUnknownFields,
                                                             Diagnostics &diagnostics);

/// Locations are printed if any is a tensor's name, so that the names survive.
void printModule(mlir::ModuleOp module, llvm::raw_ostream &out);

} // namespace tac
