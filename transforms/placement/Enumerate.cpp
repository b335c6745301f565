#include "transforms/placement/Passes.h"

#include "transforms/placement/FormatAlternatives.h"
#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_ENUMERATE
#include "transforms/placement/Passes.h.inc"

namespace {

class Enumerate : public PlacementPass<impl::EnumerateBase<Enumerate>> {
public:
  using PlacementPass::PlacementPass;

private:
  LogicalResult run(ModuleOp module) override {
    FailureOr<ModelProblem> model = buildProblem(module, *settings);
    if (failed(model))
      return failure();
    if (show)
      for (size_t node = 0; node < model->variants.size(); ++node)
        showImplementations(*model, node);
    analysis().placement = Placement{std::move(*model), {}};
    return success();
  }

  void showImplementations(const ModelProblem &model, size_t node) {
    Builder builder(&getContext());
    SmallVector<Attribute> lines;
    for (const solver::Choice &choice : model.problem.nodes[node].choices) {
      const Variant &variant = model.variants[node][choice.variant];
      std::string line = settings->system.devices[choice.device].name;
      if (variant.format != kAsWritten)
        line += ", " + model.formats->nameOf(variant.format);
      if (choice.isRewrite)
        line += ", " + (variant.isRemoved ? "removed" : variant.rewrite.rewrite.str());
      if (choice.isAllowed)
        lines.push_back(builder.getStringAttr(
            llvm::formatv("{0}: {1:f1} us", line, toMicroseconds(choice.cost))));
    }
    model.ops[node]->setDiscardableAttr("tac.implementations", builder.getArrayAttr(lines));
  }
};

} // namespace

std::unique_ptr<Pass> createEnumerate(SharedSettings settings) {
  return std::make_unique<Enumerate>(std::move(settings));
}

} // namespace tac
