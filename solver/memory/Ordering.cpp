// Dynamic programming over the sets of steps that have run, as in SERENITY (Ahn et al., "Ordering
// Chaos", 2020). The live bytes depend only on that set, so each set keeps only its least peak. If
// there are too many sets of one size, the best are kept, and the least peak among the rest bounds
// what was lost.
#include "solver/memory/Ordering.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <random>
#include <unordered_map>

namespace tac::solver::memory {

namespace {

/// What running one step does to the live bytes: while it runs, and afterwards.
struct Effect {
  int64_t during, after;
};

class Accounting {
public:
  explicit Accounting(const Dataflow &graph)
      : graph(graph), readers(graph.tensors.size()), producers(graph.tensors.size(), -1) {
    for (auto [index, step] : llvm::enumerate(graph.steps)) {
      for (int tensor : step.inputs)
        readers[tensor].push_back(static_cast<int>(index));
      for (int tensor : step.outputs)
        producers[tensor] = static_cast<int>(index);
    }
  }

  int64_t initialBytes() const {
    int64_t bytes = 0;
    for (auto [index, tensor] : llvm::enumerate(graph.tensors))
      if (producers[index] < 0 && (tensor.isKept || !readers[index].empty()))
        bytes += tensor.bytes;
    return bytes;
  }

  Effect effectOf(int index, const llvm::BitVector &done) const {
    const Step &step = graph.steps[index];
    Effect effect{step.scratchBytes, 0};
    for (int tensor : step.outputs) {
      const Tensor &own = graph.tensors[tensor];
      effect.during += own.bytes;
      effect.after += own.isKept || !readers[tensor].empty() ? own.bytes : 0;
    }
    int64_t reused = 0;
    for (int tensor : step.inputs) {
      if (graph.tensors[tensor].isKept ||
          llvm::any_of(llvm::reverse(readers[tensor]),
                       [&](int reader) { return reader != index && !done[reader]; }))
        continue;
      effect.after -= graph.tensors[tensor].bytes;
      if (llvm::is_contained(step.overwritable, tensor))
        reused = graph.tensors[tensor].bytes;
    }
    effect.during -= reused;
    return effect;
  }

  /// Returns the least that is live during the step in any order.
  int64_t footprintOf(const Step &step) const {
    int64_t bytes = step.scratchBytes;
    for (int tensor : step.inputs)
      bytes += graph.tensors[tensor].bytes;
    if (step.overwritable.empty())
      for (int tensor : step.outputs)
        bytes += graph.tensors[tensor].bytes;
    return bytes;
  }

  int producerOf(int tensor) const { return producers[tensor]; }

private:
  const Dataflow &graph;
  std::vector<llvm::SmallVector<int, 2>> readers;
  std::vector<int> producers;
};

class Search {
public:
  Search(const Dataflow &graph, Ordering listed)
      : count(static_cast<int>(graph.steps.size())), accounting(graph), best(std::move(listed)),
        predecessors(count), successors(count) {
    std::mt19937_64 random(count);
    for (auto [index, step] : llvm::enumerate(graph.steps)) {
      keys.push_back(random());
      best.lowerBoundBytes = std::max(best.lowerBoundBytes, accounting.footprintOf(step));
      llvm::SmallVector<int, 2> &before = predecessors[index];
      before.assign(step.after);
      for (int tensor : step.inputs)
        if (accounting.producerOf(tensor) >= 0)
          before.push_back(accounting.producerOf(tensor));
      llvm::sort(before);
      before.erase(llvm::unique(before), before.end());
      for (int other : before)
        successors[other].push_back(static_cast<int>(index));
    }
  }

