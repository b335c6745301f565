#include "test/solver/RandomProblem.h"

#include "solver/Blocks.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

static Node randomOp(const Shape &shape, int sequence, Dice &dice) {
  Node node{{}, sequence};
  for (int device = 0; device < shape.devices; ++device)
    for (int format = 0; format < shape.forms; ++format)
      if ((device == 0 && format == 0) || dice.roll(4) != 0)
        node.choices.push_back({device, dice.roll(device == 0 ? 160 : 80), format, 0,
                                !shape.pins || dice.roll(6) != 0});
  if (llvm::none_of(node.choices, [](const Choice &choice) { return choice.isAllowed; }))
    node.choices.back().isAllowed = true;
  return node;
}

static void addTensor(Problem &problem, int producer, llvm::ArrayRef<int> later, int end,
                      int sequence, Dice &dice) {
  Tensor tensor{producer, {}, sequence, static_cast<int>(problem.moveTables.size())};
  // Most tensors have the form of each op's format. Others, such as indices, have one form.
  bool isConvertible = dice.roll(4) != 0;
  for (int node = 0; isConvertible && node < problem.nodeCount(); ++node)
    for (int format = 1; format < problem.forms; ++format)
      tensor.forms.push_back({node, format, format});
  for (int count = 1 + dice.roll(3); count > 0; --count) {
    size_t pick = dice.roll(dice.roll(2) == 0 ? 2 : static_cast<int>(later.size()) + 1);
    int consumer = pick < later.size() ? later[pick] : end;
    if (!llvm::is_contained(tensor.consumers, consumer))
      tensor.consumers.push_back(consumer);
  }
  auto &table = problem.moveTables.emplace_back();
  for (int from = 0; from < problem.siteCount(); ++from)
    for (int to = 0; to < problem.siteCount(); ++to)
      table.push_back(from == to ? 0 : dice.roll(30));
  problem.tensors.push_back(tensor);
}

static void addSequence(Problem &problem, const Shape &shape, int ops, int caller, Dice &dice) {
  int sequence = problem.sequenceCount();
  std::vector<int> nodes;
  for (int i = 0; i < ops; ++i) {
    nodes.push_back(problem.nodeCount());
    problem.nodes.push_back(randomOp(shape, sequence, dice));
    if (i > 0 && dice.roll(8) == 0)
      problem.nodes.back().after.push_back(nodes[dice.roll(i)]);
  }
  int boundary = caller == kNone ? 0 : caller;
  for (int i = 0; i <= ops; ++i)
    addTensor(problem, i == 0 ? boundary : nodes[i - 1], llvm::ArrayRef(nodes).drop_front(i),
              boundary, sequence, dice);
  bool exceptOnHost = dice.roll(3) != 0;
  for (int node : nodes)
    if (caller != kNone)
      problem.ties.push_back({caller, node, exceptOnHost});
  problem.sequences.push_back({nodes, caller == kNone ? 1 : dice.roll(4), caller});
}

/// Some ops get a rewrite of their own, and two or three a joint one.
static void addRewrites(Problem &problem, const Shape &shape, Dice &dice) {
  auto offer = [&](int node, int device, bool isJoint) {
    problem.nodes[node].choices.push_back({.device = device,
                                           .cost = dice.roll(60),
                                           .variant = 1,
                                           .ops = 1 + dice.roll(3),
                                           .isJoint = isJoint,
                                           .isRewrite = true});
  };
  for (int i = 0; i < 2; ++i)
    offer(1 + dice.roll(shape.ops), dice.roll(shape.devices), false);
  int device = 1 + dice.roll(shape.devices - 1);
  int previous = kNone;
  for (int node = 1 + dice.roll(2); node <= shape.ops; node += 2 + dice.roll(2)) {
    offer(node, device, true);
    if (int first = std::exchange(previous, node); first != kNone)
      problem.joints.push_back({first, node});
  }
}

