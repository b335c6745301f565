#pragma once

#include "targets/OpScope.h"

namespace tac {

/// Op times measured on a device, and the linear fits that extend them to other shapes.
class Measurements {
public:
  /// Reads a cost model's "measurements" and "fits". Errors are recorded in its document.
  static Measurements read(const Json &costModel, mlir::MLIRContext &context);

  bool empty() const { return tables.empty() && fits.empty(); }
  bool hasAnyFor(llvm::StringRef builtin) const {
    return tables.contains(builtin) || fits.contains(builtin);
  }
  bool hasFitFor(llvm::StringRef precision) const {
    return llvm::any_of(fits, [&](const auto &own) {
      return llvm::any_of(own.second, [&](const Fit &fit) { return fit.precision == precision; });
    });
  }
  /// Returns the time in microseconds, or nullopt if no op with this key was measured.
  std::optional<double> measured(tfl::Operator op) const;
  /// Returns the time from the first fit that covers the op and gives a valid time.
  std::optional<double> fitted(const tfl::EvaluationContext &evaluation) const;
  bool looksAtNeighbours(llvm::StringRef builtin) const;

private:
  struct Fit {
    std::string precision;
    std::optional<tfl::Expression> condition;
    /// Each term's expression, with its coefficient in microseconds per unit.
    std::vector<std::pair<tfl::Expression, double>> terms;

    static Fit read(const Json &json, const OpScope &scope);
    std::optional<double> evaluate(const tfl::EvaluationContext &evaluation) const;
  };

  /// Measured times, indexed by builtin and then by op key with spaces removed.
  llvm::StringMap<llvm::StringMap<double>> tables;
  llvm::StringMap<std::vector<Fit>> fits;
};

/// Returns the valid names of precisions: the element type names, and "hybrid".
llvm::SmallVector<llvm::StringRef> precisionNames();

} // namespace tac
