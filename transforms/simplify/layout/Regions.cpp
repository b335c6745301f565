// Decides which ops compute in another layout, so that the conversions around them cancel.
//
// A region is a connected set of ops that could all compute in the layout of a neighbouring
// conversion. Each op either stays or moves, and a tensor costs one conversion if it is needed in
// a layout in which it is not made. That cost is submodular, so a minimum cut gives the best choice
// for the whole region (Kolmogorov and Zabih, "What energy functions can be minimized via graph
// cuts?", 2004). A choice never adds conversions, and hardly any elements for them to copy.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/layout/Layout.h"
#include "transforms/simplify/layout/MinCut.h"

#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;

namespace tac::simplify {

bool isResultOfLayer(Value tensor) {
  auto op = tensor.getDefiningOp<tfl::Operator>();
  return op && op.getQuantizationSpec().weightAxis >= 0;
}

bool worksOnRows(Operation *op) {
  return isa<tfl::SoftmaxOp, tfl::LogSoftmaxOp, tfl::L2NormalizationOp>(op);
}

namespace {

/// Nodes of the cut that stand for everything outside the region. The ops are numbered after them.
constexpr int kMoves = 0, kStays = 1, kFirstOp = 2;

/// A conversion that is needed if `producer` is on one side of the cut and a consumer on the other.
struct Conversion {
  int producer;
  SmallVector<int, 2> consumers;
  /// The producer's side, if it is needed.
  bool isProducerMoved;
  std::optional<double> elements;
  bool isAttracted;
};

struct Tally {
  int count = 0;
  double elements = 0;
  /// Conversions that become reshapes, and those that are better placed later.
  int minor = 0;

  auto operator<=>(const Tally &) const = default;
};

class Region {
public:
  Region(Operation *seed, Layout &layout, Graph &graph) : layout(layout), graph(graph) {
    ops.insert({seed, kFirstOp});
    for (size_t next = 0; next < ops.size(); ++next) {
      Operation *op = ops.begin()[next].first;
      for (OpOperand &operand : op->getOpOperands())
        if (auto result = dyn_cast<OpResult>(operand.get()); result && layout.follows(operand))
          addIf(result.getOwner(), [&] { return layout.follows(result); });
      for (OpResult result : op->getResults())
        for (OpOperand &use : result.getUses())
          if (layout.follows(result))
            addIf(use.getOwner(), [&] { return layout.follows(use); });
    }
  }

  auto members() const { return llvm::make_first_range(ops); }

  void optimize() {
    listConversions();
    std::vector<bool> unchanged(ops.size() + kFirstOp);
    unchanged[kMoves] = true;
    Tally before = tally(unchanged);
    // Fewer conversions may copy a little more, as where a concatenation adds a channel. If they
    // copy much more, minimize the elements instead.
    constexpr double kMaxGrowth = 1.25;
    for (double overhead : {0x1p36, 0x1p10}) {
      std::vector<bool> isMoved = cut(overhead);
      Tally after = tally(isMoved);
      if (after.elements > kMaxGrowth * before.elements)
        continue;
      if (after < before)
        for (auto [op, node] : ops)
          if (isMoved[node])
            move(op);
      return;
    }
  }

private:
  void addIf(Operation *op, function_ref<bool()> isConnected) {
    if (!ops.contains(op) && graph.isPlain(op) && layout.canMove(op) && isConnected())
      ops.insert({op, static_cast<int>(ops.size()) + kFirstOp});
  }

  bool isInside(Value tensor) {
    return ops.contains(tensor.getDefiningOp()) && layout.follows(cast<OpResult>(tensor));
  }
  bool isInside(OpOperand &use) { return ops.contains(use.getOwner()) && layout.follows(use); }

  /// Returns the result of the user if that is a conversion of the tensor, and null otherwise.
  Value conversionBy(OpOperand &use) {
    Operation *user = use.getOwner();
    bool converts = user->getNumResults() == 1 && layout.sourceOf(user->getResult(0)) == use.get();
    return converts ? user->getResult(0) : nullptr;
  }

