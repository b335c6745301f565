// Infers the shapes that follow from fixed input shapes, by abstract interpretation (Cousot and
// Cousot, POPL 1977). Each function is interpreted once per call. A loop whose trip count is
// unknown is interpreted until its shapes stop changing. A tensor keeps the sizes that hold in
// every such run.
#include "transforms/simplify/shapes/Propagation.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/ops/ControlFlow.h"
#include "dialect/ops/State.h"
#include "support/Text.h"
#include "transforms/simplify/shapes/OpInference.h"
#include "transforms/simplify/shapes/Retyping.h"
#include "transforms/simplify/steps/FlexOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace tac::shapes {

namespace {

using Infos = SmallVector<TensorInfo, 3>;

Effect effectOf(ArrayRef<TensorInfo> tensors) {
  Effect effect = Effect::None;
  for (const TensorInfo &tensor : tensors)
    effect = std::max(effect, tensor.effect);
  return effect;
}

/// Returns the part of a tensor's declared shape that can still be trusted when no rule infers one.
TensorInfo withoutRule(Value tensor, Effect effect) {
  TensorInfo info = TensorInfo::statedFor(tensor);
  info.effect = effect;
  // A static type downstream of a dynamic one may only record the size at conversion time.
  if (info.shape && (effect == Effect::Retyped || (effect == Effect::Resized && info.isStatic())))
    llvm::fill(*info.shape, ShapedType::kDynamic);
  return info;
}

/// Merges an inferred shape with the declared one, and records any difference in the `effect`.
TensorInfo reconcile(Value tensor, TensorInfo inferred) {
  TensorInfo trusted = withoutRule(tensor, inferred.effect);
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!inferred.shape || !type)
    return inferred.shape ? inferred : trusted;
  if (inferred.effect == Effect::None)
    return inferred.isStatic() && succeeded(verifyCompatibleShape(*inferred.shape, type.getShape()))
               ? inferred
               : trusted;
  Shape stored = tfl::storedShape(tensor);
  if (stored.size() != inferred.shape->size() || std::ssize(stored) != type.getRank()) {
    inferred.effect = Effect::Retyped;
    return inferred;
  }
  for (auto [axis, size] : llvm::enumerate(*inferred.shape))
    if (ShapedType::isDynamic(size))
      size = (*trusted.shape)[axis];
    else if (size != stored[axis])
      inferred.effect =
          std::max(inferred.effect, type.isDynamicDim(axis) ? Effect::Resized : Effect::Retyped);
  return inferred;
}

bool hasDynamicDimension(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked && !ranked.hasStaticShape();
}

std::string resourceKey(Value handle) {
  auto op = handle.getDefiningOp<tfl::HandleOp>();
  return op ? op.getResourceKey() : "";
}

class Interpreter {
public:
  explicit Interpreter(const tfl::Subgraphs &subgraphs) : subgraphs(subgraphs) {}

  FailureOr<Infos> run(func::FuncOp function, ArrayRef<TensorInfo> arguments) {
    opsInterpreted += function.front().getOperations().size();
    llvm::DenseMap<Value, TensorInfo> known;
    auto operandsOf = [&](Operation &op) {
      return llvm::map_to_vector<3>(op.getOperands(), [&](Value v) { return known.lookup(v); });
    };
    auto define = [&](Value tensor, const TensorInfo &info) {
      known[tensor] = info;
      if (auto [entry, isNew] = joined.try_emplace(tensor, info); !isNew)
        entry->second.join(info);
    };
    for (auto [argument, info] : llvm::zip_equal(function.getArguments(), arguments))
      define(argument, reconcile(argument, info));
    for (Operation &op : function.front().without_terminator()) {
      FailureOr<Infos> results = interpret(&op, operandsOf(op));
      if (failed(results))
        return failure();
      for (auto [result, info] : llvm::zip_equal(op.getResults(), *results))
        define(result, info);
    }
    return operandsOf(*function.front().getTerminator());
  }

