#pragma once

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace tac {

/// A scoped handler that prints MLIR's warnings and keeps its first error. Each is formatted as one
/// line with the file and the location.
class Diagnostics : public mlir::ScopedDiagnosticHandler {
public:
  Diagnostics(mlir::MLIRContext &context, llvm::StringRef file, llvm::raw_ostream &log);

  /// Fails if `result` is a failure or if any error was reported, even by a step that succeeded.
  llvm::Error check(mlir::LogicalResult result);
  /// Prefixes the error with the file name. If an error diagnostic was reported earlier, returns
  /// that instead, since it is more specific.
  llvm::Error inFile(llvm::Error error);
  void warn(llvm::StringRef message);

private:
  std::string describe(const mlir::Diagnostic &diagnostic) const;

  std::string file;
  llvm::raw_ostream &log;
  std::string firstError;
};

} // namespace tac
