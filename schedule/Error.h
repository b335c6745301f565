// Errors of the code that runs without LLVM. The C interface turns them into values.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tac::schedule {

/// Its message names the file, the place and the remedy.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Escapes control characters and invalid UTF-8, so that a name cannot drive a terminal.
std::string printable(std::string_view text);

/// `text` made printable and shortened, in single quotes.
std::string quote(std::string_view text);

/// Returns " (did you mean 'x'?)", or a list of the choices if none is similar and they are few.
std::string hint(std::string_view word, const std::vector<std::string_view> &choices);

} // namespace tac::schedule
