#include "dialect/SizeRules.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::tfl {

namespace {

constexpr SymbolicSize kFixed;
constexpr SymbolicSize kChanging{.symbol = SymbolicSize::kNewSymbol};

/// Each rule returns the shape shared by all of the op's results, or nullopt if it does not apply.
class Rules {
public:
  using Result = std::optional<SymbolicShape>;

  Rules(Operator op, ArrayRef<SymbolicShape> operands, SizeRelations &relations)
      : op(op), operands(operands), input(operands.front()), relations(relations) {}

  Result sameAsInput() { return input; }
  Result broadcastOperands() { return broadcast(operands); }
  Result fixedShape() { return SymbolicShape(resultRank(), kFixed); }

  Result sameAsAllOperands() {
    for (const SymbolicShape &other : operands.drop_front())
      for (auto [a, b] : llvm::zip(input, other))
        requireEqual(a, b);
    return input;
  }

  Result select() { return operands.size() == 3 ? Result(operands[1]) : std::nullopt; }

  /// A convolution does not fix its input's channels, since more of them make it a grouped one.
  Result convolution() {
    if (operands.size() < 2 || !productOf(operands[1]).isFixed())
      return std::nullopt;
    Result shape = pool();
    if (shape)
      shape->back() = kFixed;
    return shape;
  }

  Result pool() {
    if (input.size() < 4)
      return std::nullopt;
    SymbolicShape shape = input;
    if (input.size() != 4 || option("stride_h") != 1 || option("stride_w") != 1 ||
        op->getAttrOfType<StringAttr>("padding") != "SAME")
      for (SymbolicSize &size : MutableArrayRef(shape).drop_front().drop_back())
        size = derivedFrom(size);
    return shape;
  }

  /// XNNPACK sizes the result by the input, and the other kernels by the first operand.
  Result transposedConvolution() {
    if (operands.size() < 3 || operands[2].empty() || !productOf(operands[1]).isFixed())
      return std::nullopt;
    SymbolicShape shape = llvm::map_to_vector<6>(operands[2], [&](SymbolicSize size) {
      return integers(0) ? derivedFrom(size) : kChanging;
    });
    shape.back() = kFixed;
    return shape;
  }

  Result fullyConnected() {
    if (input.empty() || operands.size() < 2 || operands[1].size() != 2 ||
        !operands[1][1].isFixed())
      return std::nullopt;
    SymbolicSize depth = operands[1][1];
    if (!flag("keep_num_dims"))
      return {{quotientOf(productOf(input), depth.stored), operands[1][0]}};
    requireEqual(input.back(), depth);
    SymbolicShape shape = input;
    shape.back() = operands[1][0];
    return shape;
  }

  Result batchMatMul() {
    if (operands.size() != 2 || input.size() < 2 || operands[1].size() < 2)
      return std::nullopt;
    SymbolicShape lhs = input;
    SymbolicShape rhs = operands[1];
    if (flag("adj_x"))
      std::swap(lhs.end()[-1], lhs.end()[-2]);
    if (flag("adj_y"))
      std::swap(rhs.end()[-1], rhs.end()[-2]);
    SymbolicSize columns = rhs.pop_back_val();
    requireEqual(lhs.pop_back_val(), rhs.pop_back_val());
    SymbolicSize rows = lhs.pop_back_val();
    SymbolicShape shape = broadcast({lhs, rhs});
    shape.append({rows, columns});
    return shape;
  }

  Result resize() {
    if (input.size() != 4)
      return std::nullopt;
    SymbolicSize side = operands.size() < 2 || integers(1) ? kFixed : kChanging;
    return {{input[0], side, side, input[3]}};
  }

  Result eachAxisAlone() { return llvm::map_to_vector<6>(input, derivedFrom); }

  Result reduce() {
    std::optional<SmallVector<bool>> reduced = axesAmong(integers(1));
    return reduced ? Result(without(*reduced, flag("keep_dims"))) : std::nullopt;
  }

