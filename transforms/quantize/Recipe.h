// Reads ai-edge-quantizer's recipes. docs/reference/recipes.md maps their parts to ours.
#pragma once

#include "support/Json.h"
#include "transforms/quantize/Options.h"

namespace tac::quantize {

struct Recipe {
  /// The last rule that matches an op holds.
  std::vector<SchemeRule> rules;
  /// The integer type of the model's inputs and outputs, if the recipe gives them one.
  std::optional<quantization::Storage> interface;
  /// Smaller weights stay float, if the recipe has rules for weights with float data.
  std::optional<int64_t> leastElements;
  /// The files that were read.
  std::vector<std::string> files;

  /// A part that cannot be honoured is an error that names it.
  static llvm::Expected<Recipe> read(llvm::StringRef path);
  static llvm::Expected<Recipe> fromJson(const Json &document);
};

} // namespace tac::quantize
