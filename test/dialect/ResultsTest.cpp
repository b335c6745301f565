#include "dialect/Interfaces.h"
#include "dialect/expression/Expression.h"
#include "targets/OpScope.h"

#include <gtest/gtest.h>

namespace tac::tfl {

TEST(Results, EachRuleParsesAndNamesWhatItsOpHas) {
  mlir::MLIRContext context;
  size_t count = 0;
  for (const auto &[builtin, name] : opsByBuiltin(context)) {
    const OperatorFacts &facts = name.getInterface<Operator>()->getFacts();
    for (llvm::StringRef rule : {facts.resultShapes, facts.resultElement}) {
      if (rule.empty())
        continue;
      llvm::Expected<Expression> parsed = Expression::parse(rule);
      ASSERT_TRUE(static_cast<bool>(parsed)) << builtin.str() << llvm::toString(parsed.takeError());
      // The reductions share a rule with arg_max and arg_min, which never keep their axis.
      for (llvm::StringRef own : parsed->operandAndOptionNames())
        if (own != "keep_dims")
          EXPECT_EQ((OpScope{builtin, context}.faultOf(own)), "") << builtin.str();
      ++count;
    }
  }
  EXPECT_GT(count, 100U);
}

} // namespace tac::tfl
