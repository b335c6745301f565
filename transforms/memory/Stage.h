// A stage is a run of ops on images that can be computed tile by tile, as in MCUNetV2 (Lin et al.,
// 2021). Only its last result is read elsewhere.
//
// A tile runs the same ops, with the same padding, on a slice of the stage's inputs. The slice
// drops a whole number of strides at each end, so every window falls where it did. Values near a
// cut are wrong, since the ops pad there; these are the halo, which is cropped from the tile's
// result. The other values come from the same operands in the same order, and so keep their bits.
#pragma once

#include "dialect/Interfaces.h"

namespace tac::memory {

/// A pair of numbers, for the height and the width.
using Pair = std::array<int64_t, 2>;

/// How one axis of an op's result depends on its image operands.
struct Window {
  int64_t stride = 1;
  /// How far the first and the last window reach beyond the operand. The latter may be negative.
  int64_t before = 0, after = 0;
};

/// An op that a stage may hold.
struct ImageOp {
  /// Returns nullopt if the op cannot be tiled.
  static std::optional<ImageOp> of(tfl::Operator op);

  tfl::Operator op;
  std::array<Window, 2> windows;
  /// The operands that are tiled. Each tile reads any other one whole.
  llvm::SmallVector<mlir::Value, 2> images;
};

/// A part of a tensor, by its height and width.
struct Region {
  Pair start, size;

  bool operator==(const Region &) const = default;
};

Pair sizeOf(mlir::Value image);

class Stage {
public:
  /// Returns nullopt if two paths give a tensor different strides.
  static std::optional<Stage> of(llvm::ArrayRef<ImageOp> ops);

  mlir::Value result() const { return ops.back().op->getResult(0); }
  /// Returns the part of the result that one tile of a grid gives.
  Region coreOf(Pair tile, Pair grid) const;
  /// Returns the part of an image that is computed or read for that core.
  Region regionOf(mlir::Value image, const Region &core) const;

  llvm::ArrayRef<ImageOp> ops;

private:
  struct Image {
    Pair size;
    /// How many of its rows and columns correspond to one of the result's.
    Pair scale;
  };
  llvm::SmallDenseMap<mlir::Value, Image, 16> images;
  /// How many of the result's rows and columns are wrong after a cut, and before one.
  Pair haloBefore{}, haloAfter{};
};

} // namespace tac::memory
