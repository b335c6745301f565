// The types, sizes and memory of tensors.
#pragma once

#include "runtime/LiteRt.h"

namespace tac::runtime {

/// Returns null for a type that cannot pass between steps.
const char *nameOfType(int type);

/// Formats a type and a shape, such as "float32[1,224,224,3]".
std::string describe(const TacTensor &tensor);

/// Returns the size of a tensor that is not of strings. Throws `Error` for an impossible shape.
size_t byteSizeOf(const TacTensor &tensor);

/// Whether the offsets of a string tensor fit its shape, and stay within its bytes.
bool hasValidOffsets(const TacTensor &tensor);
/// Returns the size of a string tensor's content, which is its last offset.
size_t usedBytesOf(const TacTensor &tensor);

bool hasShape(const TacTensor &tensor, const Layout &layout);
void setShape(TacTensor &tensor, const Layout &layout);
RankedType rankedTypeOf(const TacTensor &tensor);

/// The room for a tensor to grow as its step runs, and the most that a string tensor may take.
inline constexpr size_t kGrowthBytes = size_t{1} << 28;

/// Memory with the alignment and the padding that LiteRT's kernels need.
class HostMemory {
public:
  void *data() const { return memory.get(); }
  size_t size() const { return memory.get_deleter().bytes; }
  /// Makes room for `bytes`, and returns the old memory if it had to be replaced. Pages take memory
  /// only once they are used.
  HostMemory reserve(size_t bytes);
  /// Makes room for any tensor that this machine could hold, if the address space allows that.
  void reserveUnbounded();

private:
  bool map(size_t bytes);

  struct Unmap {
    size_t bytes;
    void operator()(void *address) const;
  };

  std::unique_ptr<void, Unmap> memory{nullptr, Unmap{0}};
};

} // namespace tac::runtime
