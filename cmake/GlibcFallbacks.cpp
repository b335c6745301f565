// What Debian's archives of LLVM and the C++ library use, and glibc 2.28 lacks. The symbols are
// hidden, so LiteRT and plugins still get the system's.

#include <cstdint>
#include <cstdlib>

#include <unistd.h>

// The system's headers declare these with default visibility, so they get their names as labels.
namespace tac::glibc {

/// New in glibc 2.32. Zero is always safe: reference counts are then updated atomically.
char isSingleThreaded asm("__libc_single_threaded") = 0;

/// New in glibc 2.36.
uint32_t randomNumber() asm("arc4random");
uint32_t randomNumber() {
  uint32_t number = 0;
  if (getentropy(&number, sizeof number) != 0)
    std::abort();
  return number;
}

/// New in glibc 2.33, where it has ten counters. LLVM reads it only for memory statistics, and
/// takes zero as unknown.
struct HeapUsage {
  size_t counters[10];
};
HeapUsage heapUsage() asm("mallinfo2");
HeapUsage heapUsage() { return {}; }

} // namespace tac::glibc
