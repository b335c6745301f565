// The element types of a .tflite file, and their MLIR types.
#pragma once

#include "mlir/IR/Value.h"

#include <optional>

namespace tac::tfl {

/// How an element is stored. The values are those of the file.
enum class Element : uint8_t {
  F32,
  F16,
  I32,
  U8,
  I64,
  String,
  Bool,
  I16,
  Complex64,
  I8,
  F64,
  Complex128,
  U64,
  Resource,
  Variant,
  U32,
  U16,
  I4,
  BF16,
  I2,
  U4,
  F8E4M3FN,
  F8E5M2,
};
inline constexpr size_t kElementCount = static_cast<size_t>(Element::F8E5M2) + 1;

inline constexpr double kLargestHalf = 65504;

/// The name of each element type in configs and plans, indexed by `Element`.
llvm::ArrayRef<llvm::StringRef> elementNames();
llvm::StringRef nameOf(Element element);
std::optional<Element> elementNamed(llvm::StringRef name);

/// Strings, resources and variants count as 64 bits.
unsigned bitWidth(Element element);
bool hasFixedWidth(Element element);
bool isFloat(Element element);

/// The unquantized MLIR type.
mlir::Type typeOf(Element element, mlir::MLIRContext *context);

/// Returns the storage type of a tensor or element type, quantized or not, or nullopt if a file
/// cannot hold it.
std::optional<Element> elementOf(mlir::Type type);

enum class Granularity : uint8_t { NotQuantized, PerTensor, PerAxis, Blockwise };

Granularity granularityOf(mlir::Value tensor);
inline bool isQuantized(mlir::Value tensor) {
  return granularityOf(tensor) != Granularity::NotQuantized;
}

/// The parameters of a type that is quantized per tensor or per axis. Other types have none.
struct Affine {
  llvm::SmallVector<double, 1> scales;
  llvm::SmallVector<int64_t, 1> zeroPoints;
  int64_t axis = 0;

  bool operator==(const Affine &) const = default;
};
Affine affineOf(mlir::Type type);

/// Returns a `quant` type if one can hold the parameters exactly, and otherwise `!tfl.quantized`.
/// Scales are rounded to f32, as in a file. `fitsShape` says whether the tensor has one channel per
/// scale.
mlir::Type quantizedType(Element storage, Affine affine, mlir::MLIRContext *context,
                         bool fitsShape = true);

/// The first zero point of a quantized tensor that is not 0, if there is one.
std::optional<int64_t> firstNonZeroZeroPoint(mlir::Value tensor);

} // namespace tac::tfl
