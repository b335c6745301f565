// Lowers ops of rank above 4, which few accelerators and not all kernels take, to rank 4.
//
// A group is a connected set of such ops with reshapes all around it, so that changing its shapes
// adds no op. Its axes are followed through its transposes. An axis is dropped if it has size 1
// everywhere, and two are merged if they are neighbours everywhere and no op treats them
// differently.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/StoredConstants.h"
#include "transforms/simplify/layout/Layout.h"
#include "transforms/simplify/patterns/Patterns.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::simplify {

namespace {

constexpr size_t kTargetRank = 4;
constexpr size_t kHighestRank = 8;

/// A tensor of the group. Axes are numbered as in the group's first tensor.
struct Tensor {
  /// Its axes, outermost first.
  Axes order;
  /// Indexed by axis.
  Shape sizes;

  Shape shape() const { return permuted(sizes, order); }
  int64_t positionOf(int64_t axis) const { return llvm::find(order, axis) - order.begin(); }
};

struct Member {
  Operation *op;
  /// The axes along which it reduces, joins, cuts or pads.
  Axes axes;
  /// The order of its input's axes before any was removed.
  Axes firstOrder;
  /// Its data operands that are constants, by their positions.
  llvm::SmallMapVector<unsigned, Tensor, 1> constants;
};

bool isPadOrSlice(Operation *op) {
  return isa<tfl::PadOp, tfl::PadV2Op, tfl::MirrorPadOp, tfl::SliceOp>(op);
}

class Group {
public:
  Group(Value seed, Graph &graph) : graph(graph), rank(graph.shapeOf(seed).size()) {
    Axes order(llvm::to_vector(llvm::seq(static_cast<int64_t>(rank))));
    addTensor(seed, order);
    for (size_t next = 0; next < tensors.size(); ++next) {
      Value tensor = tensors.begin()[next].first;
      Operation *producer = tensor.getDefiningOp();
      if (isa_and_nonnull<tfl::ReshapeOp, tfl::ExpandDimsOp>(producer) && graph.isPlain(producer))
        entries.push_back(producer);
      else
        addOp(producer, tensor);
      for (OpOperand &use : tensor.getUses())
        if (!isa<tfl::ReshapeOp>(use.getOwner()) || use.getOperandNumber() != 0 ||
            !graph.isPlain(use.getOwner()))
          addOp(use.getOwner(), tensor);
    }
  }

  auto values() const { return llvm::make_first_range(tensors); }

  void lower() {
    while (isValid && tensors.front().second.order.size() > kTargetRank)
      isValid = removeOneAxis();
    if (!isValid || members.empty() ||
        !llvm::all_of(
            entries,
            [&](Operation *entry) { return canBeStated(tensors[entry->getResult(0)].shape()); }) ||
        !llvm::all_of(members, [&](const Member &member) {
          return !isa<tfl::BroadcastToOp>(member.op) ||
                 !productOf(resultOf(member).sizes).canChange();
        }))
      return;
    for (Member &member : members)
      adapt(member);
    for (auto &[value, tensor] : tensors) {
      graph.startAt(value.getDefiningOp());
      graph.makeTemporary(value, tensor.shape(), value);
    }
    for (Operation *entry : entries) {
      graph.startAt(entry);
      graph.replace(entry, graph.reshape(entry->getOperand(0), graph.shapeOf(entry->getResult(0))));
    }
  }

private:
  Tensor describe(Value value, const Axes &order) {
    return {order, permuted(paddedTo(rank, graph.shapeOf(value)), inverseOf(order))};
  }

  void addTensor(Value value, const Axes &order) {
    if (graph.shapeOf(value).size() != rank)
      isValid = false;
    else
      isValid &= tensors.insert({value, describe(value, order)}).first->second.order == order;
  }

