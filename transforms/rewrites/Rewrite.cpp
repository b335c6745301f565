#include "transforms/rewrites/Rewrite.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "transforms/rewrites/BuiltIns.h"
#include "transforms/rewrites/Checks.h"

using namespace mlir;

namespace tac {

static bool hasPlainTensorsAndOrder(tfl::Operator op) {
  bool areTensorsPlain = true;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    areTensorsPlain &= hasUsableShape(tensor.value) && !tfl::isVariable(tensor.value);
  });
  return areTensorsPlain && !tfl::expandsConstant(op) && !tfl::controlId(op) &&
         tfl::controlPredecessors(op).empty() && !op->hasAttr(tfl::kOptionsTable);
}

bool isRestatable(tfl::Operator op) {
  return hasPlainTensorsAndOrder(op) && isMemoryEffectFree(op);
}

SmallVector<tfl::Operator> Rewrite::opsWith(tfl::Operator op) const {
  if ((!builtins.empty() && !llvm::is_contained(builtins, op.getBuiltinName())) ||
      (isFor && !isFor(op)))
    return {};
  return group ? group(op) : SmallVector<tfl::Operator>{op};
}

std::unique_ptr<Restatement> Rewrite::restate(ArrayRef<tfl::Operator> ops,
                                              const RewriteContext &context,
                                              std::string *whyNot) const {
  auto refuse = [&](StringRef reason) {
    if (whyNot)
      *whyNot = reason.empty() ? "it has another form than the rewrite takes" : reason.str();
    return nullptr;
  };
  auto mayRestate = [&](tfl::Operator op) {
    bool isVouchedFor = !builtins.empty() &&
                        llvm::is_contained({"custom", "stablehlo_composite"}, op.getBuiltinName());
    return isVouchedFor ? hasPlainTensorsAndOrder(op) : isRestatable(op);
  };
  if (ops.empty() || !llvm::all_of(ops, mayRestate))
    return refuse("it has state or a control edge, or a tensor that is empty or of unknown rank");
  // Each rewrite counts axes by the stored rank.
  auto canChangeRank = [&](Value tensor) { return context.resizing.canChangeRank(tensor); };
  for (tfl::Operator op : ops)
    if (llvm::any_of(op->getOperands(), canChangeRank) ||
        llvm::any_of(op->getResults(), canChangeRank))
      return refuse(kReliesOnSize);

  auto buildInto = [&](Restatement &out) {
    return llvm::all_of(ops, [&](tfl::Operator op) {
      return succeeded(build(op, out)) && succeeded(out.finishOp());
    });
  };
  auto out = std::make_unique<Restatement>(ops, name, context, sizeTracking);
  if (!buildInto(*out))
    return refuse(out->whyDeclined());
  auto buildsTheSame = [&] {
    Restatement probe(ops, name, context, sizeTracking);
    return buildInto(probe) && areSameButForShapes(out->newBlock(), probe.newBlock());
  };
  if (sizeTracking == SizeTracking::Probed &&
      !holdsAtOtherSizes(ops, context.resizing, buildsTheSame))
    return refuse(kReliesOnSize);
  return out;
}

SmallVector<SmallVector<tfl::Operator>, 0> Rewrite::sitesIn(Operation *root) const {
  SmallVector<SmallVector<tfl::Operator>, 0> work;
  llvm::DenseSet<Operation *> seen;
  root->walk([&](tfl::Operator op) {
    // An expansion may be erased with the op that reads it.
    if (seen.contains(op) || tfl::expandsConstant(op))
      return;
    if (SmallVector<tfl::Operator> ops = opsWith(op); !ops.empty())
      seen.insert_range(work.emplace_back(std::move(ops)));
  });
  return work;
}

bool Rewrite::applyEverywhere(Operation *root, const RewriteContext &context) const {
  bool isChanged = false;
  for (ArrayRef<tfl::Operator> ops : sitesIn(root))
    if (std::unique_ptr<Restatement> restated = restate(ops, context)) {
      restated->commit();
      isChanged = true;
    }
  return isChanged;
}

static std::vector<Rewrite> makeBuiltInRewrites() {
  using namespace rewrites;
  auto onFloats = [](auto build) {
    return [build](tfl::Operator op, Restatement &out) {
      return tfl::isQuantized(op->getResult(0)) ? failure() : build(op, out);
    };
  };
  auto quantizedForm = [](const char *name, StringRef builtin, auto build) {
    return Rewrite{name,
                   {builtin},
                   [build](tfl::Operator op, Restatement &out) {
                     return tfl::isQuantized(op->getResult(0)) ? build(op, out) : failure();
                   },
                   /*changesResults=*/true};
  };
  std::vector<Rewrite> all = {
      {"squeeze_to_reshape", {"squeeze"}, toReshape},
      {"expand_dims_to_reshape", {"expand_dims"}, toReshape},
      {"pack_to_concatenation", {"pack"}, toConcatenation},
      {"unpack_to_split", {"unpack"}, unpackToSplit},
      {"unpack_to_slices", {"unpack"}, toSlices},
      {"split_to_slices", {"split", "split_v"}, toSlices},
      {"strided_slice_to_slice", {"strided_slice"}, toSlices},
      {"slice_to_rank_4", {"slice"}, toRank4},
      {"concatenation_to_rank_4", {"concatenation"}, toRank4},
      {.name = "collapse_to_rank_4", .build = collapse, .group = highRankGroup},
      {"padv2_to_pad", {"padv2"}, padV2ToPad},
      {"align_ranks", {"add", "sub", "mul", "div"}, alignRanks},
      {"add_zero_bias", {"conv_2d", "depthwise_conv_2d", "fully_connected"}, addZeroBias},
      {"fully_connected_to_conv", {"fully_connected"}, onFloats(fullyConnectedToConv)},
      {"mean_to_average_pool", {"mean"}, onFloats(meanToAveragePool)},
      {"mean_in_two_steps", {"mean"}, onFloats(meanInTwoSteps)},

      quantizedForm("quantized_fully_connected_to_conv", "fully_connected", fullyConnectedToConv),
      quantizedForm("quantized_sub_to_add", "sub", subToAdd),
      quantizedForm("quantized_squared_difference_to_mul", "squared_difference",
                    squaredDifferenceToMul),
      quantizedForm("quantized_mean_to_average_pool", "mean", meanToAveragePool),
      quantizedForm("quantized_mean_in_two_steps", "mean", meanInTwoSteps),
      quantizedForm("quantized_mean_then_quantize", "mean", meanThenQuantize),
      {.name = "quantized_to_float",
       .build = rewrites::toFloat,
       .changesResults = true,
       .changesTypes = true},
  };
  for (Rewrite &rewrite : all)
    rewrite.sizeTracking = SizeTracking::Stated;
  return all;
}

ArrayRef<Rewrite> builtInRewrites() {
  static const std::vector<Rewrite> all = makeBuiltInRewrites();
  return all;
}

} // namespace tac
