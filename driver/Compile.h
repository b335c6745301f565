// The library's entry point. `tac-opt` only fills in these options.
#pragma once

#include "report/Plan.h"
#include "transforms/quantize/Options.h"

#include "llvm/Support/Error.h"

#include <functional>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace tac {

struct PlacementSettings;

/// Adds passes by name. Those that need a system take `settings`, which is null without a config.
using PassAdder = std::function<llvm::Error(mlir::OpPassManager &passes,
                                            std::shared_ptr<const PlacementSettings> settings)>;

struct CompileOptions {
  /// A .tflite, .mlir or .mlirbc file, recognised by its content; "-" is standard input.
  std::string input = "-";
  /// The extension picks the format; "-" is MLIR text on `out`.
  std::string output;
  /// A built-in system's name, or a file. Without it the model is only converted.
  std::string config;
  std::string deviceFolder;
  /// Whether `output` holds each accelerator partition as a composite.
  bool composites = false;
  /// The extension picks the format.
  std::vector<std::string> reports;
  /// A file of node data for Google's Model Explorer.
  std::string overlay;
  /// Ops to explain on `out`, by name, kind or pattern.
  std::vector<std::string> explained;

  /// Each is `NAME=1x224x224x3`, and fixes the shape of that input.
  std::vector<std::string> inputShapes;

  /// Each is `SELECTOR=DEVICE[,DEVICE...]`, and adds to the config's constraints.
  std::vector<std::string> pins, opPins, subgraphPins, forbids, opForbids, subgraphForbids;
  /// Each is `REGEX=DEVICE`.
  std::vector<std::string> inputDevices, outputDevices;
  /// Replaces the config's.
  std::optional<int64_t> tripCount;
  solver::Options solver;
  bool rewrites = true;
  /// By name. They overrule the config's targets.
  std::vector<std::string> enabledRewrites, disabledRewrites;
  /// Rewrites to apply wherever they fit, before anything else. Like the two lists above, it may
  /// also name files of decompositions.
  std::vector<std::string> forcedRewrites;
  /// Libraries to load, and whether the config may load others.
  std::vector<std::string> plugins;
  bool allowsPlugins = false;
  /// Whether a device's compiler turns its partitions into custom ops.
  bool compilesPartitions = true;
  /// A file of `tac-runtime calibrate`.
  std::string calibration;
  /// Whether the whole model is quantized under `quantization.scheme`.
  bool quantizes = false;
  /// Whether the solver chooses each op's precision instead, between float and that scheme.
  bool choosesPrecision = false;
  quantize::Options quantization;

  /// Whether the ops are listed on `out`, each with the values of these, in place of any output.
  bool listsOps = false;
  std::vector<std::string> expressions;

  bool failOnFallback = false;
  bool dropUnknownFields = false;
  /// For a process that ends next, and so need not spend time freeing the IR.
  bool leaksMemory = false;

  /// If set, these passes run in place of the whole pipeline.
  PassAdder passes;
  /// As in mlir-opt, for testing passes on MLIR text.
  bool splitInputFile = false, verifyDiagnostics = false;
};

/// Returns the plan, if the model was partitioned. Warnings and the summary go to `log`. On
/// failure the error is one message for the user, and no file has been touched.
llvm::Expected<std::optional<report::Plan>> compile(const CompileOptions &options,
                                                    llvm::raw_ostream &out, llvm::raw_ostream &log);

} // namespace tac
