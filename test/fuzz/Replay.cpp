// Runs the fuzzer's entry point on given files, in a build without libFuzzer.

#include "support/MappedFile.h"

#include "llvm/Support/raw_ostream.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size);

int main(int argc, char **argv) {
  llvm::ExitOnError exitOnError;
  for (llvm::StringRef path : llvm::ArrayRef(argv, argc).drop_front()) {
    llvm::errs() << path << '\n';
    auto file = exitOnError(tac::mapFile(path));
    LLVMFuzzerTestOneInput(file->getBufferStart(), file->getBufferSize());
  }
  return 0;
}
