// Each reader must accept a file or throw its own error, and must read back what was written from
// it.
#include "runtime/cli/Npy.h"
#include "schedule/Error.h"
#include "schedule/Schedule.h"

#include <cstdlib>

using namespace tac;

template <typename Read, typename Write>
static void roundTrip(const std::string &bytes, Read read, Write write) {
  std::string written;
  try {
    written = write(read(bytes));
  } catch (const schedule::Error &) {
    return;
  }
  if (write(read(written)) != written)
    std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const bool isNpy = std::getenv("TAC_FUZZ_KIND") == std::string("npy");
  std::string bytes(reinterpret_cast<const char *>(data), size);
  if (isNpy)
    roundTrip(bytes, cli::parseNpy, [](cli::Array array) { return cli::toNpy(array.view()); });
  else
    roundTrip(bytes, [](const std::string &text) { return parseSchedule(text, "fuzz"); }, toJson);
  return 0;
}
