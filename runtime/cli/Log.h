#pragma once

#include <string>

namespace tac::cli {

/// Holds what LiteRT writes to standard error, so that a failure gives one message. While it lives,
/// a crash inside LiteRT gives one message too, and exit status 1.
class CapturedLog {
public:
  explicit CapturedLog(const std::string &folder);
  CapturedLog(const CapturedLog &) = delete;
  CapturedLog &operator=(const CapturedLog &) = delete;
  ~CapturedLog();

  /// Returns the first error in the log, or an empty string.
  std::string firstError() const;

private:
  int log;
};

} // namespace tac::cli
