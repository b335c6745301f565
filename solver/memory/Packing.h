// Gives buffers offsets in one arena, so that two which are live at once never overlap.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tac::solver::memory {

inline constexpr int64_t kNoOffset = -1;

struct Buffer {
  int64_t bytes = 0;
  /// It is live at both of these times, and between them. Times start at 0.
  int first = 0, last = 0;
  int64_t offset = kNoOffset;
};

/// Returns the bytes that are live at each time.
std::vector<int64_t> liveBytesOf(llvm::ArrayRef<Buffer> buffers);

/// Returns the size of the arena. Every buffer must have an offset.
int64_t extentOf(llvm::ArrayRef<Buffer> buffers);

/// Places the buffers that have no offset as TFLite Micro does: the largest first, each in the
/// lowest gap that holds it.
void packGreedily(llvm::MutableArrayRef<Buffer> buffers);

/// Places every buffer anew, in an arena no larger than the greedy one.
void packTightly(llvm::MutableArrayRef<Buffer> buffers);

} // namespace tac::solver::memory