/// Rewrites drop and add tensors and weights. One op's cost depends on another's rewrite, and some
/// choices wait on an auxiliary node, which a rewrite lowers.
static void addSideEffectsOfRewrites(Problem &problem, const Shape &shape, Dice &dice) {
  std::vector<int> rewritable;
  for (int node = 1; node <= shape.ops; ++node)
    if (problem.nodes[node].choices.back().variant != 0)
      rewritable.push_back(node);
  auto anyRewrite = [&] {
    return Use{rewritable[dice.roll(static_cast<int>(rewritable.size()))], 1};
  };
  for (Weight &weight : problem.weights)
    if (dice.roll(2) == 0)
      weight.users.push_back(anyRewrite());
  for (Tensor &tensor : problem.tensors)
    if (Use use = anyRewrite(); llvm::is_contained(tensor.consumers, use.node))
      tensor.unreadBy.push_back(use);

  int neighbour = anyRewrite().node;
  auto &choices = problem.nodes[(neighbour % shape.ops) + 1].choices;
  Choice other = choices.front();
  other.cost = dice.roll(160);
  problem.setConditions(choices.front(), {{.node = neighbour, .variant = 0}});
  problem.setConditions(other, {{.node = neighbour, .variant = 1}});
  choices.insert(choices.begin() + 1, other);

  int gate = anyRewrite().node;
  Node auxiliary{.choices = {{}, {.level = 1}}, .auxiliaryOf = gate};
  problem.setConditions(auxiliary.choices.front(), {{.node = gate, .variant = 1}});
  for (int node = gate + 1; node <= shape.ops; ++node)
    for (Choice &choice : problem.nodes[node].choices)
      if (choice.device == 1 && dice.roll(2) == 0)
        problem.setConditions(choice, {{.node = problem.nodeCount(), .maxLevel = 0}});
  problem.nodes.push_back(auxiliary);
}

Problem randomProblem(const Shape &shape, unsigned seed) {
  Dice dice(seed);
  Problem problem;
  problem.forms = shape.forms;
  for (int index = 0; index < shape.devices; ++index) {
    Device &device = problem.devices.emplace_back();
    device.launch = dice.roll(index == 0 ? 4 : 25);
    if (index > 0 && shape.caps)
      device.maxPartitions = dice.roll(5) == 0 ? 0 : 1 + dice.roll(2);
    if (index > 0 && shape.minimums)
      device.minPartitionOps = 1 + dice.roll(4);
    if (index > 0 && shape.budgets)
      device.weightBytes = dice.roll(30 * shape.ops);
  }
  problem.nodes.push_back({{{0}}});
  int bodyOps = shape.body ? 3 : 0;
  addSequence(problem, shape, shape.ops - bodyOps, kNone, dice);
  if (shape.body)
    addSequence(problem, shape, bodyOps, 1 + dice.roll(shape.ops - bodyOps), dice);

  auto anyOp = [&] { return 1 + dice.roll(shape.ops); };
  for (int i = 0; shape.budgets && i < shape.ops; ++i) {
    Weight &weight = problem.weights.emplace_back(Weight{1 + dice.roll(100), {{anyOp()}}});
    if (int other = anyOp(); dice.roll(3) == 0 && other != weight.users.front().node)
      weight.users.push_back({other});
  }
  for (int i = 0; shape.ties && i < 2; ++i)
    problem.ties.push_back({anyOp(), anyOp()});
  if (shape.rewrites)
    addRewrites(problem, shape, dice);
  if (shape.conditions)
    addSideEffectsOfRewrites(problem, shape, dice);
  if (shape.blocks)
    bindTogether(problem, {{anyOp(), anyOp()}, {anyOp(), anyOp()}}, /*mayMove=*/true);
  return problem;
}

std::optional<Cost> bruteForce(const Problem &problem, const Order &order) {
  std::optional<Cost> least;
  Assignment choices(problem.nodes.size());
  for (size_t digit = 0; digit < choices.size();) {
    if (Score score = check(problem, choices, order); score.meetsConstraints())
      least = std::min(score.total, least.value_or(kMaxCost));
    for (digit = 0; digit < choices.size(); ++digit) {
      if (std::cmp_less(++choices[digit], problem.nodes[digit].choices.size()))
        break;
      choices[digit] = 0;
    }
  }
  return least;
}

} // namespace tac::solver
