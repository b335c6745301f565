// Creates and folds the quantize and dequantize ops between tensors of different number formats.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::quantize {

bool isFloat32(mlir::Value tensor);
/// Returns the tensor's defining op if it is that builtin, and null otherwise.
tfl::Operator producerOf(mlir::Value tensor, llvm::StringRef builtin);

/// Whether two quantized types represent the same real values, as i8 and u8 can.
bool isSameGrid(mlir::Type a, mlir::Type b);
/// Whether `quantize` has a kernel from the one quantized type to the other.
bool canRequantize(mlir::Type from, mlir::Type to);

/// Creates a `quantize`, or a `dequantize` if `element` is f32, and marks it as added by tac-opt.
mlir::Value createConversion(mlir::OpBuilder &builder, mlir::Value tensor, mlir::Type element);
/// Creates a constant from its storage values. It takes its name from `like`.
mlir::Value createConstant(mlir::OpBuilder &builder, mlir::ElementsAttr values, mlir::Type element,
                           mlir::Value like);

/// Converts tensors to the element types that ops need, and reuses conversions where it can.
class Converter {
public:
  /// Returns the tensor in that element type, defined before `user`. Call it on users in program
  /// order.
  mlir::Value as(mlir::Value tensor, mlir::Type element, mlir::Operation *user);

  /// Changes the element type of a result or argument, and converts it back for its existing users.
  static void retype(mlir::Value tensor, mlir::Type element);

private:
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Type, mlir::Block *>, mlir::Value> known;
};

/// Removes each `quantize` that only undoes a conversion, and folds a `dequantize` followed by a
/// `quantize` into one requantization. Results do not change.
void foldConversions(mlir::func::FuncOp function);

/// Erases the unused conversions that tac-opt added, and gives the others names and versions. If a
/// tensor now exists in two formats, the one in the original format keeps the name.
void finishConversions(mlir::func::FuncOp function);

/// Folds dequantize(quantize(x)) to x if tac-opt added either op. This removes the rounding between
/// ops that have become float, and so changes their results.
void dropRoundTrips(mlir::func::FuncOp function);

} // namespace tac::quantize