  /// For each tensor, the join of its information over all runs.
  llvm::MapVector<Value, TensorInfo> joined;
  /// The variables that are assigned a resized value, by resource key. An unknown key is empty.
  llvm::StringMap<TensorInfo> resizedVariables;
  /// The first op that has resized operands but no shape rule.
  Operation *firstWithoutRule = nullptr;

private:
  FailureOr<Infos> interpret(Operation *op, const Infos &operands) {
    if (op->getNumResults() == 1 && (tfl::isSource(op) || tfl::isConstant(op->getResult(0))))
      return Infos{TensorInfo::statedFor(op->getResult(0))};
    if (auto read = dyn_cast<tfl::ReadVariableOp>(op))
      return readVariable(read);
    if (isa<tfl::AssignVariableOp>(op) && operands[1].effect >= Effect::Resized)
      resizedVariables[resourceKey(op->getOperand(0))] = operands[1];

    SmallVector<func::FuncOp, 2> bodies = subgraphs.bodiesOf(op);
    FailureOr<Infos> inferred =
        bodies.empty() ? applyRule(op, operands) : runBodies(op, bodies, operands);
    if (failed(inferred))
      return failure();
    Effect effect = std::max(effectOf(operands), effectOf(*inferred));
    inferred->resize(op->getNumResults());
    for (auto [result, info] : llvm::zip_equal(op->getResults(), *inferred)) {
      info.effect = effect;
      info = reconcile(result, std::move(info));
      if (info.isSmall() && bodies.empty())
        info.values = inferValues(result, info, operands);
    }
    return inferred;
  }

  FailureOr<Infos> applyRule(Operation *operation, const Infos &operands) {
    if (OwningOpRef<Operation *> builtin = simplify::builtinForFlexOp(operation))
      return applyRule(*builtin,
                       Infos(ArrayRef(operands).take_front(builtin.get()->getNumOperands())));
    auto op = dyn_cast<tfl::Operator>(operation);
    Effect effect = effectOf(operands);
    if (!op)
      return Infos();
    ResultShapes inferred = inferResultShapes(op, operands);
    // Never reject an op whose operands have their stored shapes, even if its rule fails.
    bool isAsStored =
        effect == Effect::None ||
        (effect == Effect::SameSizes && !llvm::any_of(op->getOperandTypes(), hasDynamicDimension));
    if (inferred.isInvalid && !isAsStored)
      return reportInvalid(op, operands);
    if (!firstWithoutRule && inferred.shapes.empty() && effect >= Effect::Resized &&
        op->getNumResults() != 0 && op.getFacts().resultShapes.empty())
      firstWithoutRule = op;
    return llvm::map_to_vector<3>(inferred.shapes,
                                  [](const Shape &shape) { return TensorInfo{shape}; });
  }

  static LogicalResult reportInvalid(tfl::Operator op, const Infos &operands) {
    SmallVector<std::string> parts;
    for (auto [position, info] : llvm::enumerate(operands)) {
      std::optional<Shape> values = info.integers();
      if (values && op.getFacts().operandRole(position) == tfl::Role::Index)
        parts.push_back(
            llvm::formatv("[{0:$[, ]}]", llvm::make_range(values->begin(), values->end())));
      else if (info.shape)
        parts.push_back(describe(info.shape));
    }
    return emitError(op.getLoc()) << "the model cannot run at the given input shapes: this "
                                  << op.getBuiltinName() << " cannot take "
                                  << llvm::join(parts, " and ")
                                  << "; give shapes that the model supports, for all inputs that "
                                     "must agree";
  }

  /// Infers a variable read. The kernel keeps the result's stored shape, unless that has rank 0.
  FailureOr<Infos> readVariable(tfl::ReadVariableOp read) {
    Value result = read.getOutput();
    std::string key = resourceKey(read.getHandle());
    Shape stored = tfl::storedShape(result);
    for (const auto &[assignedKey, assigned] : resizedVariables) {
      if (!key.empty() && !assignedKey.empty() && key != assignedKey)
        continue;
      if (stored.empty())
        return Infos{withoutRule(result, Effect::Retyped)};
      if (!key.empty() && key == assignedKey && assigned.isStatic() && assigned.shape != stored)
        return emitError(read.getLoc())
               << "the model cannot run at the given input shapes: this variable holds "
               << describe(stored) << ", and would be assigned " << describe(assigned.shape)
               << "; give shapes that the model supports";
    }
    return Infos{TensorInfo::statedFor(result)};
  }

  /// Interprets the op's bodies. Returns an empty list if they do not determine its results.
  FailureOr<Infos> runBodies(Operation *op, ArrayRef<func::FuncOp> bodies, const Infos &operands) {
    Infos arguments = operands;
    if (isa<tf::IfOp>(op)) {
      arguments.erase(arguments.begin());
      // Forget the values: the condition may guard a branch against values that are invalid in it.
      for (TensorInfo &argument : arguments)
        argument.values.clear();
    }
    bool takesOperands = isa<tfl::WhileOp, tf::IfOp, tfl::CompositeOp>(op) &&
                         llvm::all_of(bodies, [&](func::FuncOp body) {
                           return body.getNumArguments() == arguments.size();
                         });
    if (takesOperands && isa<tfl::WhileOp>(op))
      return runLoop(bodies[0], bodies[1], operands);
    std::optional<Infos> results;
    for (func::FuncOp body : bodies) {
      Infos unknown(body.getNumArguments(), {.effect = effectOf(operands)});
      FailureOr<Infos> own = run(body, takesOperands ? arguments : unknown);
      if (failed(own))
        return failure();
      if (!results)
        results = std::move(*own);
      else
        for (auto [result, other] : llvm::zip(*results, *own))
          result.join(other);
    }
    return takesOperands ? *results : Infos();
  }