  Result reshape() {
    std::optional<SmallVector<int64_t, 6>> sizes = integers(1);
    if (auto listed = op->getAttrOfType<ArrayAttr>("new_shape"); listed && operands.size() == 1)
      sizes = integersIn(listed);
    if (!sizes)
      return packedShape();
    SymbolicShape shape = llvm::map_to_vector<6>(*sizes, [](int64_t n) { return SymbolicSize{n}; });
    SymbolicSize count = productOf(input);
    if (auto *rest = llvm::find(shape, SymbolicSize{-1}); rest != shape.end()) {
      *rest = {1};
      *rest = quotientOf(count, productOf(shape).stored);
      return shape;
    }
    requireEqual(count, productOf(shape));
    // With the count fixed, a size can grow only if another one shrinks.
    auto cannotShrink = [](SymbolicSize size) { return size.isFixed() || size.stored == 1; };
    if (count.stored == productOf(shape).stored && llvm::all_of(input, cannotShrink))
      for (SymbolicSize size : input)
        requireEqual(size, {size.stored});
    return shape;
  }

  Result broadcastTo() { return integers(1) ? fixedShape() : packedShape(); }

  Result transpose() {
    auto order = integers(1);
    if (!axesAmong(order))
      return std::nullopt;
    return llvm::map_to_vector<6>(*order,
                                  [&](int64_t i) { return input[*axisIn(input.size(), i)]; });
  }

  Result expandDims() {
    std::optional<size_t> axis = axisOperand(1, input.size() + 1);
    if (!axis)
      return std::nullopt;
    SymbolicShape shape = input;
    shape.insert(shape.begin() + *axis, {1});
    return shape;
  }

  Result squeeze() {
    auto listed = op->getAttrOfType<ArrayAttr>("squeeze_dims");
    if (!listed || listed.empty()) {
      relations.canChangeRank = !productOf(input).isFixed();
      return fixedShape();
    }
    std::optional<SmallVector<bool>> dropped = axesAmong(integersIn(listed));
    if (!dropped)
      return std::nullopt;
    for (auto [size, isDropped] : llvm::zip_equal(input, *dropped))
      if (isDropped)
        requireEqual(size, {1});
    return without(*dropped, /*keepsOnes=*/false);
  }

  Result tile() { return integers(1) ? eachAxisAlone() : std::nullopt; }

  Result pad() {
    auto amounts = integers(1);
    if (!amounts || amounts->size() != 2 * input.size())
      return std::nullopt;
    SymbolicShape shape = input;
    for (auto [axis, size] : llvm::enumerate(shape))
      if ((*amounts)[2 * axis] != 0 || (*amounts)[(2 * axis) + 1] != 0)
        size = derivedFrom(size);
    return shape;
  }

  Result slice() {
    auto begins = integers(1);
    auto sizes = integers(2);
    if (!sizes || sizes->size() != input.size() || (begins && begins->size() != input.size()))
      return std::nullopt;
    SymbolicShape shape = input;
    for (auto [axis, size] : llvm::enumerate(shape))
      if ((*sizes)[axis] != -1)
        size = {(*sizes)[axis]};
      else if (!begins || (*begins)[axis] != 0)
        size = begins ? derivedFrom(size) : kChanging;
    return shape;
  }

  Result stridedSlice() {
    auto begins = integers(1);
    auto ends = integers(2);
    auto strides = integers(3);
    if (!begins || !ends || !strides || begins->size() > input.size() || input.size() > 31 ||
        !llvm::all_equal({begins->size(), ends->size(), strides->size()}) ||
        option("ellipsis_mask") != 0 || option("new_axis_mask") != 0)
      return std::nullopt;
    SymbolicShape shape;
    for (auto [axis, begin, end, stride] : llvm::enumerate(*begins, *ends, *strides)) {
      auto isSet = [&](StringRef mask) { return (option(mask) >> axis & 1) != 0; };
      if (isSet("shrink_axis_mask"))
        continue;
      bool isFromStart = (isSet("begin_mask") || begin == 0) && stride == 1;
      if (isFromStart && isSet("end_mask"))
        shape.push_back(input[axis]);
      else
        shape.push_back(isFromStart && end == 1 ? kFixed : derivedFrom(input[axis]));
    }
    llvm::append_range(shape, ArrayRef(input).drop_front(begins->size()));
    return shape;
  }

  Result gather() {
    std::optional<size_t> axis = axisIn(input.size(), option("axis"));
    if (!axis || operands.size() != 2 || option("batch_dims") != 0)
      return std::nullopt;
    SymbolicShape shape = input;
    shape.insert(shape.erase(shape.begin() + *axis), operands[1].begin(), operands[1].end());
    return shape;
  }

  Result gatherNd() {
    if (operands.size() != 2 || operands[1].empty() || !operands[1].back().isFixed() ||
        operands[1].back().stored > std::ssize(input))
      return std::nullopt;
    SymbolicShape shape = operands[1];
    llvm::append_range(shape, llvm::drop_begin(input, shape.pop_back_val().stored));
    return shape;
  }

