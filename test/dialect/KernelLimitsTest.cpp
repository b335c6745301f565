#include "dialect/KernelLimits.h"
#include "dialect/expression/Expression.h"
#include "targets/OpScope.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace tac::tfl {

TEST(KernelLimits, EachParsesAndNamesWhatItsOpsHave) {
  mlir::MLIRContext context;
  for (const KernelLimit &limit : allKernelLimits()) {
    llvm::Expected<Expression> parsed = Expression::parse(limit.expression);
    ASSERT_TRUE(static_cast<bool>(parsed))
        << limit.expression.str() << llvm::toString(parsed.takeError());
    for (llvm::StringRef builtin : llvm::split(limit.builtins, ' ')) {
      ASSERT_TRUE(opOfBuiltin(builtin, context)) << builtin.str();
      for (llvm::StringRef own : parsed->operandAndOptionNames())
        EXPECT_EQ((OpScope{builtin, context}.faultOf(own)), "") << builtin.str();
    }
    for (llvm::StringRef precision : llvm::split(limit.precisions, ' '))
      EXPECT_TRUE(llvm::is_contained({"i4", "i8", "u8", "i16", "hybrid", "f32"}, precision))
          << precision.str();
  }
  EXPECT_FALSE(allKernelLimits().empty());
}

} // namespace tac::tfl
