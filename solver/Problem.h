// The placement problem as plain data. docs/reference/placement.md states its objective.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace tac::solver {

/// A non-negative time in integer ticks, so that sums are exact and plans are reproducible.
using Cost = int64_t;
/// Sums and products of costs saturate at this value.
inline constexpr Cost kMaxCost = Cost{1} << 60;

inline Cost add(Cost a, Cost b) { return std::min(a + b, kMaxCost); }
inline Cost multiply(Cost a, int64_t times) {
  Cost product = 0;
  return __builtin_mul_overflow(a, times, &product) ? kMaxCost : std::min(product, kMaxCost);
}

inline constexpr int kNone = -1;

/// One implementation of an op: a device, number formats and a rewrite, with its cost.
struct Choice {
  int device = 0;
  /// The cost of one run.
  Cost cost = 0;
  /// Identifies the number format. 0 is the op's original format.
  int format = 0;
  /// Identifies the pair of format and rewrite among those of this op. 0 is the op as written.
  int variant = 0;
  /// False if the user has ruled it out. Baselines ignore this.
  bool isAllowed = true;
  /// How many ops it puts in its partition.
  int ops = 1;
  /// Whether the ops linked to this one by a `Joint` must make a joint choice too.
  bool isJoint = false;
  bool isRewrite = false;
  /// Its entry in `Problem::conditions`. An op whose legality or cost depends on the rewrites of
  /// other ops has one choice for each case.
  int conditions = kNone;
  /// The value that it gives an auxiliary node. A lower level meets more conditions.
  int level = 0;
};

/// A requirement that a choice places on another node's choice. A `kNone` field matches anything.
struct Condition {
  int node;
  int variant = kNone, device = kNone, maxLevel = kNone;

  bool holds(const Choice &choice) const {
    return (variant == kNone || choice.variant == variant) &&
           (device == kNone || choice.device == device) &&
           (maxLevel == kNone || choice.level <= maxLevel);
  }
};
using Conditions = llvm::SmallVector<Condition, 2>;

/// An op, the source of a model input, the sink of a model output, or an auxiliary node.
struct Node {
  /// The choices for the op as written come first.
  llvm::SmallVector<Choice, 4> choices;
  /// `kNone` for a node that is not an op.
  int sequence = kNone;
  /// Ops of its sequence that must run before it, besides those whose tensors it reads.
  llvm::SmallVector<int, 1> after;
  /// The op that must run just before it, if there is one. `bindTogether` sets it.
  int directlyAfter = kNone;
  /// For an auxiliary node, the op that it belongs to. Such a node holds a state that depends on
  /// the choices up to that op. Its choices cost nothing and are sorted by level. Their conditions
  /// refer to earlier nodes, and the last choice is unconditional.
  int auxiliaryOf = kNone;
  /// False if there were too many cases to list. The search then cannot prove a lower bound.
  bool hasAllChoices = true;
  /// Whether it has effects that outlive a frame, apart from those of its bodies.
  bool hasState = false;
};

/// One variant of an op.
struct Use {
  int node;
  int variant = 0;

  bool operator==(const Use &) const = default;
};

/// The tensor form (see `Tensor`) that a node writes or reads when it runs in the given format.
struct FormUse {
  int node, format, form;

  auto operator<=>(const FormUse &) const = default;
};

/// A non-constant tensor. It is transferred once to each site that reads it. A *site* is a pair of
/// a device and a *form*, and a form is an index for one of the tensor's element types. The cost of
/// a move between forms includes the conversion.
struct Tensor {
  int producer = 0;
  llvm::SmallVector<int, 2> consumers;
  /// The sequence whose run count multiplies the cost of its moves.
  int sequence = 0;
  /// Its entry in `Problem::moveTables`.
  int moves = 0;
  /// Sorted. A node has form 0 in any format that is not listed.
  llvm::SmallVector<FormUse, 0> forms;
  /// The variants of consumers that do not read it.
  llvm::SmallVector<Use, 0> unreadBy;
};

/// The ops of one subgraph.
struct Sequence {
  /// In the source's order.
  std::vector<int> nodes;
  /// How many times the subgraph runs per inference.
  int64_t runs = 1;
  /// The op that runs this subgraph as its body. Leading ops on that op's device continue its
  /// partition, and so pay no launch.
  int caller = kNone;
  bool mayReorder = true;
};

