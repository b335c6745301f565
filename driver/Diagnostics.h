#pragma once

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace tac {

/// While it lives, prints MLIR's warnings and keeps its first error, each as one line that names
/// the file and the place.
class Diagnostics : public mlir::ScopedDiagnosticHandler {
public:
  Diagnostics(mlir::MLIRContext &context, llvm::StringRef file, llvm::raw_ostream &log);

  /// Any error that was reported, even by a step that then went on.
  llvm::Error check(mlir::LogicalResult result);
  /// Names the file in an error that does not. An earlier report explains more, and comes first.
  llvm::Error inFile(llvm::Error error);
  void warn(llvm::StringRef message);

private:
  std::string describe(const mlir::Diagnostic &diagnostic) const;

  std::string file;
  llvm::raw_ostream &log;
  std::string firstError;
};

} // namespace tac
