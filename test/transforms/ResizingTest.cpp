#include "dialect/Resizing.h"
#include "driver/ModuleFiles.h"
#include "transforms/rewrites/Rewrite.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace tac {
namespace {

/// Only the first size of %rows can change. Both sizes of %x can.
constexpr StringLiteral kModel = R"(
func.func @main(%x: tensor<1x8xf32> MARK, %y: tensor<1x3xf32> MARK)
    -> (tensor<1x8xf32>, tensor<1x8xf32>, tensor<8x1xf32>, tensor<3xf32>, tensor<8xf32>) {
  %sizes = arith.constant dense<[-1, 8]> : tensor<2xi32>
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %rows = "tfl.reshape"(%x, %sizes) : (tensor<1x8xf32>, tensor<2xi32>) -> tensor<1x8xf32>
  %0 = "tfl.square"(%x) : (tensor<1x8xf32>) -> tensor<1x8xf32>
  %1 = "tfl.square"(%rows) : (tensor<1x8xf32>) -> tensor<1x8xf32>
  %2 = "tfl.transpose"(%rows, %order) : (tensor<1x8xf32>, tensor<2xi32>) -> tensor<8x1xf32>
  %3 = "tfl.squeeze"(%y) {squeeze_dims = [0]} : (tensor<1x3xf32>) -> tensor<3xf32>
  %4 = "tfl.squeeze"(%rows) : (tensor<1x8xf32>) -> tensor<8xf32>
  return %0, %1, %2, %3, %4
      : tensor<1x8xf32>, tensor<1x8xf32>, tensor<8x1xf32>, tensor<3xf32>, tensor<8xf32>
})";

struct Analysed {
  explicit Analysed(const std::string &mark = "") {
    std::string text = kModel.str();
    for (size_t at = text.find("MARK"); at != std::string::npos; at = text.find("MARK"))
      text.replace(at, 4, mark);
    module = parseSourceString<ModuleOp>(text, context.get());
    main = *module->getOps<func::FuncOp>().begin();
    resizing = tfl::Resizing(tfl::Subgraphs::of(*module).value()); // NOLINT
  }

  Value output(unsigned position) { return main.front().getTerminator()->getOperand(position); }
  bool applies(const Rewrite &rewrite, unsigned position) {
    return rewrite.restate(output(position).getDefiningOp<tfl::Operator>(), {resizing}) != nullptr;
  }

  std::unique_ptr<MLIRContext> context = makeContext();
  OwningOpRef<ModuleOp> module;
  func::FuncOp main;
  tfl::Resizing resizing;
};

/// A plugin's rewrite, which knows nothing of resizing: x * c, with c made from the sizes of x.
Rewrite scalingBy(double (*factor)(const Shape &)) {
  return {.name = "scale", .build = [factor](tfl::Operator op, Restatement &out) {
            Value x = op->getOperand(0);
            Type element = getElementTypeOrSelf(x);
            out.replace(op->getResult(0),
                        out.add("mul", {x, out.splat(factor(shapeOf(x)), {}, element)},
                                out.option("fused_activation_function", "NONE"), shapeOf(x),
                                element));
            return success();
          }};
}

TEST(Resizing, FollowsTheBatchToAnotherAxis) {
  Analysed model;
  EXPECT_FALSE(model.resizing.canChange(model.output(2), 0));
  EXPECT_TRUE(model.resizing.canChange(model.output(2), 1));
  EXPECT_EQ(model.resizing.symbolsOf(model.output(2))[1],
            model.resizing.symbolsOf(model.output(1))[0]);
}

TEST(Resizing, AnOpThatNeedsOneSizeFixesItsInput) {
  Analysed model;
  EXPECT_FALSE(model.resizing.canChange(model.main.getArgument(1), 0));
  EXPECT_TRUE(model.resizing.canChange(model.main.getArgument(1), 1));
}

TEST(Resizing, SqueezingEveryUnitAxisLetsTheRankChange) {
  Analysed model;
  EXPECT_TRUE(model.resizing.canChangeRank(model.output(4)));
  EXPECT_FALSE(model.resizing.canChangeRank(model.output(3)));
}

TEST(Resizing, NothingChangesWithFixedInputs) {
  Analysed model("{tac.fixed_shape}");
  for (unsigned position = 0; position < model.main.getNumResults(); ++position)
    EXPECT_FALSE(model.resizing.canChange(model.output(position)));
}

TEST(Resizing, APluginMayRelyOnFixedSizesOnly) {
  Analysed model;
  Analysed fixed("{tac.fixed_shape}");
  Rewrite byNoSize = scalingBy([](const Shape &) { return 2.0; });
  Rewrite byWidth = scalingBy([](const Shape &s) { return static_cast<double>(s[1].stored); });
  Rewrite byLargeBatch = scalingBy([](const Shape &s) { return s[0].stored > 100 ? 1.0 : 2.0; });
  EXPECT_TRUE(model.applies(byNoSize, 0));
  EXPECT_FALSE(model.applies(byWidth, 0));
  EXPECT_TRUE(model.applies(byWidth, 1));
  EXPECT_FALSE(model.applies(byLargeBatch, 1));
  EXPECT_TRUE(fixed.applies(byWidth, 0));
  EXPECT_EQ(cast<TensorType>(model.output(0).getType()).getShape(), ArrayRef<int64_t>({1, 8}));
}

TEST(Resizing, APluginsReshapeMustLeaveTheBatchFree) {
  auto flattening = [](bool knowsSizes) {
    return Rewrite{.name = "flat", .build = [knowsSizes](tfl::Operator op, Restatement &out) {
                     Value x = op->getOperand(0);
                     Shape flat = {productOf(knowsSizes ? out.shapeOf(x) : shapeOf(x))};
                     out.replace(op->getResult(0), out.addLike(op, out.inShape(x, flat), flat,
                                                               getElementTypeOrSelf(x)));
                     return success();
                   }};
  };
  Analysed model;
  EXPECT_FALSE(model.applies(flattening(false), 1));
  EXPECT_TRUE(model.applies(flattening(true), 1));
  EXPECT_FALSE(model.applies(flattening(true), 0));
}

} // namespace
} // namespace tac
