#include "driver/OptionChecks.h"

#include "driver/ModuleFiles.h"
#include "report/Formats.h"
#include "support/Error.h"

using llvm::StringRef;

namespace tac {

/// Whether the scheme, or one of the rules, quantizes data as well as weights.
static bool quantizesData(const quantize::Options &options) {
  return quantize::needsRanges(options.scheme) ||
         llvm::any_of(options.rules, [](const quantize::SchemeRule &rule) {
           return quantize::needsRanges(rule.format.scheme);
         });
}

llvm::Error checkOptions(const CompileOptions &options) {
  for (StringRef path : options.reports)
    TAC_TRY(report::writerFor(path).takeError());
  if (!options.explained.empty() &&
      (options.output == "-" || options.solver.strategy != solver::Strategy::Optimal))
    return makeError(
        "--explain prints why the optimal plan is as it is; leave out --strategy and -o -");
  bool needsPlan = !options.reports.empty() || !options.deviceFolder.empty() ||
                   options.failOnFallback || options.composites || !options.overlay.empty() ||
                   !options.explained.empty();
  if (needsPlan && (options.passes || options.splitInputFile || options.verifyDiagnostics))
    return makeError("--report, --overlay, --explain, --emit-devices, --composites and "
                     "--fail-on-fallback need the whole "
                     "pipeline; leave out the named passes");
  if (!options.inputShapes.empty() && (options.splitInputFile || options.verifyDiagnostics))
    return makeError("--split-input-file and --verify-diagnostics run only named passes; use "
                     "-tac-set-input-shapes=shapes=NAME=SHAPE in place of --input-shape");
  if (options.simplifies == true && (options.splitInputFile || options.verifyDiagnostics))
    return makeError("--split-input-file and --verify-diagnostics run only named passes; use "
                     "-tac-simplify in place of --simplify=on");
  const quantize::Options &quantization = options.quantization;
  if (!options.quantizes && !options.choosesPrecision &&
      !(quantization.keptNames.empty() && quantization.keptKinds.empty() &&
        quantization.customCodes.empty()))
    return makeError(
        "--keep-float, --keep-float-op and --quantize-custom need --quantize or --precision=auto");
  if ((quantization.interface || quantization.numericVerify != quantize::NumericVerify::Off) &&
      (!options.quantizes || options.choosesPrecision || !quantizesData(quantization)))
    return makeError("--io-type and --numeric-verify need --quantize=int8, uint8 or int16x8, and "
                     "not --precision=auto");
  if (quantization.objective == quantize::Objective::Size && !options.quantizes &&
      !options.choosesPrecision)
    return makeError(
        "--objective=size chooses among number formats; add --quantize or --precision=auto");
  if (options.choosesPrecision && options.config.empty())
    return makeError("--precision=auto chooses by the costs of a system; add --config");
  if (options.choosesPrecision && !quantize::needsRanges(quantization.scheme))
    return makeError(
        "--precision=auto chooses between float and --quantize=int8, uint8 or int16x8");
  if (quantization.noisePriceUs != 0 && !options.choosesPrecision)
    return makeError("--noise-price weighs the choices of --precision=auto; add that");
  if (options.listsOps && !(options.config.empty() && options.output.empty()))
    return makeError("--list-ops and --evaluate only print; leave out --config and -o");
  if (options.composites && options.output.empty())
    return makeError("--composites is a form of the model that -o writes; add -o");
  if (options.composites && options.seeksThroughput)
    return makeError("LiteRT runs composites one after another, so they gain nothing from "
                     "--objective=throughput; use --emit-devices instead");
  if (options.memory.limit && options.seeksThroughput)
    return makeError("--max-memory limits one frame, and --objective=throughput keeps several in "
                     "flight; leave one of them out");
  if (options.memory.limit.value_or(0) < 0)
    return makeError("--max-memory must be 0 or more bytes");
  bool isPlaced = !options.config.empty() && !options.passes;
  if ((options.memory.limit || options.memory.seeksLeast) && !isPlaced)
    return makeError("--max-memory and --objective=memory plan for a system; add --config, such as "
                     "cortex-m, and leave out any named passes");
  if (options.output.empty())
    return llvm::Error::success();
  TAC_ASSIGN(ModelFormat format, formatOfOutput(options.output));
  if (format == ModelFormat::Firmware && (!isPlaced || options.composites))
    return makeError("C++ source holds the flat model of a plan; leave out --composites and any "
                     "named passes");
  return llvm::Error::success();
}

} // namespace tac