  void add(Value root, const Axes &arrangement, int producer, SmallVector<int, 2> consumers,
           bool isProducerMoved) {
    if (!consumers.empty())
      conversions.push_back({producer, std::move(consumers), isProducerMoved,
                             layout.elementsCopied(root, arrangement),
                             gainsFromSinking && layout.attracts(root)});
  }

  /// Lists the conversions of a tensor that the region makes.
  void listForResult(Value result, int producer) {
    Axes moved = layout.arrangementOf(result, result, /*isMoved=*/true);
    SmallVector<int, 2> needMoved;
    SmallVector<int, 2> needUnmoved;
    for (OpOperand &use : result.getUses())
      if (isInside(use)) {
        needMoved.push_back(ops.lookup(use.getOwner()));
        needUnmoved.push_back(needMoved.back());
      } else if (Value converted = conversionBy(use); !converted) {
        needUnmoved.push_back(kStays);
      } else if (layout.arrangementOf(converted, result, /*isMoved=*/false) == moved) {
        needMoved.push_back(kMoves);
      }
    add(result, moved, producer, needMoved, /*isProducerMoved=*/false);
    add(result, moved, producer, needUnmoved, /*isProducerMoved=*/true);
  }

  /// For each arrangement of a tensor, the ops that read it if they stay, and if they move.
  using Readers = std::map<Axes, std::array<SmallVector<int, 2>, 2>>;

  /// Lists the conversions of a tensor that comes from outside the region.
  void listForInput(Value root, Readers &readers) {
    readers.erase(layout.arrangementOf(root, root, /*isMoved=*/false));
    // A conversion that an op outside the region needs is there anyway.
    for (OpOperand &use : root.getUses())
      if (Value converted = conversionBy(use);
          converted &&
          !llvm::all_of(converted.getUses(), [&](OpOperand &own) { return isInside(own); }))
        readers.erase(layout.arrangementOf(converted, root, /*isMoved=*/false));
    for (const auto &[arrangement, own] : readers) {
      add(root, arrangement, kMoves, own[0], /*isProducerMoved=*/true);
      add(root, arrangement, kStays, own[1], /*isProducerMoved=*/false);
    }
  }

  /// Whether the op may fuse into a layer that it follows directly, or a conversion moved past it
  /// may merge with one of the other kind.
  bool mayGainFromSinking(Operation *op) {
    bool mayFuse = isa<tfl::ReluOp, tfl::Relu6Op, tfl::ReluN1To1Op>(op) ||
                   (op->hasTrait<tfl::trait::Broadcasts>() &&
                    llvm::any_of(op->getOperands(), tfl::isConstant));
    return mayFuse || llvm::any_of(op->getUses(), [&](OpOperand &use) {
             return isa<tfl::TransposeOp, tfl::ReshapeOp>(use.getOwner()) && !conversionBy(use);
           });
  }

  void listConversions() {
    gainsFromSinking =
        llvm::any_of(members(), [&](Operation *op) { return mayGainFromSinking(op); });
    llvm::MapVector<Value, Readers> inputs;
    for (auto [op, node] : ops) {
      for (OpOperand &operand : op->getOpOperands()) {
        Value tensor = operand.get();
        if (!layout.follows(operand) || isInside(tensor))
          continue;
        // A conversion between two ops of the region is counted with its input.
        Value source = layout.sourceOf(tensor);
        Value root = source && !isInside(source) ? source : tensor;
        for (bool isMoved : {false, true})
          inputs[root][layout.arrangementOf(tensor, root, isMoved)][isMoved ? 1 : 0].push_back(
              node);
      }
      for (OpResult result : op->getResults())
        if (layout.follows(result))
          listForResult(result, node);
    }
    for (auto &[root, readers] : inputs)
      listForInput(root, readers);
  }

