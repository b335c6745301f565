#include "transforms/rewrites/Passes.h"

#include "dialect/DynamicSizes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/decomp/Ops.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/simplify/UnusedBodies.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_DECOMPOSE
#include "transforms/rewrites/Passes.h.inc"

namespace {

using Restater = function_ref<std::unique_ptr<Restatement>(ArrayRef<tfl::Operator>)>;

/// Applies `restate` at each site of the rewrite. Returns true if any op was rewritten.
bool restateAll(ModuleOp module, const Rewrite &rewrite, Restater restate) {
  bool isChanged = false;
  llvm::DenseSet<StringAttr> bodies;
  for (ArrayRef<tfl::Operator> ops : rewrite.sitesIn(module))
    if (std::unique_ptr<Restatement> restated = restate(ops)) {
      bodies.insert_range(tfl::bodyNames(tfl::Operator(ops.front())));
      restated->recordOrigin();
      restated->commit();
      isChanged = true;
    }
  eraseBodiesLeftUnused(module, bodies);
  return isChanged;
}

/// Applies each rewrite in turn wherever it matches. Fails if none matches anywhere. `request`
/// names the rewrites in the error message.
llvm::Error force(ModuleOp module, ArrayRef<const Rewrite *> rewrites, StringRef request) {
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return makeError("{0}: the model's offline memory plan has no room for new tensors; decompose "
                     "it before that plan is made",
                     printable(request));
  bool isChanged = false;
  std::string firstObstacle;
  for (const Rewrite *rewrite : rewrites) {
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return makeError("the functions do not form a model");
    llvm::DenseSet<Value> unsized = tfl::runTimeSizesOf(*subgraphs).all;
    RewriteContext context{tfl::Resizing(*subgraphs)};
    size_t left = 0;
    std::string obstacle;
    bool applies = restateAll(module, *rewrite, [&](ArrayRef<tfl::Operator> ops) {
      tfl::Operator op = ops.front();
      std::string reason = "its size depends on the values of the input";
      auto isUnsized = [&](Value result) { return unsized.contains(result); };
      std::unique_ptr<Restatement> restated;
      if (llvm::none_of(op->getResults(), isUnsized) && llvm::none_of(op->getOperands(), isUnsized))
        restated = rewrite->restate(ops, context, &reason);
      if (!restated && left++ == 0)
        obstacle = llvm::formatv("the {0} {1}: {2}", printable(tfl::displayKind(op)),
                                 quote(tfl::opName(op)), reason);
      return restated;
    });
    if (applies && left != 0)
      emitWarning(UnknownLoc::get(module.getContext()))
          << rewrite->name << " leaves " << counted(left, "op") << " as written, such as "
          << obstacle;
    firstObstacle = firstObstacle.empty() ? obstacle : firstObstacle;
    isChanged |= applies;
  }
  if (isChanged)
    return llvm::Error::success();
  if (firstObstacle.empty())
    return makeError("{0} stands for no op of this model; leave it out", printable(request));
  return makeError("{0} fits no op, as with {1}", printable(request), firstObstacle);
}

class Decompose : public impl::DecomposeBase<Decompose> {
public:
  Decompose(std::shared_ptr<RewriteCatalog> catalog, ArrayRef<std::string> requests)
      : catalog(std::move(catalog)) {
    names = requests;
  }

private:
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<decomp::DecompDialect>();
  }

  void runOnOperation() override {
    if (!catalog)
      catalog = std::make_shared<RewriteCatalog>(getContext());
    for (const std::string &request : names) {
      llvm::Expected<RewriteCatalog::List> rewrites = catalog->resolve(request);
      if (llvm::Error error = rewrites ? force(getOperation(), *rewrites, "--decompose=" + request)
                                       : rewrites.takeError()) {
        emitError(UnknownLoc::get(&getContext()), llvm::toString(std::move(error)));
        return signalPassFailure();
      }
    }
  }

  std::shared_ptr<RewriteCatalog> catalog;
};

} // namespace

std::unique_ptr<Pass> createDecompose(std::shared_ptr<RewriteCatalog> catalog,
                                      ArrayRef<std::string> names) {
  return std::make_unique<Decompose>(std::move(catalog), names);
}

} // namespace tac
