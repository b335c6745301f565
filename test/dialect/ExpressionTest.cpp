#include "dialect/expression/Expression.h"

#include "driver/ModuleFiles.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

namespace tac::tfl {
namespace {

constexpr llvm::StringLiteral kModel = R"(
!x = tensor<?x6x!quant.uniform<i8:f32, 0.5:-3>>
!w = tensor<2x6x!quant.uniform<i8:f32:0, {0.25, 0.125}>>
!y = tensor<?x2x!quant.uniform<i8:f32, 2.0>>
func.func @main(%x: !x) -> !y {
  %w = "tfl.pseudo_qconst"() {qtype = !w, value = dense<-7> : tensor<2x6xi8>} : () -> !w
  %none = "tfl.no_value"() {value} : () -> none
  %y = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "RELU",
      keep_num_dims = false, weights_format = "DEFAULT"} : (!x, !w, none) -> !y
  %z = "tfl.tanh"(%y) : (!y) -> !y
  return %z : !y
})";

class Expressions : public testing::Test {
protected:
  EvaluationContext evaluation() const {
    return {*module.get().lookupSymbol<mlir::func::FuncOp>("main").getOps<Operator>().begin()};
  }

  void expectValues(std::initializer_list<std::pair<const char *, const char *>> cases) const {
    for (auto [text, value] : cases)
      EXPECT_EQ(llvm::cantFail(Expression::parse(text)).evaluate(evaluation()).text(), value)
          << text;
  }

  std::unique_ptr<mlir::MLIRContext> context = makeContext();
  mlir::OwningOpRef<mlir::ModuleOp> module =
      mlir::parseSourceString<mlir::ModuleOp>(kModel, context.get());
};

TEST_F(Expressions, FollowPython) {
  expectValues(
      {{"1 + 2 * 3 - 4 / 8", "6.5"},
       {"[-7 // 2, -7 % 2, -2 ** 2, 2 ** -1, 2 ** 3 ** 2]", "[-4, 1, -4, 0.5, 512]"},
       {"[1 < 2 < 2, 1 < 2 <= 2, not 1 == 2, 3 not in [1, 2]]", "[false, true, true, true]"},
       {"1 if 0 else 2 if 0 else 3", "3"},
       {"0 or [] or 'a'", "a"},
       {"[1, 2, 3, 4][1:-1] + [5][:9] + [6][2:]", "[2, 3, 5]"},
       {"[[a * b for a in range(3) if a] for b in [1, 10]]", "[[1, 2], [10, 20]]"},
       {"[max(1, 5, 2), min([4, 3]), product([]), len(x for x in [])]", "[5, 3, 1, 0]"}});
}

TEST_F(Expressions, GiveNullForWhatIsUnknown) {
  expectValues({{"[bias.rank, [1][1], 1 / 0, 'a' < 1, max([])]", "[null, null, null, null, null]"},
                {"[asymmetric_quantize_inputs, bias == null]", "[null, true]"},
                {"sum(sum(range(9999)) for x in range(9999))", "null"}});
  std::string shared = "a18 == a18";
  for (int depth = 18; depth > 0; --depth)
    shared =
        llvm::formatv("any({0} for a{1} in [[a{2}, a{2}, a{2}, a{2}]])", shared, depth, depth - 1);
  shared = "any(" + shared + " for a0 in [1])";
  expectValues({{shared.c_str(), "null"}});
}

TEST_F(Expressions, SeeTheOp) {
  expectValues({{"[input.shape, input.signature, input.dynamic]", "[[1, 6], [-1, 6], true]"},
                {"[input.scale, input.zero_point, filter.scales]", "[0.5, -3, [0.25, 0.125]]"},
                {"[filter.constant, filter.per_axis, sum(filter.values)]", "[true, true, -84]"},
                {"[len(operands), len(tensors), len(activations)]", "[3, 3, 2]"},
                {"[op.kind, op.version, op.macs, op.precision]", "[fully_connected, 4, 12, i8]"},
                {"[result.readers, result.is_output, input.producer]", "[[tanh], false, null]"},
                {"[len(x.readers) == 1 for x in [result, bias]]", "[true, false]"},
                {"[len(result.readers) == 0, len(result.readers) == 2]", "[false, false]"},
                {"[fused_activation_function, keep_num_dims]", "[RELU, false]"}});
}

TEST_F(Expressions, ExplainWithTheValuesThatDecide) {
  Expression condition = llvm::cantFail(
      Expression::parse("keep_num_dims or all(x.shape[-1] > 2 for x in activations)"));
  EXPECT_EQ(condition.explain(evaluation()), "keep_num_dims is false, x.shape[-1] is 2");
}

TEST_F(Expressions, OfVersionRulesAreValid) {
  size_t count = 0;
  for (const auto &entry : opsByBuiltin(*context)) {
    const OperatorFacts &facts = entry.second.getInterface<Operator>()->getFacts();
    for (const VersionRule &rule : facts.versionRules) {
      llvm::Expected<Expression> condition = Expression::parse(rule.condition);
      ASSERT_TRUE(static_cast<bool>(condition)) << rule.condition.str();
      for (llvm::StringRef name : condition->operandAndOptionNames())
        EXPECT_TRUE(llvm::is_contained(facts.operandNames, name) ||
                    llvm::is_contained(entry.second.getAttributeNames(), name))
            << facts.builtin.str() << ": " << name.str();
      ++count;
    }
  }
  EXPECT_GT(count, 100U);
}

} // namespace
} // namespace tac::tfl
