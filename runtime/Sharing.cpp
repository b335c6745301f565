// A wire may take over another's memory if every step that uses the other is sure to finish before
// the wire's writer starts. Vector clocks over the lanes say which steps those are (Fidge,
// "Timestamps in message-passing systems that preserve the partial ordering", 1988).
#include "runtime/Sharing.h"

#include <algorithm>
#include <functional>

namespace tac::runtime {

/// By lane: one past the index of the last of its steps that is meant.
using Clock = std::vector<size_t>;

void shareMemory(Program &program) {
  size_t laneCount = program.lanes.size();
  std::vector<size_t> laneOf(program.steps.size());
  for (size_t lane = 0; lane < laneCount; ++lane)
    for (size_t step : program.lanes[lane])
      laneOf[step] = lane;
  // By wire: the steps that use it. For an owner, that becomes those of its latest wire.
  std::vector<Clock> uses(program.wires.size(), Clock(laneCount));
  for (size_t index = 0; index < program.steps.size(); ++index)
    for (const Step &step = program.steps[index]; const auto *side : {&step.inputs, &step.outputs})
      for (size_t wire : *side)
        uses[wire][laneOf[index]] = index + 1;
  for (size_t wire = 0; wire < program.wires.size(); ++wire)
    program.wires[wire].owner = wire;

  std::vector<Clock> finished(program.steps.size(), Clock(laneCount));
  std::vector<size_t> owners;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    Clock &before = finished[index];
    for (size_t earlier : program.steps[index].predecessors) {
      std::ranges::transform(before, finished[earlier], before.begin(), std::ranges::max);
      before[laneOf[earlier]] = std::max(before[laneOf[earlier]], earlier + 1);
    }
    for (size_t wire : program.steps[index].outputs) {
      Wire &own = program.wires[wire];
      // A custom op may leave a part of its result unwritten.
      if (own.isOutput || own.mayGrow() || own.port.isOfCustomOp())
        continue;
      auto free = std::ranges::find_if(owners, [&](size_t owner) {
        return std::ranges::equal(uses[owner], before, std::less_equal());
      });
      if (free == owners.end())
        owners.push_back(wire);
      else
        uses[own.owner = *free] = uses[wire];
    }
  }
}

} // namespace tac::runtime
