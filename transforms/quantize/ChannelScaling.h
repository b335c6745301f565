// The edits by which equalization scales and shifts the channels of a tensor.
#pragma once

#include "quantization/Equalization.h"
#include "transforms/quantize/Layers.h"

namespace tac::quantize {

/// A tensor whose channels may be scaled, with all the ops that must change for that.
struct ScalingSite {
  /// The layers that read it. They all read the same tensor.
  llvm::SmallVector<Layer, 3> readers;
  /// The layer that computes it, if that can take the factors. Otherwise ops are added.
  std::optional<Layer> writer;
  /// The lookups in a reader's weights.
  llvm::SmallVector<mlir::Operation *, 0> lookups;
};

/// `dataShare` is the share of its noise that rounding the tensor still adds afterwards.
void scaleChannels(const ScalingSite &site, const quantization::Equalization &change,
                   double dataShare, quantization::WeightStore &store);

/// Gives a `fully_connected` without a bias one of zeros.
void addZeroBias(const Layer &layer, quantization::WeightStore &store);

} // namespace tac::quantize
