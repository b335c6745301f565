// Rejects a flag that is given twice with different values. LLVM would silently keep the last one.
#pragma once

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace tac {

/// Whether two spellings, such as "1" and "1.0", give a flag the same value.
inline bool isSameValue(llvm::cl::Option &flag, llvm::StringRef first, llvm::StringRef second) {
  auto agree = [&]<typename Value>(Value) {
    auto *typed = dynamic_cast<llvm::cl::opt<Value> *>(&flag);
    Value a{};
    Value b{};
    return typed && !typed->getParser().parse(flag, flag.ArgStr, first, a) &&
           !typed->getParser().parse(flag, flag.ArgStr, second, b) && a == b;
  };
  return first == second || agree(bool{}) || agree(unsigned{}) || agree(int64_t{}) ||
         agree(uint64_t{}) || agree(double{});
}

/// Fails if a single-valued flag has two different values. LLVM has already parsed `arguments`.
inline llvm::Error checkRepeatedFlags(llvm::ArrayRef<const char *> arguments) {
  namespace cl = llvm::cl;
  cl::SubCommand *active = &cl::SubCommand::getTopLevel();
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    if (*command)
      active = command;
  llvm::DenseMap<cl::Option *, llvm::StringRef> values;
  for (size_t next = 1; next < arguments.size() && arguments[next] != llvm::StringRef("--");) {
    llvm::StringRef argument = arguments[next++];
    auto [name, value] = argument.ltrim('-').split('=');
    cl::Option *flag = argument.starts_with("-") ? active->OptionsMap.lookup(name) : nullptr;
    if (!flag)
      continue;
    if (!argument.contains('=') && flag->getValueExpectedFlag() == cl::ValueRequired &&
        next < arguments.size())
      value = arguments[next++];
    if (flag->getNumOccurrencesFlag() != cl::Optional)
      continue;
    llvm::StringRef first = values.try_emplace(flag, value).first->second;
    auto show = [](llvm::StringRef text) { return text.empty() ? "no value" : quote(text); };
    if (!isSameValue(*flag, first, value))
      return makeError("{0}{1} is given twice, with {2} and with {3}; give it once",
                       name.size() == 1 ? "-" : "--", name, show(first), show(value));
  }
  return llvm::Error::success();
}

} // namespace tac
