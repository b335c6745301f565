#include "driver/MemoryReport.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "driver/Attempt.h"

using namespace mlir;

namespace tac {

static std::vector<report::LiveTensor> tensorsLiveAt(int time, const memory::Lifetimes &lifetimes) {
  std::vector<report::LiveTensor> live;
  for (auto [buffer, tensors] : llvm::zip_equal(lifetimes.buffers, lifetimes.tensors)) {
    if (time < buffer.first || buffer.last < time || buffer.bytes == 0)
      continue;
    report::LiveTensor &row = live.emplace_back("", buffer.bytes, tensors.empty());
    // Of the tensors that share the buffer, name the last that has been computed by then.
    for (Value tensor : tensors)
      if (tensor == tensors.front() || lifetimes.times.lookup(tensor.getDefiningOp()).first <= time)
        row.name = tfl::tensorName(tensor).str();
  }
  llvm::sort(live, [](const report::LiveTensor &a, const report::LiveTensor &b) {
    return std::tie(b.bytes, a.isScratch, a.name) < std::tie(a.bytes, b.isScratch, b.name);
  });
  return live;
}

void describeMemory(ModuleOp module, const System &system, report::Plan &plan) {
  memory::Rules rules(system);
  tfl::Subgraphs subgraphs = subgraphsOf(module);
  report::Memory &report = plan.memory;
  report.hasOffsets = rules.arena && tfl::hasMetadata(module, tfl::kArenaPlanEntry);
  memory::Lifetimes lifetimes(subgraphs, rules, /*shares=*/report.hasOffsets);
  std::vector<int64_t> live = liveBytesOf(lifetimes.buffers);
  // No buffer may be live during the last ops.
  live.resize(std::max<size_t>(live.size(), lifetimes.end + 1));
  int peakTime = -1;
  for (auto [function, subgraph] : llvm::zip_equal(subgraphs.inFileOrder(), plan.subgraphs))
    for (auto [op, row] :
         llvm::zip_equal(func::FuncOp(function).getOps<tfl::Operator>(), subgraph.ops)) {
      auto [first, last] = lifetimes.times.at(op);
      auto most = std::max_element(live.begin() + first, live.begin() + last + 1);
      row.liveBytes = *most;
      if (peakTime < 0 || *most > live[peakTime])
        peakTime = static_cast<int>(most - live.begin());
    }
  report.tensorsAtPeak = tensorsLiveAt(peakTime, lifetimes);
}

} // namespace tac
