// The library's entry point. `tac-opt` only fills in these options.
#pragma once

#include "driver/MemoryOptions.h"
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
  /// The name of a built-in system, or a config file. If empty, the model is only converted.
  std::string config;
  std::string deviceFolder;
  /// Whether `output` holds each accelerator partition as a composite.
  bool composites = false;
  /// Files to write the plan to. The extension picks the format.
  std::vector<std::string> reports;
  /// Where to write node data for Google's Model Explorer.
  std::string overlay;
  /// The plans that `tac-runtime tune` has measured, for the reports to show.
  std::string frontier;
  /// Ops to explain on `out`, by name, kind or pattern.
  std::vector<std::string> explained;

  /// Each is `NAME=1x224x224x3`, and fixes the shape of that input.
  std::vector<std::string> inputShapes;
  /// If unset, the model is simplified when it is placed or quantized, unless `rewrites` is off.
  std::optional<bool> simplifies;

  /// Each is `SELECTOR=DEVICE[,DEVICE...]`, and adds to the config's constraints.
  std::vector<std::string> pins, opPins, subgraphPins, forbids, opForbids, subgraphForbids;
  /// Each is `REGEX=DEVICE`.
  std::vector<std::string> inputDevices, outputDevices;
  /// Overrides the config's loop trip count.
  std::optional<int64_t> tripCount;
  solver::Options solver;
  /// Whether the objective is the period of a pipeline, and not the time of one frame.
  bool seeksThroughput = false;
  MemoryOptions memory;
  bool rewrites = true;
  /// Rewrite names. These override the settings of the config's targets.
  std::vector<std::string> enabledRewrites, disabledRewrites;
  /// Rewrites to apply wherever they match, before placement. Like the two lists above, this may
  /// also name decomposition files.
  std::vector<std::string> forcedRewrites;
  /// Libraries to load, and whether the config may load others.
  std::vector<std::string> plugins;
  bool allowsPlugins = false;
  /// Whether a device's compiler turns its partitions into custom ops.
  bool compilesPartitions = true;
  /// A calibration file written by `tac-runtime calibrate`.
  std::string calibration;
  /// The recipe files that `quantization.rules` came from, which no output may replace.
  std::vector<std::string> recipes;
  /// Whether the whole model is quantized under `quantization.scheme`.
  bool quantizes = false;
  /// Whether the solver chooses each op's precision instead, between float and that scheme.
  bool choosesPrecision = false;
  quantize::Options quantization;

  /// Whether to list the ops on `out`, with the values of `expressions`, instead of writing a
  /// model.
  bool listsOps = false;
  std::vector<std::string> expressions;

  bool failOnFallback = false;
  bool dropUnknownFields = false;
  /// Skips freeing the IR, which saves time if the process is about to exit.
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
