#pragma once

#include "transforms/rewrites/Rewrite.h"

#include <deque>

namespace tac {

/// Holds all the rewrites of one run, by unique name. It must not outlive the context.
class RewriteCatalog {
public:
  /// Starts with the built-in rewrites, from C++ and from configs/decompositions.
  explicit RewriteCatalog(mlir::MLIRContext &context);

  using List = llvm::SmallVector<const Rewrite *, 0>;
  const List &builtIns() const { return own; }

  /// Returns the decompositions in a file. Each file is parsed only once.
  llvm::Expected<List> load(llvm::StringRef path);
  /// Adds a rewrite. `origin` names its source in the error for a duplicate name.
  llvm::Expected<const Rewrite *> add(Rewrite rewrite, llvm::StringRef origin);
  /// Looks up a rewrite by name. The error suggests the nearest name.
  llvm::Expected<const Rewrite *> find(llvm::StringRef name) const;
  /// Looks up a rewrite by name, or loads all those in a file if the name ends in .mlir.
  llvm::Expected<List> resolve(llvm::StringRef nameOrPath, bool mayBeFile = true);

private:
  mlir::MLIRContext &context;
  List own;
  std::deque<Rewrite> added;
  llvm::StringMap<List> files;
};

} // namespace tac
