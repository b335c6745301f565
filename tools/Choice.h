#pragma once

#include "support/Text.h"

#include "llvm/Support/CommandLine.h"

namespace tac {

namespace cl = llvm::cl;

/// An enum parser that suggests valid values. LLVM's own error message lists none.
template <typename Value>
struct ChoiceParser : cl::parser<Value> {
  using cl::parser<Value>::parser;

  bool parse(cl::Option &option, llvm::StringRef flag, llvm::StringRef text, Value &value) {
    llvm::SmallVector<llvm::StringRef> names;
    for (unsigned i = 0; i < this->getNumOptions(); ++i)
      names.push_back(this->getOption(i));
    if (!llvm::is_contained(names, text))
      return option.error("unknown value " + quote(text) + "; " + suggest(text, names));
    return cl::parser<Value>::parse(option, flag, text, value);
  }
};

template <typename Value>
using Choice = cl::opt<Value, false, ChoiceParser<Value>>;

enum class Switch : uint8_t { Off, On };

} // namespace tac
