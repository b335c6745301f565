// The verdicts here are those of LiteRT's kernels on the same ops.
#include "dialect/Dialect.h"
#include "dialect/KernelLimits.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace tac::tfl {

namespace {

struct Weights {
  std::string shape;
  /// What follows the storage and expressed types in a `quant.uniform`.
  std::string scales = ", 0.5";
  std::string storage = "i4";
  int value = 1;
};

Weights inBlocks(int rows, int columns, int size, StringRef scale = "0.5") {
  std::vector<std::string> row(columns / size, scale.str());
  std::vector<std::string> scales(rows, "{" + llvm::join(row, ", ") + "}");
  return {llvm::formatv("{0}x{1}", rows, columns),
          ":{0:1, 1:" + std::to_string(size) + "}, {" + llvm::join(scales, ", ") + "}"};
}

/// Returns the limit that the op is past. It reads %x, %ids, %none and the weights %w of type !w.
std::string verdict(const Weights &weights, StringRef input, StringRef op) {
  std::string text =
      llvm::formatv(R"(
    !w = tensor<{0}x!quant.uniform<{1}:f32{2}>>
    !x = {3}
    func.func @main(%x: !x, %ids: tensor<1xi32>) {{
      %none = "tfl.no_value"() {{value} : () -> none
      %w = "tfl.pseudo_qconst"() {{qtype = !w, value = dense<{4}> : tensor<{0}x{1}>} : () -> !w
      %0 = {5}
      return
    })",
                    weights.shape, weights.storage, weights.scales, input, weights.value, op);
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(text, ParserConfig(&context, /*verifyAfterParse=*/false));
  std::string limit = "no op";
  if (module)
    module->walk([&](Operator own) { limit = exceededKernelLimit(own); });
  return limit;
}

std::string dense(const Weights &weights) {
  return verdict(weights, "tensor<?x?xf32>",
                 R"("tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE",
                    keep_num_dims = false, weights_format = "DEFAULT"} : (!x, !w, none) -> !x)");
}

std::string lookup(const Weights &weights) {
  return verdict(weights, "tensor<?x?xf32>",
                 R"("tfl.embedding_lookup"(%ids, %w) : (tensor<1xi32>, !w) -> !x)");
}

std::string depthwise(StringRef element) {
  return verdict({"1x1x1x1"}, ("tensor<1x1x1x1x" + element + ">").str(),
                 R"("tfl.depthwise_conv_2d"(%x, %w, %none) {fused_activation_function = "NONE",
                    padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32,
                    depth_multiplier = 1 : i32, dilation_h_factor = 1 : i32,
                    dilation_w_factor = 1 : i32} : (!x, !w, none) -> !x)");
}

bool says(StringRef limit, StringRef part) { return limit.contains(part); }

} // namespace

TEST(WeightLimits, DenseBlocks) {
  EXPECT_EQ(dense(inBlocks(4, 32, 32)), "");
  EXPECT_EQ(dense(inBlocks(5, 64, 16)), "");
  EXPECT_EQ(dense(inBlocks(4, 64, 32, "6.0e-8")), "");
  EXPECT_PRED2(says, dense(inBlocks(3, 64, 32)), "4 or more rows");
  EXPECT_PRED2(says, dense(inBlocks(4, 16, 16)), "32 or more");
  EXPECT_PRED2(says, dense(inBlocks(4, 48, 32)), "whole blocks");
  EXPECT_PRED2(says, dense(inBlocks(4, 64, 32, "1.0e-8")), "a scale is zero");
  EXPECT_PRED2(says, dense(inBlocks(4, 64, 32, "1.0e5")), "out of its type's range");
}

TEST(WeightLimits, DenseRows) {
  EXPECT_EQ(dense({"3x33"}), "");
  EXPECT_EQ(dense({.shape = "3x65536", .value = -3}), "");
  EXPECT_PRED2(says, dense({.shape = "3x65536", .value = -8}), "long row");
  EXPECT_PRED2(says, dense({"3x32", ", 0.5:1"}), "zero points");
}

TEST(WeightLimits, Tables) {
  EXPECT_EQ(lookup({"2x6", ":0, {0.5, 0.25}"}), "");
  EXPECT_EQ(lookup({"2x7", ":0, {0.5, 0.25}", "i8"}), "");
  EXPECT_EQ(lookup(inBlocks(1, 6, 2)), "");
  EXPECT_PRED2(says, lookup({"2x7"}), "within a byte");
  EXPECT_PRED2(says, lookup(inBlocks(2, 6, 3)), "even size");
  EXPECT_PRED2(says, lookup({"4x2", ":1, {0.5, 0.25}", "i8"}), "one for each row");
  EXPECT_PRED2(says, lookup({"2x4", ":0, {0.5, 0.25:3}", "i8"}), "no zero points");
}

TEST(WeightLimits, DepthwiseNeedsInt8Data) {
  EXPECT_EQ(depthwise("!quant.uniform<i8:f32, 0.5>"), "");
  EXPECT_PRED2(says, depthwise("!quant.uniform<i16:f32, 0.5>"), "need int8 data");
  EXPECT_PRED2(says, depthwise("f32"), "need int8 data");
}

} // namespace tac::tfl
