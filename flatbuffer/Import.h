#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace tac::flatbuffer {

struct ImportOptions {
  /// Fields newer than the schema cannot be copied, as their types are unknown. By default they
  /// are an error.
  bool dropUnknownFields = false;
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

/// Whether the bytes claim to be a .tflite file.
bool isTflite(llvm::StringRef bytes);

/// The module refers to `bytes`, which must outlive the context. It is not yet verified.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importModel(llvm::StringRef bytes, mlir::MLIRContext &context, const ImportOptions &options = {});

} // namespace tac::flatbuffer
