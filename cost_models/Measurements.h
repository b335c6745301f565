#pragma once

#include "targets/OpScope.h"

namespace tac {

/// Times that were measured on a device, and the fits through them for other shapes.
class Measurements {
public:
  /// From a cost model's "measurements" and "fits". Errors are recorded in its document.
  static Measurements read(const Json &costModel, mlir::MLIRContext &context);

  bool empty() const { return tables.empty() && fits.empty(); }
  bool hasAnyFor(llvm::StringRef builtin) const {
    return tables.contains(builtin) || fits.contains(builtin);
  }
  /// In microseconds. None if no op with this key was measured.
  std::optional<double> measured(tfl::Operator op) const;
  /// By the first fit that covers the op and gives a time.
  std::optional<double> fitted(const tfl::EvaluationContext &evaluation) const;
  bool looksAtNeighbours(llvm::StringRef builtin) const;

private:
  struct Fit {
    std::string precision;
    std::optional<tfl::Expression> condition;
    /// Each with its microseconds per unit.
    std::vector<std::pair<tfl::Expression, double>> terms;

    static Fit read(const Json &json, const OpScope &scope);
    std::optional<double> evaluate(const tfl::EvaluationContext &evaluation) const;
  };

  /// By builtin, and then by key without its spaces.
  llvm::StringMap<llvm::StringMap<double>> tables;
  llvm::StringMap<std::vector<Fit>> fits;
};

/// The element names, and "hybrid".
llvm::SmallVector<llvm::StringRef> precisionNames();

} // namespace tac
