// Splits a choice into one for each case of its neighbours' rewrites. The cases are the leaves of a
// decision tree, which branches only on the neighbours that an evaluation has looked at.
#include "transforms/placement/Neighbours.h"

#include "dialect/Constants.h"
#include "transforms/placement/BodyRules.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

namespace {

/// Limits for one choice. Each case is a solver label, and tables are quadratic in the labels.
constexpr int kMaxEvaluations = 512;
constexpr size_t kMaxCases = 64;

class CaseFinder {
public:
  CaseFinder(const ModelProblem &model, Implementations &implementations, solver::Use use,
             NeighbourFunction function)
      : model(model), implementations(implementations), use(use), function(function) {}

  Cases run(int device) {
    Decisions own;
    decide(own, use);
    Cases cases;
    if (branch(own, {}, cases.list) && cases.list.size() <= kMaxCases)
      return cases;
    cases = {{followOneBranch(own, solver::kNone)}, /*isComplete=*/false};
    Case rewritten = followOneBranch(own, device);
    if (llvm::any_of(rewritten.conditions, [](const auto &c) { return c.variant != 0; }))
      cases.list.push_back(std::move(rewritten));
    return cases;
  }

private:
  /// The variant of each node that is decided.
  using Decisions = llvm::SmallMapVector<int, int, 4>;

  /// Records the decision for its whole group. Returns false, and changes nothing, if a member is
  /// already decided.
  bool decide(Decisions &decisions, solver::Use decision) const {
    SmallVector<solver::Use, 1> group = implementations.groupOf(decision);
    if (llvm::any_of(group, [&](solver::Use member) { return decisions.contains(member.node); }))
      return false;
    for (solver::Use member : group)
      decisions[member.node] = member.variant;
    return true;
  }

  /// Evaluates the function with undecided nodes as written. Any of those that it inspects, and
  /// that have rewrites, are added to `undecided`.
  std::optional<int64_t> evaluate(const Decisions &decisions, llvm::SetVector<int> &undecided) {
    llvm::SmallSetVector<const DetachedRewrite *, 4> rewrites;
    for (auto [node, variant] : decisions)
      if (implementations.rewriteOf({node, variant}).rewrite)
        rewrites.insert(implementations.build({node, variant}));
    if (rewrites.contains(nullptr))
      return std::nullopt;
    Preview preview;
    for (const DetachedRewrite *rewrite : rewrites)
      preview.add(*rewrite);

    tfl::NeighbourQueries queries;
    std::optional<int64_t> value = function(implementations.opsOf(use), queries);
    SmallVector<int> nodes;
    auto note = [&](Operation *op) {
      auto node = model.nodes.find(op);
      if (node != model.nodes.end() && !implementations.rewritesOf(node->second).empty() &&
          !decisions.contains(node->second))
        nodes.push_back(node->second);
    };
    for (Value tensor : queries.producerOf)
      note(tensor.getDefiningOp());
    llvm::SmallSetVector<Value, 4> read(llvm::from_range, queries.readersOf);
    for (size_t next = 0; next < read.size(); ++next)
      for (Value tensor = read[next]; Operation *user : tensor.getUsers()) {
        note(user);
        if (tfl::expandsConstant(user))
          read.insert(user->getResult(0));
      }
    llvm::sort(nodes);
    undecided.insert_range(nodes);
    return value;
  }

  /// Adds the cases that extend these decisions. Returns false if there are too many.
  bool branch(const Decisions &decisions, const solver::Conditions &conditions,
              SmallVectorImpl<Case> &cases) {
    llvm::SetVector<int> undecided;
    std::optional<int64_t> value = evaluate(decisions, undecided);
    if (--evaluationsLeft < 0 || std::cmp_greater(undecided.size(), llvm::Log2_32(kMaxEvaluations)))
      return false;
    size_t first = cases.size();
    if (!undecided.empty()) {
      SmallVector<int> rewrites = {0};
      llvm::append_range(rewrites, implementations.rewritesOf(undecided.front()));
      for (int rewrite : rewrites) {
        Decisions more = decisions;
        solver::Conditions narrower = conditions;
        narrower.push_back({.node = undecided.front(), .variant = rewrite});
        if (decide(more, {undecided.front(), rewrite}) && !branch(more, narrower, cases))
          return false;
      }
    }
    auto agrees = [&](const Case &other) { return other.value == value; };
    if (llvm::all_of(llvm::drop_begin(cases, first), agrees)) {
      cases.truncate(first);
      cases.push_back({conditions, value});
    }
    return true;
  }

