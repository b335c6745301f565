// Layers and tables: the ops whose constant weights are worth quantizing.
#pragma once

#include "dialect/Interfaces.h"
#include "quantization/WeightStore.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// A convolution or a matrix product with constant weights.
struct Layer {
  static std::optional<Layer> of(mlir::Operation *op);

  /// The axis of the weights that counts the output channels.
  std::optional<size_t> axis() const;
  bool isDepthwise() const { return axis().value_or(0) != 0; }
  /// Null if the bias is absent.
  mlir::Value biasValue() const;

  tfl::Operator op;
  mlir::OpOperand *input = nullptr, *weights = nullptr;
  /// Null if the op has no such operand.
  mlir::OpOperand *bias = nullptr;
};

/// Returns the constant from which the op looks up rows, or null if it does no such thing.
mlir::OpOperand *tableOf(mlir::Operation *op);

/// Finds the ops that read the same stored weights.
class WeightReaders {
public:
  explicit WeightReaders(mlir::ModuleOp module);

  /// Returns every use of the constant's bytes, but for the ops that expand them.
  llvm::ArrayRef<mlir::OpOperand *> of(mlir::Value constant) const;
  /// Returns the layer that has the constant as its weights, if there is exactly one.
  mlir::Operation *soleLayerOf(mlir::Value constant) const;
  /// For a lookup, returns that layer for its table.
  mlir::Operation *layerTiedTo(mlir::Operation *lookup) const;
  bool isLookedUp(mlir::Value constant) const;

private:
  llvm::DenseMap<quantization::WeightStore::Key, llvm::SmallVector<mlir::OpOperand *, 1>> uses;
};

} // namespace tac::quantize
