#pragma once

#include "cost_models/Measurements.h"
#include "targets/Hook.h"

namespace tac {

/// Where an op's cost comes from, in order of preference.
enum class CostSource : uint8_t { Measurement, Plugin, Fit, Formula };
llvm::StringRef nameOf(CostSource source);

/// Predicts how long ops take on one device, in microseconds.
class CostModel {
public:
  /// Errors are recorded in `json`'s document.
  static CostModel read(const Json &json, mlir::MLIRContext &context);

  /// Fails if the model has no entry for the op, or its formula gives no time.
  llvm::Expected<double> microseconds(tfl::Operator op,
                                      tfl::NeighbourQueries *queries = nullptr) const;
  /// False if the cost of an op of this builtin never depends on the ops around it.
  bool looksAtNeighbours(llvm::StringRef builtin) const;
  CostSource sourceFor(tfl::Operator op) const;
  /// Whether costs depend on the kind of op. False if one formula covers every op.
  bool hasPerOpCosts() const;
  /// Whether some op has a cost of its own for that precision.
  bool hasCostsFor(llvm::StringRef precision) const;
  double launchMicroseconds() const { return launchUs; }
  /// Whether the config marks these costs as estimated rather than measured.
  bool isEstimate() const { return estimated; }

  /// Whether the ops of a builtin have a cost, and whether it is the default or their own entry.
  enum class Coverage : uint8_t { None, Partial, Default, Own };
  Coverage coverageOf(llvm::StringRef builtin) const;

  /// A plugin's cost function. It returns nullopt to leave the op to the fits and formulas.
  Hook<std::optional<double>(tfl::Operator)> function;

private:
  /// The terms of a cost formula. A rate of 0 disables its term.
  struct Terms {
    double fixedUs = 0, usPerOutputElement = 0, gmacPerSecond = 0, gbPerSecond = 0;
    std::optional<tfl::Expression> formulaUs;

    void read(const Json &json, const OpScope &scope);
  };
  struct Entry {
    Terms terms;
    llvm::StringMap<Terms> byPrecision;
  };
  static Entry readEntry(const Json &json, const OpScope &scope);

  const Entry *entryFor(llvm::StringRef builtin) const;
  llvm::Expected<double> byFormula(const tfl::EvaluationContext &evaluation) const;

  Measurements measurements;
  std::optional<Entry> fallback;
  llvm::StringMap<Entry> entries;
  double launchUs = 0;
  bool estimated = false;
  bool expandsWeights = false;
  std::string where;
};

} // namespace tac
