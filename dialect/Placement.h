// The attributes by which passes hand a placement on.
#pragma once

#include "dialect/Interfaces.h"
#include "dialect/Record.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::tfl {

/// From annotation: the names of the devices that accept the op, and a dictionary with the reason
/// of each device that does not.
inline constexpr llvm::StringLiteral kSupported = "tac.supported";
inline constexpr llvm::StringLiteral kUnsupported = "tac.unsupported";

/// Null if the device accepts the op.
mlir::StringAttr reasonOf(mlir::Operation *op, mlir::StringAttr device);
/// On an op whose bodies must run on its own device, even if that is the host.
inline constexpr llvm::StringLiteral kWholeBodies = "tac.whole_bodies";

/// The names of the devices that refuse the op only because the model's inputs may be resized.
inline constexpr llvm::StringLiteral kNeedsFixedSizes = "tac.needs_fixed_sizes";

/// A rewrite that lets a device run an op.
struct CostedRewrite {
  mlir::StringAttr device, rewrite;
  /// The kinds of the ops that it gives.
  mlir::ArrayAttr ops;
  mlir::FloatAttr costUs;
  /// If other ops must take it too: a number that their records share, and how many there are.
  mlir::DenseI32ArrayAttr group;
  /// The positions of the operands, other than constants, that its ops no longer read.
  mlir::DenseI32ArrayAttr unread;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("device", device);
    visit("rewrite", rewrite);
    visit("ops", ops);
    visit("cost_us", costUs);
    visit("group", group);
    visit("unread", unread);
  }
};
inline constexpr llvm::StringLiteral kCostedRewrites = "tac.offers";
inline llvm::SmallVector<CostedRewrite, 0> costedRewritesOf(mlir::Operation *op) {
  return readRecords<CostedRewrite>(op->getDiscardableAttr(kCostedRewrites));
}

/// On each op that placement has put in another's stead.
struct Origin {
  mlir::StringAttr rewrite, from;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("rewrite", rewrite);
    visit("from", from);
  }
};
inline constexpr llvm::StringLiteral kOrigin = "tac.origin";

/// From quantization: on each `quantize` and `dequantize` that it adds; and the reason, on each op
/// that it leaves in float.
inline constexpr llvm::StringLiteral kConversion = "tac.conversion";
inline constexpr llvm::StringLiteral kStaysFloat = "tac.stays_float";
/// From quantization, on an activation function that was float in the source. Its results have no
/// earlier bits to keep, so a device may get it in other ops that round differently.
inline constexpr llvm::StringLiteral kNewlyQuantized = "tac.newly_quantized";
/// From a calibration file: the noise that quantizing the op alone adds to the model's outputs, as
/// a share of their energy; and a mark on an op that must stay float.
inline constexpr llvm::StringLiteral kSensitivity = "tac.sensitivity";
inline constexpr llvm::StringLiteral kKeepFloat = "tac.keep_float";
inline double sensitivityOf(mlir::Operation *op) {
  auto share = op->getAttrOfType<mlir::FloatAttr>(kSensitivity);
  return share ? share.getValueAsDouble() : 0;
}
/// Also from a calibration file, on an op with weights: a `quantize::LayerRecord`.
inline constexpr llvm::StringLiteral kLayerStatistics = "tac.layer_statistics";
/// From quantization, on an op that has a wider format than was asked for: a `WidenedOp`.
inline constexpr llvm::StringLiteral kWidened = "tac.widened";
struct WidenedOp {
  mlir::StringAttr scheme, reason;
  /// The SNR if this op alone had the narrower format.
  mlir::FloatAttr narrowSnrDb;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("scheme", scheme);
    visit("reason", reason);
    visit("narrow_snr_db", narrowSnrDb);
  }
};
/// From quantization, on the module: an `ExpectedAccuracy`.
inline constexpr llvm::StringLiteral kAccuracy = "tac.accuracy";
struct ExpectedAccuracy {
  mlir::FloatAttr snrDb;
  /// Null if no floor has changed the plan.
  mlir::FloatAttr floorDb;
  /// Set if calibration measured the noise. Otherwise it is estimated from ranges and weights.
  mlir::UnitAttr isMeasured;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("snr_db", snrDb);
    visit("floor_db", floorDb);
    visit("is_measured", isMeasured);
  }
};
/// Of a tensor that is there in two forms, the new form's name ends in one of these.
inline constexpr llvm::StringLiteral kQuantizedSuffix = "/quantized", kFloatSuffix = "/float";
inline llvm::StringRef withoutFormSuffix(llvm::StringRef name) {
  if (!name.consume_back(kQuantizedSuffix))
    name.consume_back(kFloatSuffix);
  return name;
}

/// From placement. A body that runs whole on its caller's device has `kDevice` on its function.
inline constexpr llvm::StringLiteral kDevice = "tac.device";
inline constexpr llvm::StringLiteral kInferenceType = "tac.inference_type";
/// Counts from 0 in each subgraph; `kNoPartition` for an expanded constant that no op reads.
inline constexpr llvm::StringLiteral kPartition = "tac.partition";
inline constexpr int32_t kNoPartition = -1;
inline int32_t partitionOf(mlir::Operation *op) {
  auto index = op->getAttrOfType<mlir::IntegerAttr>(kPartition);
  return index ? static_cast<int32_t>(index.getInt()) : kNoPartition;
}

/// From placement, on the module: the cost of the plan, and a cost that no plan is under.
inline constexpr llvm::StringLiteral kTotalUs = "tac.total_us",
                                     kLowerBoundUs = "tac.lower_bound_us";

/// On the module: the predicted time of the model as it came, on the host.
inline constexpr llvm::StringLiteral kSourceUs = "tac.source_us";

/// From `tac-translate`: a dictionary of each device's cost, which is -1 where it refuses the op.
inline constexpr llvm::StringLiteral kPerDeviceCosts = "per_device_costs";

/// From outlining, on a partition's function and its calls.
inline constexpr llvm::StringLiteral kInterfaceName = "tac.interface_name";
/// On each copy of an op that partitions repeat. Inlining merges the copies of one id again.
inline constexpr llvm::StringLiteral kCopyId = "tac.copy_id";

inline std::string implementationName(llvm::StringRef interface, llvm::StringRef device,
                                      llvm::StringRef inferenceType) {
  return (interface + "_" + device + "_" + inferenceType).str();
}

inline bool isPartition(mlir::func::FuncOp function) { return function->hasAttr(kInterfaceName); }

/// The number that the ops of an outlined function have in the plan.
int32_t partitionNumberOf(mlir::func::FuncOp function);

/// Null if the op is not placed.
inline mlir::StringAttr deviceOf(mlir::Operation *op) {
  return llvm::dyn_cast_or_null<mlir::StringAttr>(op->getDiscardableAttr(kDevice));
}

/// Whether the op has float inputs and quantized weights.
bool isHybrid(Operator op);

/// What the op computes in: "hybrid", or the element type of its data.
llvm::StringRef precisionOf(Operator op);
inline constexpr llvm::StringLiteral kHybridPrecision = "hybrid";

/// The coarser class of precision that Google's TAC records, such as "QUANTIZED_INT8".
llvm::StringRef inferenceTypeOf(mlir::Operation *op);

} // namespace tac::tfl
