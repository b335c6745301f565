// Builds the formats of one module's ops, with their noise, and applies those that are chosen.
#pragma once

#include "transforms/quantize/AccuracyFloor.h"
#include "transforms/quantize/ApplyFormats.h"
#include "transforms/quantize/NoiseModel.h"
#include "transforms/quantize/WeightFormats.h"

namespace tac::quantize {

/// Returns the scheme of the options, or if that is float, the first that a rule gives.
Scheme mainSchemeOf(const Options &options);
/// Reports a rule that must match an op, and does not.
mlir::LogicalResult checkRules(mlir::ModuleOp module, const Options &options);

/// The format that the options ask for.
struct RequestedFormat {
  static RequestedFormat of(tfl::Operator op, const Options &options, const WeightReaders &readers);

  NumberFormat format;
  /// Whether the op must not get another format.
  bool isBinding = false;
};

class FormatBuilder {
public:
  /// The module must not change until `apply`.
  FormatBuilder(mlir::ModuleOp module, Options options, quantization::WeightStore &store,
                Scales::Given given = Scales::Given());

  /// All the reads and writes of one variable get the same answer.
  RequestedFormat requested(tfl::Operator op) const;
  /// Propagates the scales of a scheme that quantizes data, when they are first needed.
  Scales &scalesOf(Scheme scheme);
  /// Whether the scheme has no scale at all, for want of ranges.
  bool lacksRanges(Scheme scheme);

  /// Returns a draft of the op in that format, or nullopt if it cannot take it. A format with
  /// quantized data may still be past a limit of the kernel.
  std::optional<OpFormat> draft(tfl::Operator op, NumberFormat format);
  /// Returns each op's requested format, and notes in `floatReasons` why other ops have none.
  OpFormats requestedFormats();

  double noiseOf(const OpFormats &formats);

  /// Finishes the drafts, and gives the ops their formats.
  mlir::LogicalResult apply(OpFormats formats);

  mlir::ModuleOp module;
  const Options options;
  const AccuracyFloor floor;
  const Variables variables;
  WeightRounder rounder;
  NoiseModel noise;
  const WholeNumbers wholeNumbers;
  WeightFormats weightFormats;
  /// Why an op that computes on floats stays float.
  FloatReasons floatReasons;

private:
  std::optional<OpFormat> build(tfl::Operator op, NumberFormat format, Effort effort);
  bool isRequested(Scheme scheme) const;

  Scales::Given given;
  std::map<Scheme, Scales> scales;
};

} // namespace tac::quantize
