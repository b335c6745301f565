// When formats are a choice, a tensor may be written in one element type and read in others. Each
// of those is a form of the tensor, and a move between two forms includes their conversion.
#pragma once

#include "transforms/placement/Legalizer.h"

#include <map>

namespace tac {

/// The model's own conversions that the solver treats as it does those that formats call for. Any
/// other is placed like an ordinary op.
llvm::DenseSet<mlir::Operation *> absorbableConversions(const tfl::Subgraphs &subgraphs,
                                                        const Legalizer &legalizer,
                                                        const System &system);

class TensorForms {
public:
  /// Forms past this many are priced as the last one.
  static constexpr int kMaxForms = 3;

  /// The problem must have all its choices.
  TensorForms(ModelProblem &model, const Legalizer &legalizer, const System &system);

  /// Fills in the tensor's consumers, forms and moves. `resultNodes` are the nodes at which the
  /// results of its subgraph end.
  void describe(solver::Tensor &tensor, mlir::Value value, llvm::ArrayRef<int> resultNodes);

private:
  struct Form {
    mlir::Type element;
    /// For floats that the model rounds on purpose: the quantized type that they pass through.
    mlir::Type through;

    bool operator==(const Form &) const = default;
  };
  /// By device; none where it cannot run the conversion.
  using Costs = llvm::SmallVector<std::optional<solver::Cost>, 4>;
  /// Whether the ends of a tensor are ops, which a conversion can join in their partitions.
  struct Ends {
    bool startsAtOp = true;
    /// The device on which it ends as a result of its subgraph.
    std::optional<int> resultDevice;
  };

  Costs stepCosts(mlir::Value value, mlir::Type from, mlir::Type to);
  Costs conversionCosts(mlir::Value value, Form from, Form to);
  solver::Cost convertingMove(int from, int to, std::pair<double, double> bytes,
                              const Costs &conversion, const Ends &ends) const;
  int moveTableFor(mlir::Value value, llvm::ArrayRef<Form> forms, const Ends &ends);

  ModelProblem &model;
  const Legalizer &legalizer;
  const System &system;
  /// The cost of a conversion that no device can run, which is more than any plan without one.
  solver::Cost impossible = 0;
  /// By the tensor's shape and the two element types, without their scales.
  llvm::DenseMap<std::tuple<mlir::Type, int64_t, int, int>, Costs> knownSteps;
  std::map<std::vector<solver::Cost>, int> moveTables;
};

} // namespace tac
