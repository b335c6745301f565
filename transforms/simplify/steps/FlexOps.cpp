// Replaces TensorFlow ops, which need the Flex delegate, by builtins. TensorFlow's converter leaves
// such an op where its types or ranks were beyond the builtin kernels of that time.
#include "transforms/simplify/steps/FlexOps.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Opaque.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/patterns/Patterns.h"
#include "transforms/simplify/steps/NodeDef.h"
#include "transforms/simplify/steps/Steps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// Whether the tensor is an i64 constant whose values fit in i32.
bool isNarrowable(Value tensor) {
  std::optional<Axes> values = getElementTypeOrSelf(tensor).isSignlessInteger(64)
                                   ? tfl::constantIntegers(tensor)
                                   : std::nullopt;
  return values && llvm::all_of(*values, llvm::isInt<32>);
}

/// Each function returns the builtin's result, or null if its kernels do not take these tensors.
class Converter {
public:
  explicit Converter(tfl::CustomOp op)
      : op(op), builder(op.getContext()), operands(op.getInputs()),
        attributes(readFlexAttributes(
            op.getCustomOption() ? tfl::getBytes(*op.getCustomOption()).value_or("") : "")) {}

  template <typename Op>
  Value unary() {
    return computes(1, kHighestRank) ? build<Op>() : nullptr;
  }
  template <typename Op>
  Value binary() {
    return computes(2, 4) ? build<Op>() : nullptr;
  }
  template <typename Op>
  Value arithmetic() {
    int64_t rank = Op::template hasTrait<tfl::trait::BroadcastsAtRank6>() ? kHighestRank : 4;
    return computes(2, rank) ? build<Op>({{"fused_activation_function", none()}}) : nullptr;
  }
  Value biasAdd() {
    return attributes && attributes->lookup("data_format").text != "NCHW" ? arithmetic<tfl::AddOp>()
                                                                          : nullptr;
  }
  Value softmax() {
    return computes(1, kHighestRank) ? build<tfl::SoftmaxOp>({{"beta", builder.getF32FloatAttr(1)}})
                                     : nullptr;
  }
  Value batchMatMul() {
    return attributes && computes(2, 5) ? build<tfl::BatchMatMulOp>({flag("adj_x"), flag("adj_y")})
                                        : nullptr;
  }
  template <typename Op>
  Value reduction() {
    return attributes && moves(2, kHighestRank) && isF32(operands[0])
               ? build<Op>({flag("keep_dims")})
               : nullptr;
  }
  template <typename Op, int64_t kRank = 6>
  Value movement() {
    return moves(2, kRank) ? build<Op>() : nullptr;
  }
  Value stridedSlice() {
    if (!attributes || !moves(4, 5))
      return nullptr;
    NamedAttrList masks;
    for (StringRef name :
         {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"})
      masks.set(name,
                builder.getI32IntegerAttr(static_cast<int32_t>(attributes->lookup(name).integer)));
    return build<tfl::StridedSliceOp>(masks);
  }
  Value concatenation() {
    std::optional<Axes> axis =
        operands.size() > 1 ? tfl::constantIntegers(operands.back()) : std::nullopt;
    if (!axis || axis->size() != 1)
      return nullptr;
    operands = operands.drop_back();
    if (!llvm::all_of(operands, [&](Value part) { return isLikeResult(part, kHighestRank); }))
      return nullptr;
    return build<tfl::ConcatenationOp>(
        {{"fused_activation_function", none()},
         {"axis", builder.getI32IntegerAttr(static_cast<int32_t>(axis->front()))}});
  }

private:
  static constexpr int64_t kHighestRank = 6;

  bool isLikeResult(Value tensor, int64_t highestRank) {
    Value result = op->getResult(0);
    return isMovable(tensor) && !tfl::isQuantized(tensor) &&
           getElementTypeOrSelf(tensor) == getElementTypeOrSelf(result) &&
           tfl::rankOf(tensor).value_or(INT64_MAX) <= highestRank &&
           tfl::rankOf(result).value_or(0) <= highestRank;
  }
  bool computes(size_t count, int64_t highestRank) {
    return operands.size() == count && isF32(op->getResult(0)) &&
           llvm::all_of(operands, [&](Value x) { return isLikeResult(x, highestRank); });
  }
  bool moves(size_t count, int64_t highestRank) {
    return operands.size() == count && isLikeResult(operands.front(), highestRank) &&
           llvm::all_of(operands.drop_front(), [](Value x) {
             return getElementTypeOrSelf(x).isSignlessInteger(32) || isNarrowable(x);
           });
  }

  StringAttr none() { return builder.getStringAttr("NONE"); }
  NamedAttribute flag(StringRef name) {
    return {name, builder.getBoolAttr(attributes && attributes->lookup(name).integer != 0)};
  }
  template <typename Op>
  Value build(ArrayRef<NamedAttribute> options = {}) {
    return Op::create(builder, op.getLoc(), op.getResultTypes(), operands, options)->getResult(0);
  }

  tfl::CustomOp op;
  OpBuilder builder;
  ValueRange operands;
  std::optional<llvm::StringMap<FlexAttribute>> attributes;
};

using Conversion = Value (Converter::*)();

Conversion conversionFor(StringRef name) {
  using namespace tfl;
  return llvm::StringSwitch<Conversion>(name)
      .Case("Abs", &Converter::unary<AbsOp>)
      .Case("Ceil", &Converter::unary<CeilOp>)
      .Case("Cos", &Converter::unary<CosOp>)
      .Case("Elu", &Converter::unary<EluOp>)
      .Case("Exp", &Converter::unary<ExpOp>)
      .Case("Floor", &Converter::unary<FloorOp>)
      .Case("Log", &Converter::unary<LogOp>)
      .Case("Neg", &Converter::unary<NegOp>)
      .Case("Relu", &Converter::unary<ReluOp>)
      .Case("Relu6", &Converter::unary<Relu6Op>)
      .Case("Rsqrt", &Converter::unary<RsqrtOp>)
      .Case("Sigmoid", &Converter::unary<LogisticOp>)
      .Case("Sin", &Converter::unary<SinOp>)
      .Case("Sqrt", &Converter::unary<SqrtOp>)
      .Case("Square", &Converter::unary<SquareOp>)
      .Case("Tanh", &Converter::unary<TanhOp>)
      .Case("Softmax", &Converter::softmax)
      .Cases({"Add", "AddV2"}, &Converter::arithmetic<AddOp>)
      .Case("BiasAdd", &Converter::biasAdd)
      .Case("Sub", &Converter::arithmetic<SubOp>)
      .Case("Mul", &Converter::arithmetic<MulOp>)
      .Case("RealDiv", &Converter::arithmetic<DivOp>)
      .Case("Maximum", &Converter::binary<MaximumOp>)
      .Case("Minimum", &Converter::binary<MinimumOp>)
      .Case("Pow", &Converter::binary<PowOp>)
      .Case("SquaredDifference", &Converter::binary<SquaredDifferenceOp>)
      .Cases({"BatchMatMul", "BatchMatMulV2"}, &Converter::batchMatMul)
      .Case("Max", &Converter::reduction<ReduceMaxOp>)
      .Case("Mean", &Converter::reduction<MeanOp>)
      .Case("Min", &Converter::reduction<ReduceMinOp>)
      .Case("Sum", &Converter::reduction<SumOp>)
      .Case("Transpose", &Converter::movement<TransposeOp>)
      .Case("Reshape", &Converter::movement<ReshapeOp>)
      .Case("ExpandDims", &Converter::movement<ExpandDimsOp>)
      .Case("BroadcastTo", &Converter::movement<BroadcastToOp>)
      .Case("Pad", &Converter::movement<PadOp, 5>)
      .Case("StridedSlice", &Converter::stridedSlice)
      .Case("ConcatV2", &Converter::concatenation)
      .Default(nullptr);
}

} // namespace

OwningOpRef<Operation *> builtinForFlexOp(Operation *op) {
  auto custom = dyn_cast<tfl::CustomOp>(op);
  StringRef name = custom ? custom.getCustomCode() : "";
  Conversion conversion = name.consume_front("Flex") ? conversionFor(name) : nullptr;
  auto isTensor = [](Type type) { return isa<TensorType>(type); };
  if (!conversion || op->getNumResults() != 1 || !isTensor(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isTensor))
    return nullptr;
  Value result = (Converter(custom).*conversion)();
  return result ? result.getDefiningOp() : nullptr;
}

void replaceFlexOps(func::FuncOp function, Graph &graph) {
  for (tfl::CustomOp op : llvm::make_early_inc_range(function.getOps<tfl::CustomOp>())) {
    OwningOpRef<Operation *> builtin = builtinForFlexOp(op);
    if (!builtin || tfl::controlId(op) || !tfl::controlPredecessors(op).empty())
      continue;
    graph.startAt(op);
    for (OpOperand &use : builtin.get()->getOpOperands())
      if (cast<tfl::Operator>(builtin.get()).getFacts().operandRole(use.getOperandNumber()) ==
              tfl::Role::Index &&
          isNarrowable(use.get()))
        use.set(graph.integers(tfl::constantIntegers(use.get()).value_or(Axes()),
                               tfl::storedShape(use.get())));
    Operation *added = graph.rewriter().insert(builtin.release());
    graph.touch(added);
    graph.replace(op, added->getResult(0));
  }
}

} // namespace tac::simplify
