#include "driver/Diagnostics.h"

#include "support/Error.h"
#include "support/Text.h"

#include "llvm/Support/WithColor.h"

using namespace mlir;

namespace tac {

Diagnostics::Diagnostics(MLIRContext &context, StringRef file, raw_ostream &log)
    : ScopedDiagnosticHandler(&context), file(printable(file)), log(log) {
  setHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Remark)
      llvm::WithColor::note(this->log, "tac-opt") << describe(diagnostic) << '\n';
    else if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      llvm::WithColor::warning(this->log, "tac-opt") << describe(diagnostic) << '\n';
    else if (firstError.empty())
      firstError = describe(diagnostic);
  });
}

std::string Diagnostics::describe(const Diagnostic &diagnostic) const {
  // Truncate long messages: a per-axis quantized type prints every scale.
  constexpr size_t kLongest = 1000;
  std::string text = diagnostic.str();
  std::string message = printable(text.size() > kLongest ? text.substr(0, kLongest) + "..." : text);
  Location location = diagnostic.getLocation();
  if (auto named = location->findInstanceOf<NameLoc>()) {
    // Converters join the names of fused ops, and the end tells them apart.
    constexpr size_t kLongestName = 120;
    StringRef name = named.getName();
    return llvm::formatv("{0}: at {1}{2}: {3}", file, name.size() > kLongestName ? "..." : "",
                         quote(name.take_back(kLongestName)), message);
  }
  if (auto line = location->findInstanceOf<FileLineColLoc>(); line && line.getLine() != 0)
    return llvm::formatv("{0}:{1}:{2}: {3}", printable(line.getFilename()), line.getLine(),
                         line.getColumn(), message);
  // An error about another file, such as a calibration file, already starts with that file's name.
  auto other = dyn_cast<FileLineColLoc>(location);
  return other && StringRef(message).starts_with(printable(other.getFilename()) + ":")
             ? message
             : file + ": " + message;
}

llvm::Error Diagnostics::check(LogicalResult result) {
  if (succeeded(result) && firstError.empty())
    return llvm::Error::success();
  return llvm::createStringError(firstError.empty() ? file + ": a pass failed" : firstError);
}

llvm::Error Diagnostics::inFile(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  return llvm::createStringError(firstError.empty() ? file + ": " + message : firstError);
}

void Diagnostics::warn(StringRef message) {
  llvm::WithColor::warning(log, "tac-opt") << file << ": " << message << '\n';
}

} // namespace tac
