/* Runs a plan that `tac-opt --emit-devices` wrote, on LiteRT.
 *
 * A function that can fail returns NULL on success, and otherwise an error that the caller frees.
 * Use a plan, and all that comes from it, on one thread at a time. */
#ifndef TAC_RUNTIME_H
#define TAC_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-use-using,performance-enum-size): this header is C. */

typedef struct TacError TacError;
typedef struct TacPlan TacPlan;
/** One of the source model's signatures. It lives as long as its plan. */
typedef struct TacSignature TacSignature;

/** Returns a message that names the cause. It lives as long as the error. */
const char *tacErrorMessage(const TacError *error);
void tacFreeError(TacError *error);

/** A back end for one device, in place of the schedule's. */
typedef struct TacBackend {
  const char *device;
  /** "gpu", "npu", "xnnpack", "optimized" or "reference". */
  const char *backend;
} TacBackend;

/** Every field but `litert` may be zero. */
typedef struct TacOptions {
  /** The path of libLiteRt.so. The GPU accelerator's library must be beside it. */
  const char *litert;
  /** The folder with an NPU vendor's dispatch library, and with its compiler plugin if the model is
   * not compiled yet. */
  const char *vendorLibraries;
  /** Whether the CPU may stand in for an accelerator that is missing or refuses its model. */
  bool allowCpu;
  /** Whether the GPU must compute in f32. By default it uses f16 where it can. */
  bool gpuInF32;
  /** The threads of each device that runs on the CPU. By default the schedule says. */
  int threads;
  /** How many frames may be in flight at once, up to 64. By default a throughput plan has enough to
   * keep its devices busy, and any other plan has 1. */
  int framesInFlight;
  const TacBackend *backends;
  size_t backendCount;
} TacOptions;

/** A file of the folder, in memory. Its address must be a multiple of 4. */
typedef struct TacFile {
  const char *name;
  const void *data;
  size_t bytes;
} TacFile;

TacError *tacOpenFolder(const char *folder, const TacOptions *options, TacPlan **plan);
/** Opens schedule.json and its models from memory. The models are not copied, so their bytes must
 * outlive the plan. */
TacError *tacOpenMemory(const TacFile *files, size_t count, const TacOptions *options,
                        TacPlan **plan);
/** Waits for the steps that are running, drops the frames in flight, and frees the plan. */
void tacClose(TacPlan *plan);
/** Puts all state back as it was when the plan was opened. No frame may be in flight. */
TacError *tacResetState(TacPlan *plan);

size_t tacSignatureCount(const TacPlan *plan);
/** Returns "" for a model's main subgraph if that has no signature, or NULL past the end. */
const char *tacSignatureName(const TacPlan *plan, size_t index);
/** With a NULL name, finds the first signature. */
TacError *tacFindSignature(TacPlan *plan, const char *name, TacSignature **signature);

/** The values are those of LiteRT's element types. */
typedef enum TacType {
  /** The type of an input that no op reads, until it is set. */
  kTacNoType = 0,
  kTacFloat32 = 1,
  kTacInt32 = 2,
  kTacUint8 = 3,
  kTacInt64 = 4,
  /** As in .tflite: an int32 count N, then N + 1 int32 offsets from the start, then the bytes. */
  kTacString = 5,
  kTacBool = 6,
  kTacInt16 = 7,
  kTacComplex64 = 8,
  kTacInt8 = 9,
  kTacFloat16 = 10,
  kTacFloat64 = 11,
  kTacComplex128 = 12,
  kTacUint64 = 13,
  kTacUint32 = 16,
  kTacUint16 = 17,
  /** Two values to a byte. */
  kTacInt4 = 18,
  kTacBfloat16 = 19
} TacType;

enum { kTacMaxRank = 8 };

/** A dense tensor in row-major order. */
typedef struct TacTensor {
  TacType type;
  int rank;
  int32_t shape[kTacMaxRank];
  /** A quantized value q stands for scale * (q - zeroPoint). The scale of any other tensor is 0. */
  float scale;
  int32_t zeroPoint;
  void *data;
  size_t bytes;
} TacTensor;

size_t tacInputCount(const TacSignature *signature);
size_t tacOutputCount(const TacSignature *signature);
/** Returns the name in the source's signature, or else the tensor's name, or NULL past the end. The
 * functions below take either name. */
const char *tacInputName(const TacSignature *signature, size_t index);
const char *tacOutputName(const TacSignature *signature, size_t index);

/** Gives an input's type, present shape and size, with no data. */
TacError *tacDescribeInput(const TacSignature *signature, const char *name, TacTensor *tensor);
/** Copies a value into an input of the next frame. Later frames keep it until it is set again. The
 * shape may change where the model leaves a size open, while no frame is in flight. */
TacError *tacSetInput(TacSignature *signature, const char *name, const TacTensor *tensor);
/** Gives the memory of an input of the next frame, which saves that copy. Fill all of it before the
 * frame is submitted, and map it again for each frame. */
TacError *tacMapInput(TacSignature *signature, const char *name, TacTensor *tensor);
/** Gives an output of the frame that was last run or received. Its data stays valid until the next
 * frame is run or submitted. */
TacError *tacGetOutput(const TacSignature *signature, const char *name, TacTensor *tensor);

/** Runs one frame, and waits for it. No frame may be in flight. */
TacError *tacRun(TacSignature *signature);
/** Starts the next frame. Only one signature of a plan may have frames in flight. */
TacError *tacSubmit(TacSignature *signature);
/** Waits for the oldest frame in flight. If that frame has failed, this returns its error. */
TacError *tacReceive(TacSignature *signature);

/** Times are in microseconds. A prediction that the schedule lacks is negative. */
typedef struct TacStatus {
  /** When these two are equal, a frame must be received before an input of another is set. */
  int framesInFlight, maxFramesInFlight;
  /** Whether one frame may change the results of the next. */
  bool isStateful;
  size_t stepCount;
  double predictedUs, predictedPeriodUs;
} TacStatus;

typedef struct TacStep {
  const char *name, *device;
  /** What runs it, such as "gpu" or "xnnpack, 2 threads". */
  const char *backend;
  /** Whether that is the back end which the schedule names. */
  bool isAsScheduled;
  double predictedStartUs, predictedUs;
  /** When it started and ended in the frame that was last run or received, on a monotonic clock. */
  double startUs, endUs;
} TacStep;

TacError *tacGetStatus(const TacSignature *signature, TacStatus *status);
TacError *tacGetStep(const TacSignature *signature, size_t index, TacStep *step);

/* NOLINTEND(modernize-use-using,performance-enum-size) */
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