  /// Returns the positions of the axes along which the op works, or nullopt if it cannot be
  /// lowered.
  std::optional<Axes> positionsOf(Operation *op) {
    if (worksOnRows(op))
      return Axes{static_cast<int64_t>(rank) - 1};
    if (isExactReduction(op) || isa<tfl::SplitOp>(op))
      return axesIn(rank, op->getOperand(isa<tfl::SplitOp>(op) ? 0 : 1));
    if (auto join = dyn_cast<tfl::ConcatenationOp>(op)) {
      std::optional<size_t> axis = axisIn(rank, join.getAxisAttr().getInt());
      return axis ? std::optional(Axes{static_cast<int64_t>(*axis)}) : std::nullopt;
    }
    if (!isPadOrSlice(op))
      return permutationOf(op, graph) || isa<tfl::BroadcastToOp>(op) ||
                     (isElementwise(op, graph) && !isa<tfl::PReluOp>(op) &&
                      roundsAlikeWhenMoved(op, /*changesOrder=*/false, graph))
                 ? std::optional(Axes())
                 : std::nullopt;
    Shape input = graph.shapeOf(op->getOperand(0));
    Shape result = graph.shapeOf(op->getResult(0));
    std::optional<Axes> list = tfl::constantIntegers(op->getOperand(1));
    bool isSlice = isa<tfl::SliceOp>(op);
    if (!list || list->size() != (isSlice ? 1 : 2) * rank || input.size() != rank ||
        result.size() != rank || (isSlice && productOf(result).canChange()) ||
        llvm::any_of(*list, [](int64_t amount) { return amount < 0; }))
      return std::nullopt;
    return llvm::filter_to_vector<6>(llvm::seq(static_cast<int64_t>(rank)), [&](int64_t position) {
      return !areAlwaysEqual(input[position], result[position]);
    });
  }

  /// Adds an op that makes or reads `known`, and its other tensors.
  void addOp(Operation *op, Value known) {
    if (!op || !seen.insert(op).second) {
      isValid &= op != nullptr;
      return;
    }
    std::optional<Axes> positions = graph.isPlain(op) ? positionsOf(op) : std::nullopt;
    std::optional<Axes> permutation = permutationOf(op, graph);
    if (!positions) {
      isValid = false;
      return;
    }
    Axes order = tensors[known].order;
    if (permutation && known.getDefiningOp() == op)
      order = permuted(order, inverseOf(*permutation));
    Member member{op, permuted(order, *positions), order};
    bool isSelect = isa<tfl::SelectOp, tfl::SelectV2Op>(op);
    for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
      if (!isSelect && cast<tfl::Operator>(op).getFacts().operandRole(position) == tfl::Role::Index)
        isValid &= tfl::isConstant(operand);
      else if (!isa<TensorType>(operand.getType()) || graph.shapeOf(operand).empty())
        continue;
      else if (!tfl::isConstant(operand))
        addTensor(operand, order);
      else if (storedConstant(operand) && graph.shapeOf(operand).size() <= rank)
        member.constants[position] = describe(operand, order);
      else
        isValid = false;
    }
    for (Value result : op->getResults())
      addTensor(result, permutation ? permuted(order, *permutation) : order);
    members.push_back(std::move(member));
  }

  SmallVector<Tensor *> allTensors() {
    SmallVector<Tensor *> all;
    for (auto &[value, tensor] : tensors)
      all.push_back(&tensor);
    for (Member &member : members)
      for (auto &[position, constant] : member.constants)
        all.push_back(&constant);
    return all;
  }

  const Tensor &resultOf(const Member &member) { return tensors[member.op->getResult(0)]; }

  /// Whether the op computes the same if the axis `inner` is merged into `outer`.
  bool allowsMerge(const Member &member, int64_t outer, int64_t inner) {
    bool usesOuter = llvm::is_contained(member.axes, outer);
    bool usesInner = llvm::is_contained(member.axes, inner);
    if (isExactReduction(member.op))
      return usesOuter == usesInner;
    if (isa<tfl::ConcatenationOp, tfl::SplitOp>(member.op))
      return !usesInner;
    if (isPadOrSlice(member.op) || worksOnRows(member.op))
      return !usesOuter && !usesInner;
    // Each operand must have both axes, or be broadcast along both.
    auto fits = [&](const Tensor &operand) {
      Shape own = {operand.sizes[outer], operand.sizes[inner]};
      return isAlwaysOne(productOf(own)) ||
             areAlwaysEqual(own, {resultOf(member).sizes[outer], resultOf(member).sizes[inner]});
    };
    return llvm::all_of(llvm::make_second_range(member.constants), fits) &&
           llvm::all_of(member.op->getOperands(),
                        [&](Value v) { return !tensors.contains(v) || fits(tensors[v]); });
  }

