#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/Regex.h"

#include <memory>

namespace tac {

/// A user's regular expression: POSIX extended and unanchored, plus \d, \w and \s.
class Pattern {
public:
  static llvm::Expected<Pattern> parse(llvm::StringRef text);

  bool matches(llvm::StringRef name) const { return !regex || regex->match(name); }
  llvm::StringRef text() const { return source; }

private:
  std::string source;
  /// Null for the empty pattern, which matches everything.
  std::shared_ptr<const llvm::Regex> regex;
};

} // namespace tac
