// When the solver chooses number formats, a tensor may be written in one element type and read in
// others. The solver calls each of those a form of the tensor. The cost of a move between two forms
// includes the conversion.
#pragma once

#include "transforms/placement/Legalizer.h"

#include <map>

namespace tac {

/// Returns the model's existing conversions that can be costed as part of transfers, like those
/// that new formats need. Other conversions are placed like ordinary ops.
llvm::DenseSet<mlir::Operation *> absorbableConversions(const tfl::Subgraphs &subgraphs,
                                                        const Legalizer &legalizer,
                                                        const System &system);

class TensorForms {
public:
  /// The problem must have all its choices.
  TensorForms(ModelProblem &model, const Legalizer &legalizer, const System &system);

  /// Fills in the tensor's consumers, forms and moves. `resultNodes` are the nodes at which the
  /// results of its subgraph end.
  void describe(solver::Tensor &tensor, mlir::Value value, llvm::ArrayRef<int> resultNodes);

private:
  struct Form {
    mlir::Type element;
    /// For floats that the model deliberately rounds, the quantized type that they pass through.
    mlir::Type through;

    bool operator==(const Form &) const = default;
  };
  /// Indexed by device. An entry is nullopt if the device cannot run the conversion.
  using Costs = llvm::SmallVector<std::optional<solver::Cost>, 4>;
  /// Describes a tensor's endpoints. A conversion can share a partition with an endpoint that is an
  /// op.
  struct Ends {
    bool startsAtOp = true;
    /// If the tensor is a result of its subgraph, the device that receives it.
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
  /// Any further forms of a tensor are costed like the last one.
  int maxForms;
  /// The penalty for a conversion that no device can run, set high enough to rule out such plans.
  solver::Cost impossible = 0;
  /// Caches conversion costs by the tensor's shape and the two element types, ignoring scales.
  llvm::DenseMap<std::tuple<mlir::Type, int64_t, int, int>, Costs> knownSteps;
  std::map<std::vector<solver::Cost>, int> moveTables;
};

} // namespace tac
