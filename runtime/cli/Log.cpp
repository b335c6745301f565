#include "runtime/cli/Log.h"

#include "schedule/Error.h"

#include <array>
#include <csignal>
#include <sstream>
#include <sys/mman.h>
#include <tuple>
#include <unistd.h>

namespace tac::cli {

namespace {

constexpr std::array kCrashes = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
int standardError = STDERR_FILENO;
std::string crashMessage;

void reportCrash(int /*signal*/) {
  std::ignore = write(standardError, crashMessage.data(), crashMessage.size());
  _exit(1);
}

} // namespace

CapturedLog::CapturedLog(const std::string &folder) : log(memfd_create("log", MFD_CLOEXEC)) {
  crashMessage = "tac-run: error: " + schedule::printable(folder) +
                 ": LiteRT crashed on it; --verbose shows its log\n";
  standardError = dup(STDERR_FILENO);
  dup2(log, STDERR_FILENO);
  for (int crash : kCrashes)
    std::ignore = std::signal(crash, reportCrash);
}

CapturedLog::~CapturedLog() {
  for (int crash : kCrashes)
    std::ignore = std::signal(crash, SIG_DFL);
  dup2(standardError, STDERR_FILENO);
  close(standardError);
  close(log);
}

std::string CapturedLog::firstError() const {
  constexpr std::string_view kPrefix = "ERROR: ";
  constexpr size_t kMostRead = 1 << 20;
  constexpr size_t kLongest = 300;
  std::string text(kMostRead, '\0');
  text.resize(std::max<ssize_t>(pread(log, text.data(), text.size(), 0), 0));
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kPrefix))
      continue;
    line.erase(0, kPrefix.size());
    // Some lines start with a place in LiteRT's source, and some hold nothing else.
    if (line.starts_with('['))
      line.erase(0, line.find_first_not_of("] ", line.find(']')));
    if (!line.empty())
      return schedule::printable(line.substr(0, kLongest));
  }
  return "";
}

} // namespace tac::cli
