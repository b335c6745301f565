#include "transforms/memory/Lifetimes.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac::memory {

using solver::memory::Buffer;

namespace {

class Tracer {
public:
  Tracer(Lifetimes &lifetimes, const tfl::Subgraphs &subgraphs, const Rules &rules, bool shares)
      : lifetimes(lifetimes), subgraphs(subgraphs), rules(rules), shares(shares) {}

  void run() {
    trace(subgraphs.inFileOrder().front());
    lifetimes.reached = lifetimes.buffers.size();
    for (func::FuncOp function : subgraphs.inFileOrder())
      if (!buffersOf.contains(function))
        trace(function);
    lifetimes.end = now;
  }

private:
  void trace(func::FuncOp function) {
    ++now;
    if (buffersOf.contains(function))
      return traceAgain(function);
    buffersOf[function] = {};
    for (Value argument : function.getArguments())
      define(argument, nullptr);
    for (Value empty : function.getOps<tfl::EmptyOp>()) {
      // No op computes it, so the runtime takes it to be live from before the first.
      define(empty, nullptr);
      if (auto own = bufferOf.find(empty); own != bufferOf.end())
        lifetimes.buffers[own->second].first = lifetimes.buffers[own->second].last = 0;
    }
    for (tfl::Operator op : function.getOps<tfl::Operator>()) {
      int start = ++now;
      for (Value result : op->getResults())
        define(result, op);
      for (func::FuncOp body : subgraphs.bodiesOf(op))
        trace(body);
      llvm::for_each(op->getOperands(), [&](Value tensor) { use(tensor); });
      llvm::for_each(op->getResults(), [&](Value tensor) { use(tensor); });
      for (int64_t bytes : rules.scratchOf(op))
        add(function, {bytes, start, now});
      lifetimes.times[op] = {start, now};
    }
    for (Value output : function.front().getTerminator()->getOperands())
      use(output);
  }

  /// A later call takes one time, at which all of the body's buffers are live.
  void traceAgain(func::FuncOp function) {
    SmallVector<func::FuncOp> pending{function};
    llvm::DenseSet<func::FuncOp> seen{function};
    while (!pending.empty()) {
      func::FuncOp next = pending.pop_back_val();
      for (size_t buffer : buffersOf[next])
        lifetimes.buffers[buffer].last = now;
      for (tfl::Operator op : next.getOps<tfl::Operator>())
        for (func::FuncOp body : subgraphs.bodiesOf(op))
          if (seen.insert(body).second)
            pending.push_back(body);
    }
  }

  size_t add(func::FuncOp function, Buffer buffer) {
    lifetimes.buffers.push_back(buffer);
    lifetimes.tensors.emplace_back();
    return buffersOf[function].emplace_back(lifetimes.buffers.size() - 1);
  }

  void define(Value tensor, tfl::Operator producer) {
    if (!rules.isTransient(tensor))
      return;
    std::optional<size_t> buffer;
    if (shares && producer)
      for (Value operand : producer->getOperands())
        if (!buffer && rules.mayOverwrite(producer, operand) && isLastUse(operand, producer))
          buffer = bufferOf.at(operand);
    if (!buffer) {
      IntegerAttr offset = rules.arena ? tfl::factsOf(tensor).arenaOffset : nullptr;
      buffer = add(tensor.getParentRegion()->getParentOfType<func::FuncOp>(),
                   {rules.bytesOf(tensor), now, now,
                    offset ? std::max(offset.getValue().getSExtValue(), solver::memory::kNoOffset)
                           : solver::memory::kNoOffset});
    }
    bufferOf[tensor] = *buffer;
    lifetimes.tensors[*buffer].push_back(tensor);
  }

  static bool isLastUse(Value tensor, Operation *op) {
    Block *block = op->getBlock();
    return llvm::none_of(tensor.getUsers(), [&](Operation *user) {
      return op->isBeforeInBlock(block->findAncestorOpInBlock(*user));
    });
  }

  void use(Value tensor) {
    if (auto found = bufferOf.find(tensor); found != bufferOf.end())
      lifetimes.buffers[found->second].last = now;
  }

  Lifetimes &lifetimes;
  const tfl::Subgraphs &subgraphs;
  const Rules &rules;
  bool shares;
  /// Time 0 is before the run starts.
  int now = 0;
  llvm::DenseMap<Value, size_t> bufferOf;
  /// The buffers of each function that has been traced.
  llvm::DenseMap<func::FuncOp, SmallVector<size_t, 0>> buffersOf;
};

/// Adds the tail, and works out a size for the whole arena.
void addBookkeeping(Footprint &footprint, const tfl::Subgraphs &subgraphs, const Rules &rules) {
  const Arena &arena = *rules.arena;
  FunctionType interface = func::FuncOp(subgraphs.inFileOrder().front()).getFunctionType();
  int64_t tail = arena.fixedBytes + (arena.bytesPerInputOrOutput *
                                     (interface.getNumInputs() + interface.getNumResults()));
  int64_t tensors = 0, results = 0, mostScratch = 0, reserve = 0, mostSetUp = 0;
  auto count = [&](Value tensor) {
    tensors += isa<TensorType>(tensor.getType());
    tail += tfl::isVariable(tensor) ? rules.bytesOf(tensor) : 0;
  };
  for (func::FuncOp function : subgraphs.inFileOrder()) {
    // A subgraph's own records are about as large as an op's.
    tail += arena.bytesPerOp;
    llvm::for_each(function.getArguments(), count);
    for (Operation &any : function.getOps()) {
      llvm::for_each(any.getResults(), count);
      auto op = dyn_cast<tfl::Operator>(any);
      if (!op)
        continue;
      if (auto intermediates = op->getAttrOfType<ArrayAttr>(tfl::kIntermediates))
        tensors += std::ssize(intermediates);
      // A scratch buffer is recorded like a tensor.
      tensors += std::ssize(arena.scratchOf(op));
      results += op->getNumResults();
      tail += arena.bookkeepingOf(op);
      auto [scratch, persistent] = arena.reserveOf(op);
      mostScratch = std::max(mostScratch, scratch);
      reserve += persistent;
      mostSetUp = std::max(mostSetUp, arena.setUpOf(op));
    }
  }
  footprint.bookkeepingBytes = tail + (arena.bytesPerTensor * (tensors - results));
  int64_t head = std::max(footprint.peakBytes + mostScratch,
                          arena.setUpBytes + mostSetUp + (arena.setUpBytesPerTensor * tensors));
  footprint.arenaBytes = arena.aligned(head + footprint.bookkeepingBytes + reserve);
}

} // namespace

Lifetimes::Lifetimes(const tfl::Subgraphs &subgraphs, const Rules &rules, bool shares) {
  Tracer(*this, subgraphs, rules, shares).run();
}

Footprint footprintOf(const tfl::Subgraphs &subgraphs, const Rules &rules) {
  Lifetimes lifetimes(subgraphs, rules, /*shares=*/false);
  if (!rules.arena)
    return {std::ranges::max(liveBytesOf(lifetimes.buffers))};
  // TFLite Micro's own planner keeps apart all the tensors that subgraph 0 does not reach.
  for (Buffer &buffer : llvm::drop_begin(lifetimes.buffers, lifetimes.reached))
    buffer.first = buffer.last = 0;
  packGreedily(lifetimes.buffers);
  Footprint footprint{extentOf(lifetimes.buffers)};
  addBookkeeping(footprint, subgraphs, rules);
  return footprint;
}

} // namespace tac::memory
