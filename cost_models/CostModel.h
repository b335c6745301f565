#pragma once

#include "dialect/Interfaces.h"
#include "support/Json.h"

namespace tac {

/// How long a device takes, in microseconds.
class CostModel {
public:
  /// Errors are recorded in `json`'s document.
  static CostModel read(const Json &json, mlir::MLIRContext &context);

  /// None if the model has no entry for the op.
  std::optional<double> microseconds(tfl::Operator op) const;
  double launchMicroseconds() const { return launchUs; }
  /// Whether its author marked it as estimated rather than measured.
  bool isEstimate() const { return estimated; }
  /// Where it is written, for messages.
  llvm::StringRef place() const { return where; }

private:
  /// A rate of 0 stands for a term that is left out.
  struct Terms {
    double fixedUs = 0, usPerOutputElement = 0, gmacPerSecond = 0, gbPerSecond = 0;

    void read(const Json &json);
  };
  struct Entry {
    Terms terms;
    llvm::StringMap<Terms> byPrecision;
  };
  static Entry readEntry(const Json &json);

  std::optional<Entry> fallback;
  llvm::StringMap<Entry> entries;
  double launchUs = 0;
  bool estimated = false;
  std::string where;
};

} // namespace tac
