// The part of LiteRT's C interface that we call, loaded from a library at run time.
#pragma once

#include "runtime/tac_runtime.h"
#include "schedule/Error.h"

#include <array>
#include <memory>

namespace tac::runtime {

using schedule::Error;
using schedule::printable;
using schedule::quote;

using Handle = void *;
/// A handle with the function that destroys it.
using Owned = std::unique_ptr<void, void (*)(Handle)>;
using Status = int;

enum Hardware : uint8_t { kCpu = 1, kGpu = 2, kNpu = 4 };
inline constexpr int kHostMemory = 1;
enum LockMode : uint8_t { kRead = 0, kWrite = 1 };

// These structs have the layouts of version 1 of LiteRT's ABI.
struct Layout {
  unsigned rank : 7 = 0;
  unsigned hasStrides : 1 = 0;
  std::array<int32_t, kTacMaxRank> sizes{};
  std::array<uint32_t, kTacMaxRank> strides{};
};
struct RankedType {
  int element = 0;
  Layout layout;
};
struct Quantization {
  float scale = 0;
  int64_t zeroPoint = 0;
};
struct DefiningOp {
  Handle op = nullptr;
  size_t result = 0;
};
struct EnvironmentOption {
  int tag;
  struct {
    int type;
    union {
      int64_t integer;
      const char *text;
    };
  } value;
};

/// Calls `X(result, name, parameters...)` for each function. Its symbol is "LiteRt" and its name.
#define TAC_LITERT_FUNCTIONS(X)                                                                    \
  X(Status, CreateEnvironment, int, const EnvironmentOption *, Handle *)                           \
  X(void, DestroyEnvironment, Handle)                                                              \
  X(Status, CreateModelFromFile, Handle, const char *, Handle *)                                   \
  X(Status, CreateModelFromBuffer, Handle, const void *, size_t, Handle *)                         \
  X(void, DestroyModel, Handle)                                                                    \
  X(Status, GetNumModelSignatures, Handle, size_t *)                                               \
  X(Status, GetModelSignature, Handle, size_t, Handle *)                                           \
  X(Status, GetSignatureKey, Handle, const char **)                                                \
  X(Status, GetNumSignatureInputs, Handle, size_t *)                                               \
  X(Status, GetNumSignatureOutputs, Handle, size_t *)                                              \
  X(Status, GetSignatureInputName, Handle, size_t, const char **)                                  \
  X(Status, GetSignatureOutputName, Handle, size_t, const char **)                                 \
  X(Status, GetSignatureInputTensorByIndex, Handle, size_t, Handle *)                              \
  X(Status, GetSignatureOutputTensorByIndex, Handle, size_t, Handle *)                             \
  X(Status, GetTensorName, Handle, const char **)                                                  \
  X(Status, GetTensorDefiningOp, Handle, bool *, DefiningOp *)                                     \
  X(Status, GetOpCode, Handle, int *)                                                              \
  X(Status, GetRankedTensorType, Handle, RankedType *)                                             \
  X(Status, GetUnrankedTensorType, Handle, int *)                                                  \
  X(Status, GetPerTensorQuantization, Handle, Quantization *)                                      \
  X(Status, CreateOptions, Handle *)                                                               \
  X(void, DestroyOptions, Handle)                                                                  \
  X(Status, SetOptionsHardwareAccelerators, Handle, int)                                           \
  X(Status, CreateOpaqueOptions, const char *, void *, void (*)(void *), Handle *)                 \
  X(Status, AddOpaqueOptions, Handle, Handle)                                                      \
  X(Status, CreateCompiledModel, Handle, Handle, Handle, Handle *)                                 \
  X(void, DestroyCompiledModel, Handle)                                                            \
  X(Status, CompiledModelResizeInputTensorNonStrict, Handle, size_t, size_t, const int *, size_t)  \
  X(Status, GetCompiledModelInputTensorLayout, Handle, size_t, size_t, Layout *)                   \
  X(Status, GetCompiledModelOutputTensorLayouts, Handle, size_t, size_t, Layout *, bool)           \
  X(Status, GetCompiledModelInputBufferRequirements, Handle, size_t, size_t, Handle *)             \
  X(Status, GetCompiledModelOutputBufferRequirements, Handle, size_t, size_t, Handle *)            \
  X(Status, RunCompiledModel, Handle, size_t, size_t, Handle *, size_t, Handle *)                  \
  X(Status, GetNumTensorBufferRequirementsSupportedBufferTypes, Handle, int *)                     \
  X(Status, GetTensorBufferRequirementsSupportedTensorBufferType, Handle, int, int *)              \
  X(Status, GetTensorBufferRequirementsBufferSize, Handle, size_t *)                               \
  X(Status, CreateTensorBufferFromHostMemory, const RankedType *, void *, size_t,                  \
    void (*)(void *), Handle *)                                                                    \
  X(Status, CreateManagedTensorBufferFromRequirements, Handle, const RankedType *, Handle,         \
    Handle *)                                                                                      \
  X(void, DestroyTensorBuffer, Handle)                                                             \
  X(Status, LockTensorBuffer, Handle, void **, int)                                                \
  X(Status, UnlockTensorBuffer, Handle)                                                            \
  X(Status, HasTensorBufferEvent, Handle, bool *)                                                  \
  X(Status, ClearTensorBufferEvent, Handle)

/// The library's functions, and one environment for all of a plan's models.
class LiteRt {
public:
  /// `hardware` is the set of accelerators that may be used. Throws `Error` if the library is
  /// missing, or has a version that these declarations do not fit.
  LiteRt(const std::string &path, const char *vendorLibraries, int hardware);

  Handle environment() const { return ownEnvironment.get(); }

  // NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming)
#define TAC_DECLARE(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
  TAC_LITERT_FUNCTIONS(TAC_DECLARE)
#undef TAC_DECLARE
  // NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)

private:
  Owned ownEnvironment{nullptr, nullptr};
};

/// Throws "`place`: LiteRT cannot `action`" if `status` is a failure.
void check(Status status, const std::string &place, const char *action);

} // namespace tac::runtime