  Ordering run(int64_t work) {
    State start{.done = llvm::BitVector(count)};
    start.move = {.peak = best.lowerBoundBytes, .live = accounting.initialBytes()};
    for (int step = 0; step < count; ++step)
      if (predecessors[step].empty())
        start.ready.push_back(step);
    std::vector<State> states{start};
    int64_t leastDropped = best.peakBytes;
    for (int size = 0; size < count && !states.empty(); ++size) {
      std::vector<Move> moves = movesFrom(states);
      auto workPerState = std::ssize(states.front().ready) + (count / 256) + kWorkPerState;
      size_t width = std::max<int64_t>(work / count / workPerState, 1);
      if (moves.size() > width) {
        llvm::sort(moves, [](const Move &a, const Move &b) {
          return std::tie(a.peak, a.live, a.step, a.from) <
                 std::tie(b.peak, b.live, b.step, b.from);
        });
        leastDropped = std::min(leastDropped, moves[width].peak);
        moves.resize(width);
      }
      std::vector<State> next;
      next.reserve(moves.size());
      for (const Move &move : moves)
        next.push_back(stateAfter(states[move.from], move));
      states = std::move(next);
    }
    if (!states.empty()) {
      best.peakBytes = states.front().move.peak;
      int entry = states.front().trailEnd;
      for (int &step : llvm::reverse(best.order))
        std::tie(step, entry) = trail[entry];
    }
    best.lowerBoundBytes = std::min(best.peakBytes, leastDropped);
    return best;
  }

private:
  static constexpr int64_t kWorkPerState = 20;

  struct Move {
    int from = 0, step = 0;
    int64_t peak = 0, live = 0;
    /// Identifies the set of steps that have then run.
    uint64_t key = 0;
  };
  struct State {
    llvm::BitVector done;
    llvm::SmallVector<int, 8> ready;
    /// The move that led here.
    Move move;
    int trailEnd = -1;
  };

  /// Returns the best move into each next set, if it may still beat the listed order.
  std::vector<Move> movesFrom(llvm::ArrayRef<State> states) const {
    std::vector<Move> moves, own;
    std::unordered_map<uint64_t, size_t> positions;
    for (auto [index, state] : llvm::enumerate(states)) {
      const Move &last = state.move;
      own.clear();
      for (int step : state.ready) {
        Effect effect = accounting.effectOf(step, state.done);
        Move move{static_cast<int>(index), step, std::max(last.peak, last.live + effect.during),
                  last.live + effect.after, last.key ^ keys[step]};
        // A step that raises neither the peak nor the live bytes cannot be better later.
        if (move.peak == last.peak && move.live <= last.live) {
          own.assign(1, move);
          break;
        }
        own.push_back(move);
      }
      for (const Move &move : own) {
        if (move.peak >= best.peakBytes)
          continue;
        auto [position, isNew] = positions.try_emplace(move.key, moves.size());
        if (isNew)
          moves.push_back(move);
        else if (move.peak < moves[position->second].peak)
          moves[position->second] = move;
      }
    }
    return moves;
  }

  State stateAfter(State state, const Move &move) {
    state.move = move;
    state.done.set(move.step);
    llvm::erase(state.ready, move.step);
    for (int next : successors[move.step])
      if (llvm::all_of(llvm::reverse(predecessors[next]), [&](int s) { return state.done[s]; }))
        state.ready.insert(llvm::lower_bound(state.ready, next), next);
    trail.emplace_back(move.step, state.trailEnd);
    state.trailEnd = static_cast<int>(trail.size()) - 1;
    return state;
  }

  int count;
  Accounting accounting;
  Ordering best;
  std::vector<llvm::SmallVector<int, 2>> predecessors, successors;
  std::vector<uint64_t> keys;
  /// Each entry is a step, and the index of the entry before it.
  std::vector<std::pair<int, int>> trail;
};

} // namespace

std::vector<int64_t> liveBytesOf(const Dataflow &graph) {
  Accounting accounting(graph);
  llvm::BitVector done(graph.steps.size());
  std::vector<int64_t> bytes;
  int64_t live = accounting.initialBytes();
  for (int step = 0; std::cmp_less(step, graph.steps.size()); ++step) {
    Effect effect = accounting.effectOf(step, done);
    bytes.push_back(live + effect.during);
    live += effect.after;
    done.set(step);
  }
  return bytes;
}

Ordering orderForLeastPeak(const Dataflow &graph, int64_t work) {
  if (graph.steps.empty())
    return {};
  auto listed = llvm::seq(static_cast<int>(graph.steps.size()));
  return Search(graph, {{listed.begin(), listed.end()}, std::ranges::max(liveBytesOf(graph))})
      .run(work);
}

} // namespace tac::solver::memory
