// The quantize and dequantize ops between tensors of different forms.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::quantize {

bool isFloat32(mlir::Value tensor);
/// Null unless an op of that builtin computes the tensor.
tfl::Operator producerOf(mlir::Value tensor, llvm::StringRef builtin);

/// Whether two quantized types hold the same values, as i8 and u8 can.
bool isSameGrid(mlir::Type a, mlir::Type b);
/// Whether `quantize` has a kernel from the one quantized type to the other.
bool canRequantize(mlir::Type from, mlir::Type to);

/// A `quantize`, or to floats a `dequantize`, that is marked as ours.
mlir::Value createConversion(mlir::OpBuilder &builder, mlir::Value tensor, mlir::Type element);
/// `values` hold the stored numbers. It has the shape and the name of `like`.
mlir::Value createConstant(mlir::OpBuilder &builder, mlir::ElementsAttr values, mlir::Type element,
                           mlir::Value like);

/// Supplies tensors in the forms that ops need, with as few conversions as can be.
class Converter {
public:
  /// The tensor's values in that element type, ready before `user`. Users must come in their order.
  mlir::Value as(mlir::Value tensor, mlir::Type element, mlir::Operation *user);

  /// Gives a float result or argument a quantized type. Its readers get it back as floats.
  static void retype(mlir::Value tensor, mlir::Type element);

private:
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Type, mlir::Block *>, mlir::Value> known;
};

/// Drops each `quantize` that only undoes a conversion, and makes one requantization of a
/// `dequantize` with the `quantize` that follows it. The values stay as they are.
void foldConversions(mlir::func::FuncOp function);

/// Erases our conversions that nothing reads, and gives the others names and versions. Of a tensor
/// that is left in both forms, the one that the model had keeps the name.
void finishConversions(mlir::func::FuncOp function);

/// Passes floats straight on where one of ours dequantizes what another has quantized. That drops
/// the rounding between ops that have become float, and so changes their results.
void dropRoundTrips(mlir::func::FuncOp function);

} // namespace tac::quantize
