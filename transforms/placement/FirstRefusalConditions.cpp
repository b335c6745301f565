// Encodes `stops_at_first_refusal` as conditions for the solver. Each tensor has a level: the
// device has not started, is running, or has stopped. An op's level follows from the highest level
// of its operands, and from whether the device accepts the op. Where rewrites or formats can change
// that, an auxiliary node holds the level. An op may run on the device only if none of its operands
// is at the stopped level.
#include "transforms/placement/BodyRules.h"
#include "transforms/placement/Neighbours.h"

using namespace mlir;

namespace tac {

namespace {

enum Level : uint8_t { NotStarted, Running, Stopped };

/// Maps the level before some ops to the level after them. Levels never decrease.
struct Transition {
  Level fromNotStarted, fromRunning;

  int operator()(int level) const {
    return std::array{fromNotStarted, fromRunning, Stopped}[level];
  }
  bool operator==(const Transition &) const = default;

  int64_t encode() const { return (3 * fromNotStarted) + fromRunning; }
  static Transition decode(int64_t code) { return {Level(code / 3), Level(code % 3)}; }
};
constexpr Transition kAccepted = {Running, Running}, kRefused = {NotStarted, Stopped};
constexpr Transition kWorst = {Stopped, Stopped};

/// Bounds on a level. The level is the maximum of `least` and of the auxiliary nodes in `sources`.
struct LevelBounds {
  int least = NotStarted, most = NotStarted;
  SmallVector<int, 2> sources;

  /// Adds the conditions that keep the level at most `level`, which must be at least `least`.
  void addConditionsFor(int level, solver::Conditions &conditions) const {
    if (level < most)
      for (int source : sources)
        conditions.push_back({.node = source, .maxLevel = level});
  }
};

class FirstRefusalEncoder {
public:
  FirstRefusalEncoder(ModelProblem &model, Implementations &implementations,
                      const PlacementSettings &settings, int device)
      : model(model), problem(model.problem), implementations(implementations), settings(settings),
        device(device) {}

  void add(func::FuncOp function) {
    if (isInsideKernel(function, device, model.subgraphs, settings.system))
      return;
    for (tfl::Operator op : function.getOps<tfl::Operator>()) {
      auto node = model.nodes.find(op);
      if (model.absorbed.contains(op))
        levels[op->getResult(0)] = levels.lookup(op->getOperand(0));
      if (node == model.nodes.end())
        continue;
      LevelBounds before = levelBefore(op);
      restrictChoices(node->second, before);
      LevelBounds after = before.least == Stopped ? before : levelAfter(node->second, before);
      if (after.least == after.most)
        after.sources.clear();
      for (Value result : op->getResults())
        levels[result] = after;
    }
  }

private:
  struct Transitions {
    SmallVector<std::pair<solver::Conditions, Transition>, 1> cases;
    bool isComplete = true;
  };

  LevelBounds levelBefore(tfl::Operator op) const {
    LevelBounds bounds;
    for (Value operand : op->getOperands())
      if (auto found = levels.find(operand); found != levels.end()) {
        bounds.least = std::max(bounds.least, found->second.least);
        bounds.most = std::max(bounds.most, found->second.most);
        llvm::append_range(bounds.sources, found->second.sources);
      }
    llvm::sort(bounds.sources);
    bounds.sources.erase(llvm::unique(bounds.sources), bounds.sources.end());
    return bounds;
  }

  void restrictChoices(int node, const LevelBounds &before) {
    auto &choices = problem.nodes[node].choices;
    if (before.least == Stopped)
      llvm::erase_if(choices, [&](const solver::Choice &c) { return c.device == device; });
    for (solver::Choice &choice : choices)
      if (choice.device == device && before.most == Stopped) {
        solver::Conditions conditions(problem.conditionsOf(choice));
        before.addConditionsFor(Running, conditions);
        problem.setConditions(choice, std::move(conditions));
      }
  }

  /// Returns the combined transition of a variant's ops, which must be in program order. All their
  /// external operands are taken to be at the incoming level.
  Transition transitionOf(ArrayRef<tfl::Operator> ops, Block *subgraph,
                          tfl::NeighbourQueries &queries) const {
    llvm::SmallDenseMap<Value, Transition> inside;
    Transition highest = {NotStarted, Running};
    auto raise = [](Transition &own, Transition other) {
      own = {std::max(own.fromNotStarted, other.fromNotStarted),
             std::max(own.fromRunning, other.fromRunning)};
    };
    for (tfl::Operator op : ops) {
      Transition before = {NotStarted, Running};
      for (Value operand : op->getOperands())
        raise(before, inside.lookup_or(operand, before));
      Transition own =
          implementations.legalizer().whyNot(op, device, &queries, subgraph) ? kRefused : kAccepted;
      Transition after = {Level(own(before.fromNotStarted)), Level(own(before.fromRunning))};
      for (Value result : op->getResults())
        inside[result] = after;
      raise(highest, after);
    }
    return highest;
  }