  Result embeddingLookup() {
    if (operands.size() != 2 || operands[1].empty())
      return std::nullopt;
    SymbolicShape shape = input;
    llvm::append_range(shape, llvm::drop_begin(operands[1]));
    return shape;
  }

  Result concatenation() {
    std::optional<size_t> axis = axisIn(input.size(), option("axis"));
    if (!axis)
      return std::nullopt;
    SymbolicShape shape = input;
    SymbolicSize &length = shape[*axis];
    for (const SymbolicShape &other : operands.drop_front()) {
      if (other.size() != input.size())
        return std::nullopt;
      for (size_t position = 0; position < input.size(); ++position)
        if (position != *axis)
          requireEqual(input[position], other[position]);
      length = other[*axis].symbol == length.symbol
                   ? SymbolicSize{length.stored + other[*axis].stored, length.symbol}
                   : kChanging;
    }
    return shape;
  }

  Result pack() {
    std::optional<size_t> axis = axisIn(input.size() + 1, option("axis"));
    if (!axis)
      return std::nullopt;
    SymbolicShape shape = *sameAsAllOperands();
    shape.insert(shape.begin() + *axis, {std::ssize(operands)});
    return shape;
  }

  Result unpack() {
    std::optional<size_t> axis = axisIn(input.size(), option("axis"));
    if (!axis)
      return std::nullopt;
    requireEqual(input[*axis], {op->getNumResults()});
    SymbolicShape shape = input;
    shape.erase(shape.begin() + *axis);
    return shape;
  }

  Result split() {
    SymbolicShape shape = operands.back();
    std::optional<size_t> axis = axisOperand(0, shape.size());
    if (!axis)
      return std::nullopt;
    shape[*axis] = quotientOf(shape[*axis], op->getNumResults());
    return shape;
  }

  /// The results have different shapes, so this rule adds them to `relations` itself.
  Result splitV() {
    auto lengths = integers(1);
    std::optional<size_t> axis = axisOperand(2, input.size());
    if (!axis || !lengths)
      return std::nullopt;
    if (!llvm::is_contained(*lengths, -1))
      requireEqual(input[*axis], {llvm::sum_of(*lengths)});
    for (int64_t length : *lengths)
      relations.results.emplace_back(input)[*axis] =
          length == -1 ? derivedFrom(input[*axis]) : SymbolicSize{length};
    return std::nullopt;
  }

private:
  /// Returns the shape given by a `pack` of scalars, some of which may be constants.
  Result packedShape() {
    auto pack = operands.size() > 1 ? op->getOperand(1).getDefiningOp<Operator>() : nullptr;
    if (!pack || pack.getBuiltinName() != "pack")
      return std::nullopt;
    return llvm::map_to_vector<6>(pack->getOperands(), [](Value part) {
      auto size = constantIntegers(part);
      return size && size->size() == 1 && size->front() > 0 ? SymbolicSize{size->front()}
                                                            : kChanging;
    });
  }

  SymbolicShape without(ArrayRef<bool> axes, bool keepsOnes) const {
    SymbolicShape shape;
    for (auto [size, isListed] : llvm::zip_equal(input, axes))
      if (!isListed || keepsOnes)
        shape.push_back(isListed ? SymbolicSize{1} : size);
    return shape;
  }

  static std::optional<size_t> axisIn(size_t rank, int64_t axis) {
    auto position = static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
    return position < rank ? std::optional(position) : std::nullopt;
  }

  std::optional<size_t> axisOperand(size_t position, size_t rank) {
    auto axis = integers(position);
    return axis && axis->size() == 1 ? axisIn(rank, axis->front()) : std::nullopt;
  }

  /// For each axis of the input, whether it is listed.
  std::optional<SmallVector<bool>>
  axesAmong(const std::optional<SmallVector<int64_t, 6>> &listed) const {
    if (!listed)
      return std::nullopt;
    SmallVector<bool> axes(input.size());
    for (int64_t stated : *listed) {
      std::optional<size_t> axis = axisIn(input.size(), stated);
      if (!axis)
        return std::nullopt;
      axes[*axis] = true;
    }
    return axes;
  }