  /// `overhead` is the cost of a conversion beyond that of its elements.
  std::vector<bool> cut(double overhead) const {
    constexpr double kMinorPerElement = 16;
    MinCut network(static_cast<int>(ops.size()) + kFirstOp);
    for (const Conversion &own : conversions) {
      auto cost = static_cast<int64_t>(
          own.elements ? (kMinorPerElement * (std::min(*own.elements, 0x1p32) + overhead)) +
                             (own.isAttracted ? 1 : 0)
                       : 1);
      int any = network.addNode();
      auto connect = [&](int nearer, int farther, int64_t capacity) {
        if (!own.isProducerMoved)
          std::swap(nearer, farther);
        network.addEdge(nearer, farther, capacity);
      };
      connect(own.producer, any, cost);
      for (int consumer : own.consumers)
        connect(any, consumer, MinCut::kInfinite);
    }
    return network.solve(kMoves, kStays);
  }

  Tally tally(const std::vector<bool> &isMoved) const {
    Tally total;
    for (const Conversion &own : conversions)
      if (isMoved[own.producer] == own.isProducerMoved &&
          llvm::any_of(own.consumers, [&](int n) { return isMoved[n] != own.isProducerMoved; })) {
        total.count += own.elements ? 1 : 0;
        total.elements += own.elements.value_or(0);
        total.minor += !own.elements || own.isAttracted ? 1 : 0;
      }
    return total;
  }

  /// op(x) -> restore(op(convert(x))), with each new conversion merged into its neighbours
  void move(Operation *op) {
    auto operands = llvm::filter_to_vector(llvm::make_pointer_range(op->getOpOperands()),
                                           [&](OpOperand *use) { return layout.follows(*use); });
    auto results = llvm::filter_to_vector(op->getResults(),
                                          [&](OpResult result) { return layout.follows(result); });
    graph.startAt(op);
    graph.modify(op, [&] {
      layout.adapt(op);
      for (OpOperand *use : operands)
        use->set(layout.convert(use->get()));
    });
    for (OpOperand *use : operands)
      layout.merge(use->get().getDefiningOp());
    for (OpResult result : results) {
      Shape shape = graph.shapeOf(result);
      Value restored = graph.changeLayout(result, layout.movedShapeOf(result), [&](Value moved) {
        return layout.restore(moved, shape);
      });
      llvm::SmallSetVector<Operation *, 4> users(llvm::from_range, restored.getUsers());
      for (Operation *user : users)
        layout.merge(user);
    }
  }

  Layout &layout;
  Graph &graph;
  /// With their nodes in the cut.
  llvm::MapVector<Operation *, int> ops;
  SmallVector<Conversion, 0> conversions;
  bool gainsFromSinking = false;
};

/// Returns the layouts of the conversions next to the op.
SmallVector<std::unique_ptr<Layout>> layoutsAround(Operation *op, LayoutFinder find, Graph &graph) {
  SmallVector<std::unique_ptr<Layout>> layouts;
  for (Value operand : op->getOperands())
    if (!tfl::isConstant(operand))
      layouts.push_back(find(operand.getDefiningOp(), /*isInverse=*/true, graph));
  for (Operation *user : op->getUsers())
    layouts.push_back(find(user, /*isInverse=*/false, graph));
  llvm::erase(layouts, nullptr);
  return layouts;
}

void optimizeRegions(func::FuncOp function, LayoutFinder find, Graph &graph) {
  SmallVector<Operation *, 0> seeds;
  for (tfl::Operator op : function.getOps<tfl::Operator>())
    if (!op->use_empty() && !find(op, /*isInverse=*/false, graph))
      seeds.push_back(op);
  DenseSet<Operation *> erased;
  graph.onErased = [&](Value result) { erased.insert(result.getDefiningOp()); };
  DenseSet<std::pair<Operation *, llvm::hash_code>> done;
  for (Operation *seed : seeds) {
    if (erased.contains(seed))
      continue;
    for (const std::unique_ptr<Layout> &layout : layoutsAround(seed, find, graph)) {
      if (done.contains({seed, layout->hash()}) || !graph.isPlain(seed) || !layout->canMove(seed))
        continue;
      Region region(seed, *layout, graph);
      for (Operation *op : region.members())
        done.insert({op, layout->hash()});
      region.optimize();
    }
  }
  graph.onErased = nullptr;
}

} // namespace

void moveLayoutChanges(func::FuncOp function, Graph &graph) {
  optimizeRegions(function, reshapedLayout, graph);
  optimizeRegions(function, transposedLayout, graph);
}

} // namespace tac::simplify
