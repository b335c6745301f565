// Lower bounds on the length and the period of concurrent plans.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

/// Returns a weight for each device. They sum to 1, so the weighted sum of the devices' loads is at
/// most the greatest load. They are chosen to make the least such sum as large as possible.
llvm::SmallVector<double, 4> workWeights(const Problem &problem);

/// The least that one run of the node adds to the weighted sum of the loads.
double weightedWork(const Node &node, llvm::ArrayRef<double> weights);

/// Returns the problem with each device's costs and launches times its weight, and moves times
/// `moveWeight`, all rounded down.
Problem weighted(const Problem &problem, llvm::ArrayRef<double> weights, double moveWeight);

/// Whether every op depends on the one before it, so that no plan can overlap.
bool isChain(const Problem &problem, const Order &order);

/// Returns a lower bound on the length of a schedule, in any order of the ops.
Cost lengthBound(const Problem &problem, llvm::ArrayRef<double> weights);

/// Returns a lower bound on the period of a pipeline whose ops are in this order.
Cost periodBound(const Problem &problem, const Order &order, llvm::ArrayRef<double> weights,
                 Budget &budget);

} // namespace tac::solver
