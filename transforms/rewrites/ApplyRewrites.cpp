#include "transforms/rewrites/Passes.h"

#include "dialect/decomp/Ops.h"
#include "transforms/rewrites/Catalog.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_APPLYREWRITES
#include "transforms/rewrites/Passes.h.inc"

namespace {

class ApplyRewrites : public impl::ApplyRewritesBase<ApplyRewrites> {
public:
  using ApplyRewritesBase::ApplyRewritesBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<decomp::DecompDialect>();
  }

  void runOnOperation() override {
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(getOperation());
    if (failed(subgraphs))
      return signalPassFailure();
    RewriteContext context{tfl::Resizing(*subgraphs)};
    RewriteCatalog catalog(getContext());
    for (const std::string &name : names) {
      llvm::Expected<RewriteCatalog::List> rewrites = catalog.resolve(name);
      if (!rewrites) {
        emitError(UnknownLoc::get(&getContext()), llvm::toString(rewrites.takeError()));
        return signalPassFailure();
      }
      for (const Rewrite *rewrite : *rewrites)
        rewrite->applyEverywhere(getOperation(), context);
    }
  }
};

} // namespace

} // namespace tac
