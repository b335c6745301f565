#include "transforms/rewrites/Catalog.h"
#include "driver/ModuleFiles.h"
#include "targets/ConfigFiles.h"
#include "transforms/rewrites/decompose/Library.h"

#include <gtest/gtest.h>

namespace tac {

TEST(Catalog, SkimmedBuiltInsAreWhatTheirFilesParseAs) {
  std::unique_ptr<mlir::MLIRContext> context = makeContext();
  RewriteCatalog catalog(*context);
  size_t position = builtInRewrites().size();
  for (const auto &[file, text] : builtInDecompositions()) {
    auto parsed = decompose::readLibrary(text, file, *context, /*isTolerant=*/false);
    ASSERT_TRUE(static_cast<bool>(parsed)) << llvm::toString(parsed.takeError());
    for (const Rewrite &rewrite : *parsed) {
      ASSERT_LT(position, catalog.builtIns().size());
      const Rewrite &skimmed = *catalog.builtIns()[position++];
      EXPECT_EQ(skimmed.name, rewrite.name);
      EXPECT_EQ(skimmed.builtins, rewrite.builtins);
      EXPECT_EQ(skimmed.changesResults, rewrite.changesResults);
    }
  }
  EXPECT_GT(position, builtInRewrites().size());
  EXPECT_EQ(position, catalog.builtIns().size());
}

} // namespace tac
