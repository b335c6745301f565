// The algorithm and the `op_config` of one entry of a recipe, as a number format.
#pragma once

#include "support/Json.h"
#include "transforms/quantize/Options.h"

namespace tac::quantize {

struct RecipeConfig {
  NumberFormat format;
  /// The operations that the config applies to, as recipes spell them. Empty stands for all.
  std::vector<llvm::StringRef> operations;
  /// Smaller weights stay float. Only formats with quantized weights and float data have it.
  std::optional<int64_t> leastElements;

  /// Records an error in the entry's document if the config cannot be honoured.
  static RecipeConfig of(const Json &entry);

  bool appliesTo(llvm::StringRef operation) const {
    return operations.empty() || llvm::is_contained(operations, operation);
  }
};

} // namespace tac::quantize
