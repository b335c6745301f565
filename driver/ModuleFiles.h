// Reads and writes a module in each of its three formats.
#pragma once

#include "driver/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tac {

enum class ModelFormat : uint8_t { Tflite, Text, Bytecode, Firmware };

/// As `mapFile`, with advice on a folder that holds another kind of model.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapModel(llvm::StringRef path);

/// Picks the format from the extension. "-" is text.
llvm::Expected<ModelFormat> formatOfOutput(llvm::StringRef path);
/// Detects the format from the file's contents.
llvm::Expected<ModelFormat> formatOfInput(llvm::MemoryBufferRef file);

/// Creates a context with our dialects. It is single-threaded, because starting threads takes
/// longer than a compile.
std::unique_ptr<mlir::MLIRContext> makeContext();

/// Returns a verified module. It refers to `file`, which must outlive the context.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> readModule(llvm::MemoryBufferRef file,
                                                             mlir::MLIRContext &context,
                                                             bool dropUnknownFields,
                                                             Diagnostics &diagnostics);

/// Prints the module, with locations if any of them holds a tensor name, so that names round-trip.
void printModule(mlir::ModuleOp module, llvm::raw_ostream &out);

} // namespace tac
