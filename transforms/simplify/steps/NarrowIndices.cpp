// Narrows i64 tensors to i32, which more devices support. Interval analysis bounds each tensor. Ops
// that share an i64 tensor change together, and only if all their i64 tensors fit. The casts at the
// edges then cast to the same type, and the patterns remove them.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace tac::simplify {

namespace {

constexpr size_t kMaxElements = 1 << 20;

bool isWide(Value tensor) { return getElementTypeOrSelf(tensor).isSignlessInteger(64); }

/// Whether the op has kernels for i32 wherever it has them for i64.
bool hasNarrowKernel(Operation *op) {
  using namespace tfl;
  return cast<Operator>(op).getQuantizationSpec().rule == ScaleRule::Moves ||
         isa<CastOp, ArgMaxOp, ArgMinOp, ShapeOp, BroadcastArgsOp, OneHotOp, AddOp, SubOp, MulOp,
             MaximumOp, MinimumOp, FloorDivOp, FloorModOp, ReduceMaxOp, ReduceMinOp, EqualOp,
             NotEqualOp, LessOp, LessEqualOp, GreaterOp, GreaterEqualOp>(op);
}

Bounds joined(Bounds a, Bounds b) { return {std::min(a.least, b.least), std::max(a.most, b.most)}; }

class Narrower {
public:
  explicit Narrower(Graph &graph) : graph(graph) {}

  void analyze(Operation &op) {
    if (tfl::isSource(&op) ||
        (llvm::none_of(op.getOperands(), isWide) && llvm::none_of(op.getResults(), isWide)))
      return;
    ops.push_back(&op);
    groups.insert(&op);
    bool isNarrowable = graph.isPlain(&op) && hasNarrowKernel(&op);
    for (Value operand : llvm::make_filter_range(op.getOperands(), isWide)) {
      isNarrowable = isNarrowable && fits(operand);
      if (tfl::isConstant(operand))
        isNarrowable = isNarrowable && mayCopy(operand, graph);
      else if (Operation *producer = operand.getDefiningOp())
        groups.unionSets(&op, producer);
    }
    for (Value result : llvm::make_filter_range(op.getResults(), isWide)) {
      intervals[result] = isNarrowable ? boundsOfResult(cast<tfl::Operator>(op)) : Bounds();
      isNarrowable = isNarrowable && fits(result);
    }
    if (!isNarrowable)
      obstacles.push_back(&op);
  }

  void apply() {
    DenseSet<Operation *> blocked;
    for (Operation *op : obstacles)
      blocked.insert(groups.getLeaderValue(op));
    for (Operation *op : ops)
      if (!blocked.contains(groups.getLeaderValue(op)))
        narrow(op);
  }

private:
  Bounds boundsOf(Value tensor) {
    if (!tfl::isConstant(tensor))
      return intervals.lookup(tensor);
    std::optional<std::vector<double>> values = realValuesOf(tensor, kMaxElements);
    if (!values || values->empty())
      return values ? Bounds{0, 0} : Bounds();
    return {*llvm::min_element(*values), *llvm::max_element(*values)};
  }

  bool fits(Value tensor) {
    Bounds bounds = boundsOf(tensor);
    return bounds.least >= INT32_MIN && bounds.most <= INT32_MAX;
  }

  Bounds boundsOfResult(tfl::Operator op) {
    Value input = op->getOperand(0);
    if (isa<tfl::ArgMaxOp, tfl::ArgMinOp, tfl::ShapeOp>(*op))
      return {0, graph.resizing.canChange(input)
                     ? INT32_MAX
                     : static_cast<double>(productOf(graph.shapeOf(input)).stored)};
    if (auto from = dyn_cast<IntegerType>(getElementTypeOrSelf(input));
        isa<tfl::CastOp>(*op) && !isWide(input)) {
      if (!from || from.getWidth() > 32)
        return {};
      double most = std::ldexp(1, static_cast<int>(from.getWidth()) - (from.isUnsigned() ? 0 : 1));
      return from.getWidth() == 1 ? Bounds{0, 1} : Bounds{from.isUnsigned() ? 0 : -most, most - 1};
    }
    if (isa<tfl::AddOp, tfl::SubOp, tfl::MulOp, tfl::FloorDivOp, tfl::FloorModOp>(*op))
      return boundsOfArithmetic(op, boundsOf(input), boundsOf(op->getOperand(1)));
    // The other ops give only their operands' values, and zeros.
    Bounds all{0, 0};
    for (auto [position, operand] : llvm::enumerate(op->getOperands()))
      if (op.getFacts().operandRole(position) != tfl::Role::Index || isa<tfl::BroadcastArgsOp>(*op))
        all = joined(all, boundsOf(operand));
    return all;
  }

  static Bounds boundsOfArithmetic(Operation *op, Bounds a, Bounds b) {
    std::optional<ScalarFunction> function = scalarFunctionOf(op);
    if (!function || function->bounds != Bounds() ||
        (isa<tfl::FloorDivOp, tfl::FloorModOp>(op) && b.least < 1))
      return {};
    if (isa<tfl::FloorModOp>(op))
      return {0, b.most};
    auto [least, most] = std::minmax({(*function)(a.least, b.least), (*function)(a.least, b.most),
                                      (*function)(a.most, b.least), (*function)(a.most, b.most)});
    return {least, most};
  }

  void narrow(Operation *op) {
    graph.startAt(op);
    Type narrow = graph.rewriter().getI32Type();
    graph.modify(op, [&] {
      for (OpOperand &use : op->getOpOperands())
        if (isWide(use.get()) && tfl::isConstant(use.get()))
          use.set(
              createConstant(realValuesOf(use.get(), kMaxElements).value_or(std::vector<double>()),
                             tfl::storedShape(use.get()), narrow, graph));
      for (Value result : llvm::make_filter_range(op->getResults(), isWide))
        result.setType(cast<TensorType>(result.getType()).clone(narrow));
      for (StringRef option : {"output_type", "out_type", "in_data_type", "out_data_type"})
        if (auto stated = op->getAttrOfType<TypeAttr>(option);
            stated && stated.getValue().isSignlessInteger(64))
          op->setAttr(option, TypeAttr::get(narrow));
    });
  }

  Graph &graph;
  SmallVector<Operation *> ops, obstacles;
  llvm::EquivalenceClasses<Operation *> groups;
  DenseMap<Value, Bounds> intervals;
};

} // namespace

void narrowIndices(func::FuncOp function, Graph &graph) {
  Narrower narrower(graph);
  for (Operation &op : function.front())
    narrower.analyze(op);
  narrower.apply();
}

} // namespace tac::simplify
