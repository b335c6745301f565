#include "transforms/quantize/AccuracyFloor.h"

#include "transforms/quantize/EstimatedNoise.h"

namespace tac::quantize {

AccuracyFloor AccuracyFloor::of(mlir::ModuleOp module, const Options &options) {
  constexpr double kDefaultDb = 20;
  // 8-bit image models are usable down to here, and their devices often have nothing wider.
  constexpr double kRuinedDb = 10;
  if (options.minSnrDb)
    return {*options.minSnrDb, *options.minSnrDb};
  bool isStrict = options.objective == Objective::Size || isTransformer(module);
  return {kDefaultDb, isStrict ? kDefaultDb : kRuinedDb};
}

} // namespace tac::quantize