/// An op that runs a sequence as its body, `trips` times for each run of its own.
struct Call {
  int node, sequence;
  int64_t trips;
};

/// Constrains `follower` to run on the same device as `leader`.
struct Tie {
  int leader, follower;
  /// If set, the tie does not apply while the leader is on the host.
  bool exceptOnHost = false;
};

/// Either both ops make a joint choice, on one device and in one format, or neither does.
struct Joint {
  int first, second;

  static bool holds(const Choice &a, const Choice &b) {
    return a.isJoint == b.isJoint && (!a.isJoint || (a.device == b.device && a.format == b.format));
  }
};

/// A constant. Its size counts once on each device that runs any of its users.
struct Weight {
  int64_t bytes = 0;
  llvm::SmallVector<Use, 1> users;
};

struct Device {
  Cost launch = 0;
  /// The limit applies to each sequence separately.
  std::optional<int> maxPartitions;
  int minPartitionOps = 1;
  /// The limit on the total size of the weights, across all sequences.
  std::optional<int64_t> weightBytes;
};

struct Problem {
  std::vector<Device> devices;
  int host = 0;
  /// The largest number of forms that any tensor has.
  int forms = 1;
  std::vector<Node> nodes;
  std::vector<Tensor> tensors;
  /// The cost of a move, by `source * siteCount() + destination`; 0 where the two are equal.
  std::vector<std::vector<Cost>> moveTables;
  std::vector<Sequence> sequences;
  std::vector<Call> calls;
  std::vector<Tie> ties;
  std::vector<Joint> joints;
  std::vector<Weight> weights;
  std::vector<Conditions> conditions;

  int deviceCount() const { return static_cast<int>(devices.size()); }
  int nodeCount() const { return static_cast<int>(nodes.size()); }
  int sequenceCount() const { return static_cast<int>(sequences.size()); }
  int siteCount() const { return deviceCount() * forms; }

  int site(const Tensor &tensor, int node, const Choice &choice) const {
    const FormUse *use = llvm::lower_bound(tensor.forms, FormUse{node, choice.format, 0});
    bool isListed = use != tensor.forms.end() && use->node == node && use->format == choice.format;
    return (choice.device * forms) + (isListed ? use->form : 0);
  }
  /// Returns the site at which the producer writes the tensor.
  int origin(const Tensor &tensor, const Choice &choice) const {
    return site(tensor, tensor.producer, choice);
  }
  /// Returns the site at which a consumer reads the tensor, or `kNone` if this variant does not.
  int destination(const Tensor &tensor, int consumer, const Choice &choice) const {
    return llvm::is_contained(tensor.unreadBy, Use{consumer, choice.variant})
               ? kNone
               : site(tensor, consumer, choice);
  }
  llvm::ArrayRef<Condition> conditionsOf(const Choice &choice) const {
    return choice.conditions == kNone ? llvm::ArrayRef<Condition>() : conditions[choice.conditions];
  }
  /// Gives the choice these conditions, in place of any that it had.
  void setConditions(Choice &choice, Conditions list) {
    choice.conditions = list.empty() ? kNone : static_cast<int>(conditions.size());
    if (!list.empty())
      conditions.push_back(std::move(list));
  }
  Cost move(const Tensor &tensor, int source, int destination) const {
    return moveTables[tensor.moves][(source * siteCount()) + destination];
  }
  int64_t runs(int sequence) const { return sequence == kNone ? 0 : sequences[sequence].runs; }
};

/// For each node, the index of its choice.
using Assignment = std::vector<int>;
/// For each sequence, its nodes in the order that they run.
using Order = std::vector<std::vector<int>>;

struct Plan {
  Assignment choices;
  Order order;
  /// Sorted: the ops that start a partition although the op before is on their device. Only a
  /// concurrent plan has any, so that a device can release a result early or wait for one late.
  std::vector<int> breaks;
};

inline Order sourceOrder(const Problem &problem) {
  Order order;
  for (const Sequence &sequence : problem.sequences)
    order.push_back(sequence.nodes);
  return order;
}

inline int deviceOf(const Problem &problem, const Assignment &choices, int node) {
  return problem.nodes[node].choices[choices[node]].device;
}

/// Whether the choice selects the variant `use` on this device, and so needs its weights there.
inline bool needsOn(int device, const Use &use, const Choice &choice) {
  return choice.device == device && choice.variant == use.variant;
}

} // namespace tac::solver
