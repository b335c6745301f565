#pragma once

#include "cost_models/Measurements.h"
#include "targets/Hook.h"

namespace tac {

/// In order of preference.
enum class CostSource : uint8_t { Measurement, Plugin, Fit, Formula };
llvm::StringRef nameOf(CostSource source);

/// How long a device takes, in microseconds.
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
  /// False if one formula of work and size prices every op.
  bool tellsOpsApart() const;
  double launchMicroseconds() const { return launchUs; }
  /// Whether its author marked it as estimated rather than measured.
  bool isEstimate() const { return estimated; }

  /// Whether every op of a builtin has a cost, by the default or by an entry of its own.
  enum class Coverage : uint8_t { None, Partial, Default, Own };
  Coverage coverageOf(llvm::StringRef builtin) const;

  /// It gives none for an op that it leaves to the fits and formulas.
  Hook<std::optional<double>(tfl::Operator)> function;

private:
  /// A rate of 0 stands for a term that is left out.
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
  std::string where;
};

} // namespace tac
