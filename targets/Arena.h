// How a runtime that keeps everything in one fixed arena uses its memory, as TFLite Micro does.
#pragma once

#include "targets/OpScope.h"

namespace tac {

/// The arena's *head* holds the activations and the kernels' scratch. Its *tail* holds the
/// bookkeeping, which lasts as long as the model.
class Arena {
public:
  /// Errors are recorded in `json`'s document.
  static Arena read(const Json &json, mlir::MLIRContext &context);

  int64_t aligned(int64_t bytes) const { return (bytes + alignment - 1) / alignment * alignment; }

  /// Whether the kernel's result may share the memory of an operand that has as many elements and
  /// bytes.
  bool runsInPlace(tfl::Operator op) const { return kernelOf(op).runsInPlace; }
  /// Returns the aligned size of each buffer that the kernel needs in the head while it runs.
  llvm::SmallVector<int64_t, 2> scratchOf(tfl::Operator op) const;
  /// Returns the bytes that the op and its results take in the tail.
  int64_t bookkeepingOf(tfl::Operator op) const;
  /// Returns what optimized builds of the kernel may add to the head, and to the tail.
  std::pair<int64_t, int64_t> reserveOf(tfl::Operator op) const;
  /// Returns what the kernel needs in the head while the runtime prepares it.
  int64_t setUpOf(tfl::Operator op) const;
  /// Returns the method of the runtime's op resolver that adds the op's kernel, or an empty string
  /// for a custom op that has none.
  std::string registrationOf(tfl::Operator op) const;

  int64_t alignment = 1;
  /// In the tail: once; and for each op, each tensor, and each input or output of the model.
  int64_t fixedBytes = 0, bytesPerOp = 0, bytesPerTensor = 0, bytesPerInputOrOutput = 0;
  /// In the head, while the runtime sets the model up: once, and for each tensor.
  int64_t setUpBytes = 0, setUpBytesPerTensor = 0;

private:
  struct Kernel {
    bool runsInPlace = false;
    std::optional<tfl::Expression> scratch, persistent, optimizedScratch, optimizedPersistent;
  };
  const Kernel &kernelOf(tfl::Operator op) const;
  llvm::SmallVector<int64_t, 2> sizesOf(const std::optional<tfl::Expression> &expression,
                                        tfl::Operator op) const;

  std::optional<tfl::Expression> setUp;
  llvm::StringMap<Kernel> kernels;
  llvm::StringMap<std::string> registrations;
};

} // namespace tac