  /// The case in which each neighbour takes its first rewrite for the device, if it has one.
  Case followOneBranch(Decisions decisions, int device) {
    for (Case result;;) {
      llvm::SetVector<int> undecided;
      result.value = evaluate(decisions, undecided);
      if (undecided.empty())
        return result;
      for (int node : undecided) {
        for (int rewrite : implementations.rewritesOf(node))
          if (implementations.deviceOf({node, rewrite}) == device)
            decide(decisions, {node, rewrite});
        result.conditions.push_back({.node = node, .variant = decisions[node]});
      }
    }
  }

  const ModelProblem &model;
  Implementations &implementations;
  solver::Use use;
  NeighbourFunction function;
  int evaluationsLeft = kMaxEvaluations;
};

class ChoiceSplitter {
public:
  ChoiceSplitter(ModelProblem &model, Implementations &implementations, const System &system)
      : model(model), implementations(implementations), system(system) {}

  void split(int node) {
    auto op = cast<tfl::Operator>(model.ops[node]);
    SmallVector<solver::Choice, 4> choices = std::exchange(model.problem.nodes[node].choices, {});
    auto *rewritten = llvm::find_if(choices, [](const auto &c) { return c.variant != 0; });
    for (const solver::Choice &choice : ArrayRef(choices.begin(), rewritten))
      addCases(node, choice, isSensitive(op.getBuiltinName(), choice.device));
    // A device that refuses the op next to its original neighbours may accept it once they are
    // rewritten.
    for (int device = 0; device < system.deviceCount(); ++device)
      if (implementations.legalizer().looksAtNeighbours(op.getBuiltinName(), device) &&
          llvm::none_of(ArrayRef(choices.begin(), rewritten),
                        [&](const auto &c) { return c.device == device; }) &&
          isRefusedForNeighbours(op, device))
        addCases(node, {.device = device}, true);
    for (const solver::Choice &choice : ArrayRef<solver::Choice>(rewritten, choices.end()))
      addCases(
          node, choice,
          llvm::any_of(implementations.rewriteOf({node, choice.variant}).ops, [&](Attribute kind) {
            // The kind of a custom op is its code.
            return isSensitive(cast<StringAttr>(kind), choice.device) ||
                   isSensitive("custom", choice.device);
          }));
  }

private:
  bool isSensitive(StringRef builtin, int device) const {
    return implementations.legalizer().looksAtNeighbours(builtin, device) ||
           system.devices[device].costs.looksAtNeighbours(builtin);
  }

  bool isRefusedForNeighbours(tfl::Operator op, int device) const {
    tfl::NeighbourQueries queries;
    return implementations.legalizer().whyNot(op, device, &queries) && !queries.empty();
  }

  void addCases(int index, solver::Choice choice, bool looksAtNeighbours) {
    solver::Node &node = model.problem.nodes[index];
    if (!looksAtNeighbours)
      return node.choices.push_back(choice);
    Block *subgraph = model.ops[index]->getBlock();
    bool isExempt = isInsideKernel(cast<func::FuncOp>(subgraph->getParentOp()), choice.device,
                                   model.subgraphs, system);
    auto costOf = [&](ArrayRef<tfl::Operator> ops,
                      tfl::NeighbourQueries &queries) -> std::optional<solver::Cost> {
      solver::Cost sum = 0;
      for (tfl::Operator op : ops) {
        if (!isExempt && implementations.legalizer().whyNot(op, choice.device, &queries, subgraph))
          return std::nullopt;
        std::optional<double> microseconds = llvm::expectedToOptional(
            system.devices[choice.device].costs.microseconds(op, &queries));
        if (!microseconds)
          return std::nullopt;
        sum = solver::add(sum, toTicks(*microseconds));
      }
      return sum;
    };
    Cases cases = casesOf(model, implementations, {index, choice.variant}, choice.device, costOf);
    node.hasAllChoices &= cases.isComplete;
    if (cases.list.size() > 1 || !cases.isComplete)
      model.sensitive.emplace_back(index, choice.device);
    for (Case &found : cases.list)
      if (found.value) {
        choice.cost = *found.value;
        model.problem.setConditions(choice, std::move(found.conditions));
        node.choices.push_back(choice);
      }
  }

  ModelProblem &model;
  Implementations &implementations;
  const System &system;
};

} // namespace

Cases casesOf(const ModelProblem &model, Implementations &implementations, solver::Use use,
              int device, NeighbourFunction function) {
  return CaseFinder(model, implementations, use, function).run(device);
}

void splitChoicesByNeighbours(ModelProblem &model, Implementations &implementations,
                              const System &system) {
  if (llvm::all_of(model.variants, [](const auto &own) { return own.size() == 1; }))
    return;
  ChoiceSplitter splitter(model, implementations, system);
  for (const solver::Sequence &sequence : model.problem.sequences)
    for (int node : sequence.nodes)
      splitter.split(node);
}

} // namespace tac