  Transitions transitionsOf(int node) {
    Block *subgraph = model.ops[node]->getBlock();
    auto variantCount = static_cast<int>(model.variants[node].size());
    Transitions result;
    for (int variant = 0; variant < variantCount; ++variant) {
      Cases cases = casesOf(model, implementations, {node, variant}, device,
                            [&](ArrayRef<tfl::Operator> ops, tfl::NeighbourQueries &queries) {
                              return transitionOf(ops, subgraph, queries).encode();
                            });
      result.isComplete &= cases.isComplete;
      for (auto &[conditions, code] : cases.list) {
        if (variantCount > 1)
          conditions.push_back({.node = node, .variant = variant});
        result.cases.emplace_back(conditions, code ? Transition::decode(*code) : kWorst);
      }
      // Only the op as written runs its bodies. Its other variants replace them.
      if (variant == 0)
        addBodies(node, result);
    }
    return result;
  }

  /// Accounts for bodies, which the device must accept along with the op. If ops in them have
  /// variants, only two cases are listed: no variant is chosen, or the op is on the device.
  void addBodies(int node, Transitions &own) const {
    auto bodies =
        bodiesRunOn(device, cast<tfl::Operator>(model.ops[node]), model.subgraphs, settings);
    if (bodies.empty() ||
        llvm::all_of(own.cases, [](const auto &entry) { return entry.second == kRefused; }))
      return;
    solver::Conditions unchanged;
    for (func::FuncOp body : bodies)
      for (tfl::Operator op : body.getOps<tfl::Operator>())
        if (auto inner = model.nodes.find(op);
            inner != model.nodes.end() && !implementations.variantsOf(inner->second).empty())
          unchanged.push_back({.node = inner->second, .variant = 0});
    bool isAccepted = acceptsAll(device, bodies, implementations.legalizer());
    for (auto &[conditions, transition] : own.cases) {
      llvm::append_range(conditions, unchanged);
      transition = isAccepted ? transition : kRefused;
    }
    if (!unchanged.empty()) {
      own.cases.push_back({{{.node = node, .device = device}}, kAccepted});
      own.isComplete = false;
    }
  }

  LevelBounds levelAfter(int node, const LevelBounds &before) {
    Transitions transitions = transitionsOf(node);
    LevelBounds after = {Stopped, NotStarted};
    for (const auto &[conditions, transition] : transitions.cases) {
      after.least = std::min(after.least, transition(before.least));
      after.most = std::max(after.most, transition(before.most));
    }
    if (!transitions.isComplete)
      after = {before.least, Stopped};
    if (after.least == after.most)
      return after;

    // Each later op needs one condition per source, so merge many sources into one auxiliary node.
    constexpr size_t kMaxSources = 4;
    if (transitions.isComplete && before.sources.size() <= kMaxSources &&
        llvm::all_of(transitions.cases, [](const auto &c) { return c.second == kAccepted; }))
      after.sources = before.sources;
    else
      after.sources = {addAuxiliary(node, transitions, before, after.most)};
    return after;
  }

  int addAuxiliary(int op, const Transitions &transitions, const LevelBounds &before, int most) {
    solver::Node node{.auxiliaryOf = op, .hasAllChoices = transitions.isComplete};
    for (int level = NotStarted; level < most; ++level)
      for (auto [conditions, transition] : transitions.cases) {
        // Find the highest incoming level that this transition maps to `level`.
        int allowed = before.most;
        while (allowed >= before.least && transition(allowed) != level)
          --allowed;
        if (allowed < before.least)
          continue;
        before.addConditionsFor(allowed, conditions);
        node.choices.push_back({.device = problem.host, .level = level});
        problem.setConditions(node.choices.back(), std::move(conditions));
      }
    node.choices.push_back({.device = problem.host, .level = most});
    problem.nodes.push_back(std::move(node));
    model.ops.push_back(nullptr);
    return problem.nodeCount() - 1;
  }

  ModelProblem &model;
  solver::Problem &problem;
  Implementations &implementations;
  const PlacementSettings &settings;
  int device;
  llvm::DenseMap<Value, LevelBounds> levels;
};

} // namespace

void addFirstRefusalConditions(ModelProblem &model, Implementations &implementations,
                               const PlacementSettings &settings) {
  for (int device = 0; device < settings.system.deviceCount(); ++device)
    if (settings.system.devices[device].target.stopsAtFirstRefusal)
      for (func::FuncOp function : model.subgraphs.inFileOrder())
        FirstRefusalEncoder(model, implementations, settings, device).add(function);
}

} // namespace tac
