#include "transforms/placement/ViolatedLimits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tac {

static std::string describeLimit(const solver::Violation &violation, const System &system) {
  if (violation.device == solver::kNone)
    return "";
  const Device &device = system.devices[violation.device];
  switch (violation.kind) {
  case solver::Violation::TooManyPartitions:
    return llvm::formatv("{0}'s max_partitions of {1}", device.name,
                         device.maxPartitions.value_or(0));
  case solver::Violation::PartitionTooSmall:
    return llvm::formatv("{0}'s min_partition_ops of {1}", device.name, device.minPartitionOps);
  case solver::Violation::TooManyWeights:
    return llvm::formatv("{0}'s max_weight_bytes of {1}", device.name,
                         device.maxWeightBytes.value_or(0));
  default:
    return "";
  }
}

std::string describeLimits(const solver::Solution &solution, const System &system) {
  std::vector<std::string> limits;
  for (const solver::Violation &violation : solution.violations)
    if (std::string limit = describeLimit(violation, system);
        !limit.empty() && !llvm::is_contained(limits, limit))
      limits.push_back(limit);
  return limits.empty() ? "the devices' limits" : llvm::join(limits, " and ");
}

} // namespace tac
