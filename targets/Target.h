#pragma once

#include "targets/OpRule.h"

namespace tac {

/// What a device can run.
class Target {
public:
  /// Errors are recorded in `json`'s document.
  static Target read(const Json &json, mlir::MLIRContext &context);

  /// None if the device runs the op as it is written.
  std::optional<Refusal> check(tfl::Operator op) const;

private:
  llvm::StringMap<OpRule> rules;
  /// For ops with no rule of their own.
  std::optional<OpRule> fallback;
};

} // namespace tac
