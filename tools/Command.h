// Startup and shutdown code that the command-line tools share.
#pragma once

#include "tools/RepeatedFlags.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tac {

class Command {
public:
  Command(llvm::StringLiteral name, int &argc, char **&argv)
      : name(name), llvmSetup(argc, argv),
        crashMessage(
            (name + " crashed. Please report it, with the command and its input.\n").str()) {
    llvm::setBugReportMsg(crashMessage.c_str());
    llvm::cl::SetVersionPrinter(
        [name](llvm::raw_ostream &out) { out << name << " " TAC_VERSION "\n"; });
    llvm::install_bad_alloc_error_handler(failForMemory, this);
    // Turn an exceeded file size limit into an ordinary write error, like a full disk.
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    useHugePages();
  }

  /// Parses the flags. LLVM itself exits on an unknown flag or an invalid value.
  static llvm::Error parse(int argc, char **argv, llvm::StringRef overview) {
    // Expand response files here, so that `checkRepeatedFlags` sees their flags too.
    llvm::BumpPtrAllocator storage;
    llvm::SmallVector<const char *> arguments(argv, argv + argc);
    TAC_TRY(llvm::cl::ExpansionContext(storage, llvm::cl::TokenizeGNUCommandLine)
                .expandResponseFiles(arguments));
    llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(),
                                      overview);
    return checkRepeatedFlags(arguments);
  }

  /// Prints the error, and returns the exit status.
  int fail(const llvm::Twine &message) const {
    llvm::WithColor::error(llvm::errs(), name) << message << '\n';
    return 1;
  }

  /// Flushes standard output, which reveals a full disk or a closed pipe, and returns the exit
  /// status.
  int finish(llvm::Error error = llvm::Error::success()) const {
    llvm::outs().flush();
    std::error_code unwritten = llvm::outs().error();
    llvm::outs().clear_error();
    if (error)
      return fail(llvm::toString(std::move(error)));
    return unwritten ? fail("standard output cannot be written: " + unwritten.message()) : 0;
  }

private:
  static void failForMemory(void *command, const char * /*reason*/, bool /*isCrash*/) {
    llvm::sys::RunInterruptHandlers();
    _exit(static_cast<Command *>(command)->fail("out of memory; free some, or raise its limit"));
  }

  /// Grows the heap once and asks for transparent huge pages, because page faults would otherwise
  /// take a fifth of a large compile. The start of the heap keeps small pages, for small compiles.
  static void useHugePages() {
    constexpr int kGrowth = 1 << 30;
    constexpr int kLargestFromHeap = 1 << 25;
    constexpr uintptr_t kHugePage = 1 << 21;
    auto *start = static_cast<char *>(sbrk(0));
    mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_TOP_PAD, kGrowth);
    void *volatile block = std::malloc(kHugePage);
    std::free(block);
    mallopt(M_TOP_PAD, kHugePage);
    start += (2 * kHugePage) - (reinterpret_cast<uintptr_t>(start) % kHugePage);
    if (auto *end = static_cast<char *>(sbrk(0)); start < end)
      madvise(start, end - start, MADV_HUGEPAGE);
  }

  llvm::StringLiteral name;
  llvm::InitLLVM llvmSetup;
  std::string crashMessage;
};

} // namespace tac
