#include "runtime/Tensors.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace tac::runtime {

namespace {

struct ElementType {
  TacType type;
  const char *name;
  size_t bits;
};

constexpr std::array<ElementType, 17> kElementTypes = {{{kTacFloat32, "float32", 32},
                                                        {kTacFloat16, "float16", 16},
                                                        {kTacBfloat16, "bfloat16", 16},
                                                        {kTacFloat64, "float64", 64},
                                                        {kTacInt4, "int4", 4},
                                                        {kTacInt8, "int8", 8},
                                                        {kTacInt16, "int16", 16},
                                                        {kTacInt32, "int32", 32},
                                                        {kTacInt64, "int64", 64},
                                                        {kTacUint8, "uint8", 8},
                                                        {kTacUint16, "uint16", 16},
                                                        {kTacUint32, "uint32", 32},
                                                        {kTacUint64, "uint64", 64},
                                                        {kTacBool, "bool", 8},
                                                        {kTacComplex64, "complex64", 64},
                                                        {kTacComplex128, "complex128", 128},
                                                        {kTacString, "string", 0}}};

const ElementType *findType(int type) {
  const auto *found =
      std::ranges::find_if(kElementTypes, [&](const ElementType &own) { return own.type == type; });
  return found == kElementTypes.end() ? nullptr : found;
}

std::span<const int32_t> shapeOf(const TacTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(std::clamp<int>(tensor.rank, 0, kTacMaxRank))};
}

size_t elementCountOf(const TacTensor &tensor) {
  // It leaves room to count bits.
  constexpr size_t kMostElements = SIZE_MAX >> 8;
  if (std::cmp_not_equal(tensor.rank, shapeOf(tensor).size()))
    throw Error("a tensor's rank must be from 0 to " + std::to_string(kTacMaxRank));
  size_t count = 1;
  for (int32_t size : shapeOf(tensor))
    if (size < 0 || __builtin_mul_overflow(count, size, &count) || count > kMostElements)
      throw Error("no tensor can be " + describe(tensor));
  return count;
}

size_t wordAt(const TacTensor &tensor, size_t index) {
  uint32_t word = 0;
  std::memcpy(&word, static_cast<const char *>(tensor.data) + (index * sizeof word), sizeof word);
  return word;
}

} // namespace

const char *nameOfType(int type) {
  const ElementType *found = findType(type);
  return found ? found->name : nullptr;
}

std::string describe(const TacTensor &tensor) {
  std::string sizes;
  for (int32_t size : shapeOf(tensor))
    sizes += (sizes.empty() ? "" : ",") + (size == -1 ? "?" : std::to_string(size));
  const char *name = nameOfType(tensor.type);
  return (name ? name : "type " + std::to_string(tensor.type)) + "[" + sizes + "]";
}

size_t byteSizeOf(const TacTensor &tensor) {
  const ElementType *found = findType(tensor.type);
  if (!found)
    throw Error("there is no tensor type " + std::to_string(tensor.type));
  return ((elementCountOf(tensor) * found->bits) + 7) / 8;
}

bool hasValidOffsets(const TacTensor &tensor) {
  size_t count = elementCountOf(tensor);
  size_t previous = (count + 2) * sizeof(int32_t);
  if (previous > tensor.bytes || tensor.bytes > INT32_MAX || wordAt(tensor, 0) != count)
    return false;
  for (size_t index = 1; index <= count + 1; ++index)
    if (size_t offset = wordAt(tensor, index); std::exchange(previous, offset) > offset)
      return false;
  return previous <= tensor.bytes;
}

size_t usedBytesOf(const TacTensor &tensor) { return wordAt(tensor, elementCountOf(tensor) + 1); }

bool hasShape(const TacTensor &tensor, const Layout &layout) {
  return std::cmp_equal(tensor.rank, +layout.rank) &&
         std::ranges::equal(shapeOf(tensor), std::span(layout.sizes).first(tensor.rank));
}

void setShape(TacTensor &tensor, const Layout &layout) {
  if (layout.rank > kTacMaxRank)
    throw Error("LiteRT's buffers hold no tensor of rank over " + std::to_string(kTacMaxRank));
  tensor.rank = layout.rank;
  std::copy_n(layout.sizes.begin(), tensor.rank, tensor.shape);
}

RankedType rankedTypeOf(const TacTensor &tensor) {
  RankedType type{tensor.type, {}};
  type.layout.rank = tensor.rank;
  std::ranges::copy(shapeOf(tensor), type.layout.sizes.begin());
  return type;
}

/// Returns the size of a mapping: whole pages, and a last one that stops any write past the end.
static size_t mappedBytes(size_t bytes) {
  // XNNPACK reads a little past the end of a tensor.
  constexpr size_t kPadding = 128;
  size_t page = getpagesize();
  return (((bytes + kPadding) / page) + 2) * page;
}

void HostMemory::Unmap::operator()(void *address) const { munmap(address, mappedBytes(bytes)); }

bool HostMemory::map(size_t bytes) {
  size_t size = mappedBytes(bytes);
  void *mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    return false;
  mprotect(static_cast<char *>(mapped) + size - getpagesize(), getpagesize(), PROT_NONE);
  // A huge page would make a small tensor with room to grow take 2 MB.
  if (bytes >= kGrowthBytes)
    madvise(mapped, bytes, MADV_NOHUGEPAGE);
  memory = {mapped, Unmap{bytes}};
  return true;
}

HostMemory HostMemory::reserve(size_t bytes) {
  if (memory && bytes <= size())
    return {};
  HostMemory other;
  if (!other.map(bytes))
    throw Error("there is not enough memory for a tensor of " + std::to_string(bytes) + " bytes");
  std::swap(memory, other.memory);
  return other;
}

void HostMemory::reserveUnbounded() {
  auto machine = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (size() < machine && machine < SIZE_MAX / 2)
    map(machine);
}

} // namespace tac::runtime
