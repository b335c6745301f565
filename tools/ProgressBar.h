#pragma once

#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

namespace tac {

/// A progress bar that appears only on a terminal, and only after half a second.
class ProgressBar {
public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar() { llvm::errs() << (isDrawn ? kClearLine : ""); }

  void show(size_t done, size_t total) {
    constexpr size_t kWidth = 40;
    if (Clock::now() < next || !llvm::sys::Process::StandardErrIsDisplayed())
      return;
    next = Clock::now() + std::chrono::milliseconds(100);
    std::string bar(kWidth * done / total, '#');
    bar.resize(kWidth, ' ');
    llvm::errs() << kClearLine << '[' << bar << "] " << done << '/' << total;
    isDrawn = true;
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char *kClearLine = "\r\033[K";

  Clock::time_point next = Clock::now() + std::chrono::milliseconds(500);
  bool isDrawn = false;
};

} // namespace tac
