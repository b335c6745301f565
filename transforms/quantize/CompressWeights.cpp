// Weight compression: the quantization schemes that change only constants, and so need no
// calibration.
#include "transforms/quantize/Copies.h"
#include "transforms/quantize/QuantizeModel.h"
#include "transforms/quantize/SecondRounding.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "support/Text.h"

#include <cfloat>
#include <map>

using namespace mlir;

namespace tac::quantize {

namespace {

/// Returns the float tensors that the model already quantizes as inputs of integer ops.
SmallVector<Value> tensorsEnteringIntegerOps(ModuleOp module) {
  SmallVector<Value> tensors;
  module.walk([&](tfl::Operator op) {
    if (op.getBuiltinName() == "quantize" && isFloat32(op->getOperand(0)) &&
        llvm::any_of(op->getUsers(), [](Operation *user) {
          return isa<tfl::Operator>(user) && !user->hasTrait<tfl::trait::Converts>();
        }))
      tensors.push_back(op->getOperand(0));
  });
  return tensors;
}

class Compressor {
public:
  Compressor(ModuleOp module, const Options &options, quantization::WeightStore &store)
      : module(module), options(options), store(store), wholeNumbers(module, store) {
    // Keep f32 upstream of integer ops. Any change there flips some roundings, and the flips
    // cascade until the error equals the whole quantization noise, which far exceeds that of f16.
    if (options.scheme == Scheme::Fp16)
      beforeIntegers = opsUpstreamOf(tensorsEnteringIntegerOps(module), module);
  }

  LogicalResult run() {
    OpFormats formats;
    size_t spared = 0;
    module.walk([&](tfl::Operator op) {
      if (!computesOnFloats(op) || isKept(op, options))
        return;
      OpFormat format =
          options.scheme == Scheme::Fp16 ? withF16Constants(op) : withIntegerWeights(op);
      if (llvm::none_of(format.operands, [](const OpFormat::Operand &own) { return own.element; }))
        return;
      if (beforeIntegers.contains(op))
        ++spared;
      else
        formats.insert({op, std::move(format)});
    });
    if (failed(checkSecondRounding(module, formats, options, store)))
      return failure();
    for (const auto &[op, format] : formats)
      apply(cast<tfl::Operator>(op), format);
    tfl::eraseUnreadConstants(replaced);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      finishConversions(function);
    report(spared);
    return success();
  }

private:
  void report(size_t spared) const {
    InFlightDiagnostic note = emitRemark(UnknownLoc::get(ModuleOp(module).getContext()))
                              << "converted " << counted(constants.size(), "constant");
    if (spared != 0)
      note << "; those of " << counted(spared, "op")
           << " stay f32, since integer ops would magnify the change";
    for (const auto &[limit, count] : expandedByLimit)
      note << "; the weights of " << counted(count, "op") << " are expanded on loading (" << limit
           << ")";
  }

  void apply(tfl::Operator op, const OpFormat &format) {
    OpBuilder builder(op);
    bool isDirect = direct.contains(op);
    for (auto [use, own] : llvm::zip_equal(op->getOpOperands(), format.operands)) {
      if (!own.element)
        continue;
      auto &[stored, expanded] = constants[{own.values, own.element, op->getBlock()}];
      if (!stored)
        stored = createConstant(builder, own.values, own.element, use.get());
      if (!expanded && !isDirect)
        expanded = createConversion(builder, stored, builder.getF32Type());
      replaced.push_back(use.get());
      use.set(isDirect ? stored : expanded);
    }
    for (NamedAttribute option : format.options)
      op->setAttr(option.getName(), option.getValue());
    if (isDirect)
      tfl::updateVersion(op, module);
  }

  static OpFormat unchanged(tfl::Operator op) {
    OpFormat format;
    format.operands.resize(op->getNumOperands());
    format.results.resize(op->getNumResults());
    return format;
  }

  void convert(OpFormat &format, OpOperand &use, Type element) {
    format.operands[use.getOperandNumber()] = {
        element, store.convert(use.get(), element, /*isNarrow=*/true)};
  }

  double magnitudeOf(Value constant) {
    return store.ranges(constant, std::nullopt).front().magnitude();
  }

  bool fitsHalf(Value constant) {
    constexpr double kMinNormalHalf = 0x1p-14;
    constexpr double kLargestExactWhole = 2048;
    if (wholeNumbers.mustBeExact(constant) && !wholeNumbers.isAllWhole(constant))
      return false;
    double magnitude = magnitudeOf(constant);
    double most = wholeNumbers.mustBeExact(constant) ? kLargestExactWhole : tfl::kLargestHalf;
    return magnitude == 0 || (magnitude >= kMinNormalHalf && magnitude <= most);
  }

