#pragma once

#include "dialect/expression/Expression.h"
#include "support/Json.h"

namespace tac {

/// The ops that a config entry applies to: one builtin, or all ops if the name is empty.
struct OpScope {
  llvm::StringRef builtin;
  mlir::MLIRContext &context;

  /// Records an error at `place` unless such an op has this operand or option. Otherwise a
  /// condition on a misspelled name would silently accept or reject every op.
  void checkName(llvm::StringRef name, const Json &place, bool isOption = false) const;
  /// Returns the error that `checkName` would record, or an empty string.
  std::string faultOf(llvm::StringRef name, bool isOption = false) const;
  /// Parses an expression. On an error, records it in `json`'s document and returns nullopt.
  std::optional<tfl::Expression> readExpression(const Json &json) const {
    return parseExpression(json.string(), json);
  }
  std::optional<tfl::Expression> parseExpression(llvm::StringRef text, const Json &place) const;
};

} // namespace tac
