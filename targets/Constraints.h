// User constraints on where ops run, and on where a model's inputs and outputs live.
#pragma once

#include "dialect/Interfaces.h"
#include "support/Json.h"
#include "support/Pattern.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Errors are recorded in `json`'s document.
Pattern readPattern(const Json &json);

/// Pins ops to devices, or keeps them off devices. It applies to ops that match all its selectors,
/// and to those that such an op has been merged into.
struct Constraint {
  enum Selector : uint8_t { ByName, ByOp, BySubgraph };

  std::optional<Pattern> name, subgraph;
  /// A builtin's name or a custom op's code.
  std::optional<std::string> op;
  /// Whether the ops must run on one of `devices`, or on none of them.
  bool isPin = true;
  llvm::SmallVector<int, 2> devices;
  /// The flag or config entry, for messages.
  std::string origin;

  bool matchesKind(tfl::Operator candidate) const;
  /// Whether the op matches the `name` and `subgraph` selectors.
  bool matchesPlace(tfl::Operator candidate, llvm::StringRef subgraphName,
                    size_t subgraphIndex) const;
  /// Whether it selects an op that the model had before it was simplified.
  bool matchesSourceOf(mlir::ModuleOp module) const;
  bool allows(int device) const { return llvm::is_contained(devices, device) == isPin; }

  /// Parses a flag's value, `SELECTOR=DEVICE[,DEVICE...]`.
  static llvm::Expected<Constraint> parse(llvm::StringRef flag, llvm::StringRef value,
                                          Selector selector, bool isPin,
                                          llvm::ArrayRef<llvm::StringRef> deviceNames);
  /// Errors are recorded in `json`'s document.
  static Constraint read(const Json &json, llvm::ArrayRef<llvm::StringRef> deviceNames);
};

/// Inputs that start on a device, or outputs that end there.
struct IoPlacement {
  /// Matches a tensor's name, or its name in a signature.
  Pattern name;
  int device = 0;
  std::string origin;

  /// Parses a flag's value, `REGEX=DEVICE`.
  static llvm::Expected<IoPlacement> parse(llvm::StringRef flag, llvm::StringRef value,
                                           llvm::ArrayRef<llvm::StringRef> deviceNames);
  static IoPlacement read(const Json &json, llvm::ArrayRef<llvm::StringRef> deviceNames);
};

} // namespace tac
