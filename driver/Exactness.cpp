#include "driver/Exactness.h"

#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"
#include "support/Text.h"
#include "transforms/placement/Settings.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace tac {

std::string whyOptionsMayChangeResults(const CompileOptions &options) {
  if (options.dropUnknownFields)
    return "--drop-unknown-fields may have left out parts of it";
  if (!options.inputShapes.empty())
    return "--input-shape has fixed its sizes";
  if (options.memory.limit || options.memory.seeksLeast)
    return "tiling may have replaced its ops";
  if (!options.forcedRewrites.empty())
    return "--decompose may have changed its results";
  return options.quantizes || options.choosesPrecision ? "quantization may have changed its results"
                                                       : "";
}

std::string whyPassesMayChangeResults(OpPassManager &passes) {
  // The placement passes count as exact here, because their rewrites and formats are checked by
  // `whyRewritesMayChangeResults` and `whyOptionsMayChangeResults`.
  static constexpr auto kExactPasses =
      std::to_array<StringLiteral>({"canonicalize",         "cse",
                                    "tac-annotate",         "tac-apply-formats",
                                    "tac-apply-plan",       "tac-attach-calibration",
                                    "tac-check-plan",       "tac-cost-source",
                                    "tac-enumerate",        "tac-fold-constants",
                                    "tac-inline-calls",     "tac-normalize",
                                    "tac-order-for-memory", "tac-outline",
                                    "tac-pack-memory",      "tac-remove-dead-arguments",
                                    "tac-simplify",         "tac-solve",
                                    "tac-unroll-loops",     "tac-wrap-composites"});
  for (Pass &pass : passes.getPasses())
    if (StringRef name = pass.getArgument(); !llvm::is_contained(kExactPasses, name))
      return name.empty() ? "a pass may have changed its results"
                          : "the pass " + quote(name) + " may have changed its results";
  return "";
}

std::string whyRewritesMayChangeResults(ModuleOp module, const PlacementSettings &settings) {
  auto isBuiltIn = [&](const Rewrite *rewrite) {
    return llvm::is_contained(settings.catalog->builtIns(), rewrite);
  };
  llvm::SetVector<StringRef> applied;
  bool touchesQuantized = false;
  module.walk([&](tfl::Operator op) {
    if (auto origin = tfl::readRecord<tfl::Origin>(op->getDiscardableAttr(tfl::kOrigin));
        origin.rewrite) {
      applied.insert(origin.rewrite);
      touchesQuantized |= llvm::any_of(op->getOperands(), tfl::isQuantized) ||
                          llvm::any_of(op->getResults(), tfl::isQuantized);
    }
  });
  for (StringRef name : applied) {
    const Rewrite *rewrite =
        llvm::expectedToOptional(settings.catalog->find(name)).value_or(nullptr);
    if (!isBuiltIn(rewrite) || rewrite->changesResults)
      return "the rewrite " + quote(name) + " may have changed its results";
  }
  // Check all enabled rewrites too: new ops may be rewritten again, and only the first rewrite is
  // recorded on them.
  for (ArrayRef<EnabledRewrite> choices : settings.rewrites)
    for (const EnabledRewrite &choice : choices)
      if (!applied.empty() &&
          (!isBuiltIn(choice.rewrite) || (choice.rewrite->changesResults && touchesQuantized)))
        return "the rewrite " + quote(choice.rewrite->name) + " may have changed its results";
  return "";
}

std::string whyTextIsIncomplete() {
  OpPrintingFlags flags;
  bool elides = flags.getLargeElementsAttrLimit() || flags.getLargeResourceStringLimit() ||
                flags.shouldSkipRegions() || flags.shouldUseLocalScope();
  return elides ? "the printing flags leave out parts of it" : "";
}

} // namespace tac
