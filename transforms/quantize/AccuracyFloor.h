#pragma once

#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// The least expected SNR that a plan may have.
struct AccuracyFloor {
  static AccuracyFloor of(mlir::ModuleOp module, const Options &options);

  /// The most noise that a plan has once it is widened.
  double budget() const { return std::pow(10, -db / 10); }
  /// The most noise with which a plan may stay as it is.
  double tolerated() const { return std::pow(10, -toleratedDb / 10); }
  bool isOn() const { return std::isfinite(db); }
  bool isStrict() const { return isOn() && toleratedDb == db; }

  double db;
  /// It is lower than `db` for an ordinary network under the default floor.
  double toleratedDb;
};

} // namespace tac::quantize
