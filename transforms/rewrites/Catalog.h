#pragma once

#include "transforms/rewrites/Rewrite.h"

#include <deque>

namespace tac {

/// Every rewrite of one run, under one set of names. It must not outlive the context.
class RewriteCatalog {
public:
  /// With the built-in ones, from C++ and from configs/decompositions.
  explicit RewriteCatalog(mlir::MLIRContext &context);

  using List = llvm::SmallVector<const Rewrite *, 0>;
  const List &builtIns() const { return own; }

  /// The decompositions in a file, which is read only once.
  llvm::Expected<List> load(llvm::StringRef path);
  /// `origin` is what a message calls its source.
  llvm::Expected<const Rewrite *> add(Rewrite rewrite, llvm::StringRef origin);
  /// The error suggests the nearest name.
  llvm::Expected<const Rewrite *> find(llvm::StringRef name) const;
  /// A name that ends in .mlir stands for all that the file holds.
  llvm::Expected<List> resolve(llvm::StringRef nameOrPath, bool mayBeFile = true);

private:
  mlir::MLIRContext &context;
  List own;
  std::deque<Rewrite> added;
  llvm::StringMap<List> files;
};

} // namespace tac