  /// Removes the innermost axis that can go. Accelerators expect a batch, so the first goes last.
  bool removeOneAxis() {
    SmallVector<Tensor *> all = allTensors();
    Axes order = tensors.front().second.order;
    auto remove = [&](int64_t axis, int64_t into) {
      for (Tensor *tensor : all) {
        tensor->sizes[into] = tensor->sizes[into] * std::exchange(tensor->sizes[axis], Size());
        llvm::erase(tensor->order, axis);
      }
      for (Member &member : members)
        llvm::erase(member.axes, axis);
      return true;
    };
    auto isUnit = [&](int64_t axis) {
      return llvm::all_of(all, [&](Tensor *own) { return isAlwaysOne(own->sizes[axis]); }) &&
             llvm::none_of(members,
                           [&](const Member &m) { return llvm::is_contained(m.axes, axis); });
    };
    for (int64_t axis : llvm::drop_begin(order))
      if (isUnit(axis))
        return remove(axis, axis);
    for (size_t position = order.size() - 1; position > 0; --position) {
      int64_t outer = order[position - 1];
      int64_t inner = order[position];
      if (llvm::all_of(
              all, [&](Tensor *t) { return t->positionOf(inner) == t->positionOf(outer) + 1; }) &&
          llvm::all_of(members, [&](const Member &m) { return allowsMerge(m, outer, inner); }))
        return remove(inner, outer);
    }
    return isUnit(order.front()) && remove(order.front(), order.front());
  }

  /// Keeps the entries of a list by axis for the axes that remain.
  Value remainingEntries(Value list, const Axes &before, const Tensor &after) {
    Axes values = tfl::constantIntegers(list).value_or(Axes());
    size_t entries = values.size() / rank;
    Axes kept;
    for (int64_t axis : after.order)
      llvm::append_range(kept, ArrayRef(values).slice(
                                   (llvm::find(before, axis) - before.begin()) * entries, entries));
    Axes shape = tfl::storedShape(list);
    shape.front() = std::ssize(after.order);
    return graph.integers(kept, shape);
  }

  void adapt(Member &member) {
    Operation *op = member.op;
    const Tensor &result = resultOf(member);
    Axes positions =
        llvm::map_to_vector<6>(member.axes, [&](int64_t a) { return result.positionOf(a); });
    graph.startAt(op);
    graph.modify(op, [&] {
      for (auto &[position, constant] : member.constants)
        if (std::optional<StoredConstant> stored = storedConstant(op->getOperand(position)))
          op->setOperand(position,
                         reshapeConstant(*stored, storedSizesOf(constant.shape()), graph));
      if (auto join = dyn_cast<tfl::ConcatenationOp>(op))
        join.setAxis(positions.front());
      if (isa<tfl::SplitOp>(op))
        op->setOperand(0, graph.integers(positions, Axes()));
      if (isExactReduction(op))
        op->setOperand(1, graph.integers(positions));
      if (isPadOrSlice(op))
        op->setOperand(1, remainingEntries(op->getOperand(1), member.firstOrder, result));
      if (isa<tfl::SliceOp, tfl::BroadcastToOp>(op))
        op->getOpOperands().back().set(graph.shapeOperand(result.shape()));
      if (isa<tfl::TransposeOp>(op))
        op->setOperand(1, graph.integers(llvm::map_to_vector(result.order, [&](int64_t axis) {
          return inputOf(member).positionOf(axis);
        })));
    });
  }

  const Tensor &inputOf(Member &member) {
    return member.constants.empty() ? tensors[member.op->getOperand(0)] : member.constants[0];
  }

  Graph &graph;
  size_t rank;
  bool isValid = true;
  llvm::MapVector<Value, Tensor> tensors;
  SmallVector<Member, 0> members;
  /// The reshapes that give tensors of the group.
  SmallVector<Operation *> entries;
  DenseSet<Operation *> seen;
};

} // namespace

void lowerRanks(func::FuncOp function, Graph &graph) {
  // Every group starts at a reshape. Lowering erases only those of its own group.
  SmallVector<Value> seeds;
  for (Operation &op : function.front())
    if (isa<tfl::ReshapeOp, tfl::ExpandDimsOp>(op))
      if (auto rank = static_cast<size_t>(tfl::rankOf(op.getResult(0)).value_or(0));
          rank > kTargetRank && rank <= kHighestRank && graph.isPlain(&op))
        seeds.push_back(op.getResult(0));
  DenseSet<Value> done;
  for (Value seed : seeds)
    if (!done.contains(seed)) {
      Group group(seed, graph);
      done.insert_range(group.values());
      group.lower();
    }
}

} // namespace tac::simplify
