// The parts of the summary, and the error, that are about memory.
#include "report/Plan.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tac::report {

using llvm::formatv;

static std::string shortName(llvm::StringRef name) {
  // Converters join the names of fused ops, and the end tells them apart.
  constexpr size_t kLongest = 40;
  return (name.size() > kLongest ? "..." : "") + quote(name.take_back(kLongest));
}

static void writeTiling(const Memory &memory, llvm::raw_ostream &out) {
  for (const TiledStage &stage : memory.tiledStages)
    out << formatv("Tiled {0} on a grid of {1} by {2}, from {3} to {4}.\n",
                   counted(stage.ops, "op"), stage.rows, stage.columns, shortName(stage.first),
                   shortName(stage.last));
  out << formatv("Tiling adds {0} and {1:f1}% of the multiply-accumulates",
                 duration(std::max(memory.tilingUs, 0.0)), 100 * memory.tilingWorkShare);
  if (memory.arenaBytes)
    out << formatv(", and {0:N} bytes of bookkeeping", memory.tilingBookkeepingBytes);
  out << ".\n";
}

void writeMemory(const Plan &plan, llvm::raw_ostream &out) {
  const Memory &memory = plan.memory;
  out << formatv("Peak memory: {0:N} bytes", memory.peakBytes);
  if (memory.sourcePeakBytes != memory.peakBytes)
    out << formatv(", against {0:N} as it came", memory.sourcePeakBytes);
  out << '.';
  if (memory.arenaBytes)
    out << formatv(" With the runtime's bookkeeping, an arena of {0:N} bytes suffices.",
                   *memory.arenaBytes);
  out << '\n';
  if (memory.orderGapBytes.value_or(0) > 0)
    out << formatv("Another order of the ops may have a peak up to {0:N} bytes lower.\n",
                   *memory.orderGapBytes);
  if (memory.arenaBytes && plan.devices.size() > 1)
    out << formatv(
        "These are tac-opt's figures, for the flat model on the runtime of {0}. An NPU's "
        "compiler, such as Vela, plans memory again and reports its own.\n",
        plan.devices[plan.host].name);
  if (!memory.tiledStages.empty())
    writeTiling(memory, out);
}

std::string describePeak(const Plan &plan) {
  constexpr size_t kMostShown = 3;
  std::vector<const Op *> ops;
  for (const Subgraph &subgraph : plan.subgraphs)
    for (const Op &op : subgraph.ops) {
      if (!ops.empty() && op.liveBytes > ops.front()->liveBytes)
        ops.clear();
      if (ops.empty() || op.liveBytes == ops.front()->liveBytes)
        ops.push_back(&op);
    }
  std::vector<std::string> names;
  for (const Op *op : llvm::ArrayRef(ops).take_front(kMostShown))
    names.push_back(printable(op->kind()) + " " + shortName(op->name));
  if (ops.size() > kMostShown)
    names.push_back("and " + counted(ops.size() - kMostShown, "more op"));
  return names.empty() ? "its inputs" : llvm::join(names, ", ");
}

} // namespace tac::report