  /// Returns the op's format with its constants in f16. This skips constants that are already
  /// compressed or do not fit in f16, and hybrid ops, whose kernels need a constant bias.
  OpFormat withF16Constants(tfl::Operator op) {
    OpFormat format = unchanged(op);
    for (OpOperand &use : op->getOpOperands())
      if (Value operand = use.get();
          isFloat32(operand) && store.floats(operand) && tfl::isSource(operand.getDefiningOp()) &&
          !tfl::describeTensor(operand).sparsity && tfl::elementCount(operand) > 0 &&
          fitsHalf(operand) && !tfl::isHybrid(op))
        convert(format, use, Float16Type::get(op.getContext()));
    return format;
  }

  /// Returns the op's weight operands, or none unless all of them are worth quantizing.
  SmallVector<OpOperand *> weightsOf(tfl::Operator op) {
    if (op.getQuantizationSpec().weightsAlone == tfl::WeightOnlySupport::Never ||
        op->hasAttr("quant_spec"))
      return {};
    bool hasWeights = llvm::is_contained(op.getFacts().operandRoles, tfl::Role::Weights);
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : op->getOpOperands())
      if (size_t position = use.getOperandNumber();
          isa<TensorType>(use.get().getType()) &&
          (hasWeights ? op.getFacts().operandRole(position) == tfl::Role::Weights : position == 0))
        uses.push_back(&use);
    // A recurrent kernel needs all its weights in one type, so include even its small vectors.
    auto isWorthIt = [&](OpOperand *use) {
      const quantization::FloatConstant *values =
          isFloat32(use->get()) ? store.floats(use->get()) : nullptr;
      return values && magnitudeOf(use->get()) <= FLT_MAX &&
             !wholeNumbers.mustBeExact(use->get()) &&
             (std::cmp_greater_equal(values->count, options.leastElements) ||
              (uses.size() > 1 && values->shape.size() == 1));
    };
    return llvm::all_of(uses, isWorthIt) ? uses : SmallVector<OpOperand *>();
  }

  OpFormat roundWeights(tfl::Operator op, ArrayRef<OpOperand *> weights, bool isPerAxis) {
    OpFormat format = unchanged(op);
    int axis = op.getQuantizationSpec().weightAxis;
    for (OpOperand *use : weights) {
      bool hasAxis =
          isPerAxis && axis >= 0 && std::cmp_less(axis, store.floats(use->get())->shape.size());
      convert(format, *use,
              weightTypeOf(use->get(), hasAxis ? std::optional<size_t>(axis) : std::nullopt, {},
                           options.usesFloatScales, store));
    }
    return format;
  }

  /// Returns the format for a hybrid kernel, which reads integer weights directly. Its bias must be
  /// a plain f32 constant.
  OpFormat hybrid(tfl::Operator op, ArrayRef<OpOperand *> weights, bool isPerAxis) {
    OpFormat format = roundWeights(op, weights, isPerAxis);
    for (OpOperand &use : op->getOpOperands())
      if (op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Bias &&
          isFloat32(use.get()) && store.floats(use.get()) &&
          !tfl::isSource(use.get().getDefiningOp()))
        convert(format, use, Float32Type::get(op.getContext()));
    constexpr StringLiteral kAsymmetric = "asymmetric_quantize_inputs";
    if (llvm::is_contained(op->getName().getAttributeNames(), kAsymmetric))
      format.options.emplace_back(kAsymmetric, BoolAttr::get(op.getContext(), true));
    return format;
  }

  /// Returns the op's format with integer weights. If per-tensor scales violate a limit of the
  /// hybrid kernel, tries per-channel scales. Without a usable hybrid kernel, the op computes in
  /// float on weights that are dequantized at load time.
  OpFormat withIntegerWeights(tfl::Operator op) {
    SmallVector<OpOperand *> weights = weightsOf(op);
    if (!weights.empty() && options.scheme == Scheme::Dynamic &&
        op.getQuantizationSpec().weightsAlone == tfl::WeightOnlySupport::Direct) {
      OpFormat format = hybrid(op, weights, options.isPerAxis);
      std::string limit = format.whyNotRunnable(op);
      if (!limit.empty() && !options.isPerAxis) {
        format = hybrid(op, weights, /*isPerAxis=*/true);
        limit = format.whyNotRunnable(op);
      }
      if (limit.empty()) {
        direct.insert(op);
        return format;
      }
      ++expandedByLimit[limit];
    }
    return roundWeights(op, weights, options.isPerAxis);
  }

  ModuleOp module;
  const Options &options;
  quantization::WeightStore &store;
  WholeNumbers wholeNumbers;
  llvm::DenseSet<Operation *> beforeIntegers;
  /// The ops that become hybrid. All other ops read their new constants through a `dequantize`.
  llvm::DenseSet<Operation *> direct;
  std::map<std::string, size_t> expandedByLimit;
  /// Each new constant, and its `dequantize` if it has one.
  llvm::DenseMap<std::tuple<Attribute, Type, Block *>, std::pair<Value, Value>> constants;
  SmallVector<Value> replaced;
};

} // namespace

LogicalResult compressWeights(ModuleOp module, const Options &options,
                              quantization::WeightStore &store) {
  return Compressor(module, options, store).run();
}

} // namespace tac::quantize
