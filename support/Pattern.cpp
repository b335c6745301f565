#include "support/Pattern.h"

#include "support/Error.h"
#include "support/PatternSize.h"
#include "support/Text.h"

namespace tac {

/// Expands \d, \w and \s. POSIX reads \d as a plain "d", which would silently match the wrong
/// names.
static std::string expandShorthands(llvm::StringRef text) {
  std::string result;
  bool inBrackets = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) {
      char escaped = text[++i];
      std::string members = escaped == 'd'   ? "0-9"
                            : escaped == 'w' ? "0-9A-Za-z_"
                            : escaped == 's' ? " \t"
                                             : "";
      if (members.empty())
        result += {'\\', escaped};
      else
        result += inBrackets ? members : "[" + members + "]";
      continue;
    }
    inBrackets = text[i] == '[' || (inBrackets && text[i] != ']');
    result += text[i];
  }
  return result;
}

llvm::Expected<Pattern> Pattern::parse(llvm::StringRef text) {
  Pattern pattern;
  pattern.source = text.str();
  if (text.empty())
    return pattern;
  std::string expanded = expandShorthands(text);
  TAC_TRY(expandedSizeOf(expanded).takeError());
  pattern.regex = std::make_shared<llvm::Regex>(expanded);
  std::string problem;
  if (!pattern.regex->isValid(problem))
    return makeError("{0} is not a valid regular expression: {1}", quote(text), problem);
  return pattern;
}

} // namespace tac
