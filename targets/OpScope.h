#pragma once

#include "dialect/expression/Expression.h"
#include "support/Json.h"

namespace tac {

/// The ops that an entry of a config is for: one builtin, or with an empty name, any.
struct OpScope {
  llvm::StringRef builtin;
  mlir::MLIRContext &context;

  /// Records an error at `place` unless such an op has this operand or option. A condition on a
  /// mistyped name would else pass or refuse every op.
  void checkName(llvm::StringRef name, const Json &place, bool isOption = false) const;
  /// That error; empty if there is none.
  std::string faultOf(llvm::StringRef name, bool isOption = false) const;
  /// None after an error, which is recorded in `json`'s document.
  std::optional<tfl::Expression> readExpression(const Json &json) const {
    return parseExpression(json.string(), json);
  }
  std::optional<tfl::Expression> parseExpression(llvm::StringRef text, const Json &place) const;
};

} // namespace tac