  std::optional<SmallVector<int64_t, 6>> integers(size_t operand) {
    return operand < operands.size() ? constantIntegers(op->getOperand(operand)) : std::nullopt;
  }
  static SmallVector<int64_t, 6> integersIn(ArrayAttr list) {
    return llvm::map_to_vector<6>(list.getAsRange<IntegerAttr>(),
                                  [](IntegerAttr n) { return n.getInt(); });
  }
  int64_t option(StringRef name) {
    auto value = op->getAttrOfType<IntegerAttr>(name);
    return value ? value.getValue().getSExtValue() : 0;
  }
  bool flag(StringRef name) { return option(name) != 0; }
  size_t resultRank() { return storedShape(op->getResult(0)).size(); }
  void requireEqual(SymbolicSize a, SymbolicSize b) { relations.equalities.emplace_back(a, b); }

  Operator op;
  ArrayRef<SymbolicShape> operands;
  const SymbolicShape &input;
  SizeRelations &relations;
};

using Rule = Rules::Result (Rules::*)();

llvm::StringMap<Rule> makeRules() {
  llvm::StringMap<Rule> rules;
  auto add = [&](Rule rule, StringRef builtins) {
    for (StringRef builtin : llvm::split(builtins, ' '))
      rules[builtin] = rule;
  };
  add(&Rules::sameAsInput,
      "abs cast ceil cos cumsum dequantize dynamic_update_slice elu exp fake_quant floor gelu "
      "hard_swish l2_normalization leaky_relu local_response_normalization log log_softmax "
      "logical_not logistic neg quantize relu relu6 relu_0_to_1 relu_n1_to_1 reverse_sequence "
      "reverse_v2 round rsqrt sign sin softmax sqrt square tanh zeros_like");
  add(&Rules::broadcastOperands,
      "add atan2 bitwise_xor div equal floor_div floor_mod greater greater_equal less less_equal "
      "logical_and logical_or maximum minimum mul not_equal pow prelu right_shift select_v2 "
      "squared_difference sub");
  add(&Rules::sameAsAllOperands, "add_n");
  add(&Rules::select, "select");
  add(&Rules::fixedShape, "rank shape");
  add(&Rules::convolution, "conv_2d conv_3d depthwise_conv_2d");
  add(&Rules::pool, "average_pool_2d l2_pool_2d max_pool_2d");
  add(&Rules::transposedConvolution, "conv_3d_transpose transpose_conv");
  add(&Rules::fullyConnected, "fully_connected");
  add(&Rules::batchMatMul, "batch_matmul");
  add(&Rules::resize, "resize_bilinear resize_nearest_neighbor");
  add(&Rules::eachAxisAlone, "depth_to_space space_to_depth");
  add(&Rules::reduce,
      "arg_max arg_min mean reduce_all reduce_any reduce_max reduce_min reduce_prod sum");
  add(&Rules::reshape, "reshape");
  add(&Rules::broadcastTo, "broadcast_to");
  add(&Rules::transpose, "transpose");
  add(&Rules::expandDims, "expand_dims");
  add(&Rules::squeeze, "squeeze");
  add(&Rules::tile, "tile");
  add(&Rules::pad, "mirror_pad pad padv2");
  add(&Rules::slice, "slice");
  add(&Rules::stridedSlice, "strided_slice");
  add(&Rules::gather, "gather");
  add(&Rules::gatherNd, "gather_nd");
  add(&Rules::embeddingLookup, "embedding_lookup");
  add(&Rules::concatenation, "concatenation");
  add(&Rules::pack, "pack");
  add(&Rules::unpack, "unpack");
  add(&Rules::split, "split");
  add(&Rules::splitV, "split_v");
  return rules;
}

Rule ruleFor(Operator op) {
  static const llvm::StringMap<Rule> kRules = makeRules();
  return kRules.lookup(op.getBuiltinName());
}

} // namespace

bool hasSizeRule(Operator op) { return ruleFor(op) != nullptr; }

SizeRelations sizeRelationsOf(Operator op, ArrayRef<SymbolicShape> operands) {
  SizeRelations relations;
  Rule rule = ruleFor(op);
  if (!rule || operands.empty() || op->getNumResults() == 0)
    return relations;
  Rules rules(op, operands, relations);
  if (Rules::Result shape = (rules.*rule)())
    relations.results.assign(op->getNumResults(), *shape);
  return relations;
}

bool hasOwnRank(Operator op) {
  if (op.getBuiltinName() == "reshape")
    return llvm::all_of(op->getOperands().drop_front(), isConstant);
  auto keepsRank = op->getAttrOfType<BoolAttr>("keep_num_dims");
  return keepsRank && !keepsRank.getValue();
}

} // namespace tac::tfl