  FailureOr<Infos> runLoop(func::FuncOp condition, func::FuncOp body, Infos carried) {
    // While the condition is known, unroll the loop, which keeps the exact sizes of each iteration.
    for (bool hasRun = false; opsInterpreted < kMaxOpsUnrolled; hasRun = true) {
      FailureOr<Infos> test = run(condition, carried);
      if (failed(test))
        return failure();
      std::optional<Shape> goesOn = test->front().integers();
      if (goesOn == Shape{0} && hasRun)
        return carried;
      if (goesOn != Shape{1})
        break;
      FailureOr<Infos> next = run(body, carried);
      if (failed(next))
        return failure();
      carried = std::move(*next);
    }
    return runLoopToFixedPoint(condition, body, std::move(carried));
  }

  FailureOr<Infos> runLoopToFixedPoint(func::FuncOp condition, func::FuncOp body, Infos carried) {
    ValueRange yielded = body.front().getTerminator()->getOperands();
    auto varies = [&](size_t position) { return yielded[position] != body.getArgument(position); };
    for (auto [position, info] : llvm::enumerate(carried))
      if (varies(position))
        info.values.clear();
    for (bool isChanged = true; std::exchange(isChanged, false);) {
      FailureOr<Infos> next = run(body, carried);
      if (failed(next))
        return failure();
      for (auto [position, info] : llvm::enumerate(carried))
        if (varies(position))
          isChanged |= info.join((*next)[position]);
    }
    if (failed(run(condition, carried)))
      return failure();
    return carried;
  }

  /// Bounds the time spent unrolling long loops.
  static constexpr size_t kMaxOpsUnrolled = 100'000;

  const tfl::Subgraphs &subgraphs;
  size_t opsInterpreted = 0;
};

LogicalResult runEntries(Interpreter &interpreter, const tfl::Subgraphs &subgraphs,
                         const llvm::DenseMap<Value, Shape> &inputs) {
  for (func::FuncOp function : subgraphs.inFileOrder()) {
    if (!subgraphs.isEntry(function) && !subgraphs.callersOf(function).empty())
      continue;
    Infos arguments(function.getNumArguments());
    for (auto [argument, info] : llvm::zip_equal(function.getArguments(), arguments))
      if (auto fixed = inputs.find(argument); fixed != inputs.end())
        info = {fixed->second,
                {},
                isa<RankedTensorType>(argument.getType()) ? Effect::SameSizes : Effect::Resized};
    if (failed(interpreter.run(function, arguments)))
      return failure();
  }
  return success();
}

} // namespace

LogicalResult propagateShapes(ModuleOp module, const tfl::Subgraphs &subgraphs,
                              const llvm::DenseMap<Value, Shape> &inputs, bool refinesAll) {
  Interpreter interpreter(subgraphs);
  // Iterate to a fixed point, since a variable may be read before the op that assigns it.
  for (size_t known = SIZE_MAX; known != interpreter.resizedVariables.size();) {
    known = interpreter.resizedVariables.size();
    if (failed(runEntries(interpreter, subgraphs, inputs)))
      return failure();
  }
  bool resizes = llvm::any_of(
      interpreter.joined, [](const auto &entry) { return entry.second.effect >= Effect::Resized; });
  if (resizes && tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return emitError(UnknownLoc::get(module.getContext()),
                     "the model's offline memory plan holds only for its stored shapes; set the "
                     "input shapes before that plan is made");
  if (Operation *op = interpreter.firstWithoutRule)
    emitWarning(op->getLoc()) << "the result sizes of this "
                              << printable(tfl::displayKind(cast<tfl::Operator>(op)))
                              << " cannot be inferred, so they are dynamic; the costs of the ops "
                                 "that read them assume the sizes in the file";
  for (auto &[tensor, info] : interpreter.joined) {
    auto type = dyn_cast<TensorType>(tensor.getType());
    if (!type)
      continue;
    bool isRefined =
        refinesAll && info.isStatic() && !type.hasStaticShape() && !tfl::isConstant(tensor);
    if (info.effect != Effect::None || isRefined)
      setShape(tensor, info.shape);
  }
  updateFunctionTypes(module, subgraphs);
  return success();
}

} // namespace tac::shapes
