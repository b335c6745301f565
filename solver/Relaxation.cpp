// Solves one Lagrangian relaxation of the placement problem: encodes it as a pairwise network with
// the prices added to the costs, and minimizes that. The minimum, less each price times its limit,
// is a lower bound on every feasible plan. Search.cpp chooses the prices.

#include "solver/Relaxation.h"

#include "solver/Encoding.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

namespace tac::solver {

Relaxation::Relaxation(const Problem &problem)
    : partitions(problem.sequences.size(),
                 llvm::SmallVector<PartitionTerms, 4>(problem.devices.size())),
      bytePrices(problem.devices.size()) {
  for (const Device &device : problem.devices)
    weightRules.emplace_back(device.weightBytes ? problem.weights.size() : 0, WeightRule::Priced);
}

int64_t Relaxation::freeBytes(const Problem &problem, int device) const {
  int64_t bytes = problem.devices[device].weightBytes.value_or(0);
  for (auto [weight, rule] : llvm::zip(problem.weights, weightRules[device]))
    bytes -= rule == WeightRule::Reserved ? weight.bytes : 0;
  return bytes;
}

/// Returns the sum of each price times its limit: the most that prices add to a feasible plan.
static Cost lagrangianOffset(const Problem &problem, const Relaxation &relaxation) {
  Cost refund = 0;
  for (int device = 0; device < problem.deviceCount(); ++device) {
    for (const auto &terms : relaxation.partitions)
      refund = add(
          refund, multiply(terms[device].price, problem.devices[device].maxPartitions.value_or(0)));
    if (relaxation.bytePrices[device] > 0) {
      double price = relaxation.bytePrices[device] *
                     static_cast<double>(relaxation.freeBytes(problem, device));
      // The margin covers the rounding of each weight's price.
      refund = add(refund, static_cast<Cost>(std::min(std::ceil(price * (1 + 1e-12)),
                                                      static_cast<double>(kMaxCost))));
    }
  }
  return refund;
}

RelaxedOptimum solveRelaxed(const Problem &problem, const Order &order,
                            const Relaxation &relaxation, const RelaxedSearch &search,
                            Budget &budget) {
  Cost refund = lagrangianOffset(problem, relaxation);
  Cost cutoff = add(search.cutoff, refund);
  // Message passing rounds its results, so give costs as many fractional bits as the range allows.
  constexpr int kMaxSpareBits = 16;
  Scale scale{std::min(std::countr_zero(static_cast<uint64_t>(kForbidden)) - 1 -
                           static_cast<int>(std::bit_width(static_cast<uint64_t>(cutoff))),
                       kMaxSpareBits)};

  std::optional<Encoding> encoding =
      encode(problem, order, relaxation, scale, search.mostEntries, budget);
  if (!encoding)
    return {std::nullopt, 0, /*isTooLarge=*/true};
  MinimizeOptions options;
  options.grain = std::max<Cost>(scale.in(1), 1);
  options.cutoff = std::max<Cost>(scale.in(cutoff - 1) + 1, 0);
  options.eliminates = search.eliminates;
  Minimum minimum = minimize(std::move(encoding->network), options, budget);

  RelaxedOptimum result;
  result.bound = std::clamp<Cost>(scale.boundOut(minimum.bound) - refund, 0, search.cutoff);
  if (minimum.labels)
    result.choices = encoding->decode(*minimum.labels);
  return result;
}

} // namespace tac::solver
