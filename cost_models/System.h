#pragma once

#include "cost_models/CostModel.h"
#include "cost_models/Program.h"
#include "schedule/Runtime.h"
#include "targets/Constraints.h"
#include "targets/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir {
class Pass;
} // namespace mlir

namespace tac {

struct Device {
  std::string name;
  Target target;
  CostModel costs;
  /// The limit on this device's partitions in each subgraph.
  std::optional<int> maxPartitions;
  int minPartitionOps = 1;
  std::optional<int64_t> maxWeightBytes;
  /// The name of the composite ops that wrap this device's partitions.
  std::optional<std::string> compositeName;
  std::optional<Runtime> runtime;
  Hook<llvm::Expected<std::optional<Program>>(mlir::func::FuncOp)> compiler;
};

struct Link {
  int a, b;
  double latencyUs = 0;
  /// The bandwidth, or 0 if transfer time does not depend on size.
  double gbPerSecond = 0;
};

/// A whole config: devices, the links between them, and constraints on their use.
struct System {
  /// Loads a system by built-in name or file path. Errors name the file, the key path and the valid
  /// choices.
  static llvm::Expected<System> load(llvm::StringRef nameOrPath, mlir::MLIRContext &context);
  static llvm::Expected<System> read(const Json &json, mlir::MLIRContext &context);

  /// Returns the time of a transfer. Two devices with no direct link transfer through the host.
  double moveMicroseconds(int from, int to, double bytes) const;
  bool areLinked(int a, int b) const;
  llvm::SmallVector<llvm::StringRef> deviceNames() const;
  int deviceCount() const { return static_cast<int>(devices.size()); }
  const Target &hostTarget() const { return devices[host].target; }

  std::string name;
  /// The configs that this system was read from.
  std::vector<std::string> origins;
  std::vector<Device> devices;
  int host = 0;
  std::vector<Link> links;
  std::vector<Constraint> constraints;
  std::vector<FileReference> plugins;
  /// Plugin passes that run before placement.
  std::vector<Hook<std::unique_ptr<mlir::Pass>()>> passes;
  /// If several entries match a tensor, the last one applies.
  std::vector<IoPlacement> inputs, outputs;
  /// Whether a latency plan may run partitions on different devices at once.
  bool isConcurrent = false;
  /// When devices run at once: the delay before one starts on a result that it has waited for.
  double wakeUs = 0;
  /// How many times a loop is assumed to run.
  int64_t tripCount = 1;
  /// Whether trip counts from calibration override `tripCount`.
  bool usesRecordedTrips = true;
  /// What Google's TAC charges between functions of different inference types.
  double conversionUsPerElement = 0;
  /// Whether model inputs and outputs transfer at no cost, as in Google's TAC.
  bool hasFreeInputsAndOutputs = false;
};

} // namespace tac
