// The ops of the source model that a simplified op stands for. Flags and configs select ops as the
// source has them, so they look here too.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::tfl {

/// On an op: the source ops that it computes. On the module: all ops of the source, including those
/// that were removed.
inline constexpr llvm::StringLiteral kSourceOps = "tac.source_ops";

struct SourceOp {
  mlir::StringAttr name, builtin;
  /// The builtin's name, or a custom op's code.
  mlir::StringAttr kind;

  /// As `isOfKind` for an op.
  bool isOfKind(llvm::StringRef wanted) const;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("name", name);
    visit("builtin", builtin);
    visit("kind", kind);
  }
};

/// Records every op as its own source, unless the module has such records already.
void recordSourceOps(mlir::ModuleOp module);
/// Adds the source ops of `from` to those of `into`.
void inheritSourceOps(mlir::Operation *into, mlir::Operation *from);
/// Whether a source op of `holder`, which is an op or the module, passes the test.
bool anySourceOp(mlir::Operation *holder, llvm::function_ref<bool(const SourceOp &)> test);

} // namespace tac::tfl
