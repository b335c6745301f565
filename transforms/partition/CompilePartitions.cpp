#include "transforms/partition/Passes.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Opaque.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_COMPILEPARTITIONS
#include "transforms/partition/Passes.h.inc"

namespace {

/// A custom op could neither share state with other partitions, nor run a subgraph.
bool standsAlone(func::FuncOp partition) {
  return partition.getNumResults() > 0 && llvm::all_of(partition.getOps(), [](Operation &op) {
           return (isMemoryEffectFree(&op) || isa<tfl::CustomOp>(op)) && !tfl::controlId(&op) &&
                  tfl::controlPredecessors(&op).empty() &&
                  llvm::none_of(op.getOperands(), tfl::isVariable);
         });
}

void replaceBody(func::FuncOp partition, const Program &program) {
  Operation *end = partition.front().getTerminator();
  OpBuilder builder(end);
  auto custom = tfl::CustomOp::create(builder, partition.getLoc(), end->getOperandTypes(),
                                      partition.getArguments(), program.customCode,
                                      builder.getStringAttr(program.bytes));
  for (auto [old, result] : llvm::zip_equal(end->getOperands(), custom.getResults()))
    tfl::copyIdentity(old, result);
  for (StringRef name : {tfl::kDevice, tfl::kInferenceType})
    custom->setDiscardableAttr(name, partition->getDiscardableAttr(name));
  custom->setDiscardableAttr(tfl::kPartition,
                             builder.getI32IntegerAttr(tfl::partitionNumberOf(partition)));
  end->setOperands(custom.getResults());
  while (Operation *old = custom->getPrevNode())
    old->erase();
}

llvm::Error compilePartitions(ModuleOp module, const System &system) {
  for (const Device &device : system.devices) {
    size_t left = 0;
    for (auto partition : module.getOps<func::FuncOp>()) {
      if (!device.compiler.call || !tfl::isPartition(partition) ||
          tfl::deviceOf(partition) != device.name)
        continue;
      llvm::Expected<std::optional<Program>> program =
          standsAlone(partition) ? device.compiler.call(partition) : std::nullopt;
      if (program && *program && (*program)->customCode.empty())
        program = makeError("its program has no custom code");
      if (!program)
        return makeError("{0} failed on a partition of {1}: {2}", quote(device.compiler.name),
                         device.name, printable(llvm::toString(program.takeError())));
      if (*program)
        replaceBody(partition, **program);
      else
        ++left;
    }
    if (left != 0)
      emitWarning(UnknownLoc::get(module.getContext()))
          << "the ops of " << counted(left, "partition") << " on " << device.name
          << " are not compiled: they have state or bodies, or " << quote(device.compiler.name)
          << " declined them";
  }
  return llvm::Error::success();
}

class CompilePartitions : public PlacementPass<impl::CompilePartitionsBase<CompilePartitions>> {
public:
  using PlacementPass::PlacementPass;

private:
  bool isStage() const override { return false; }

  LogicalResult run(ModuleOp module) override {
    if (llvm::Error error = compilePartitions(module, settings->system))
      return emitError(UnknownLoc::get(&getContext()), llvm::toString(std::move(error)));
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createCompilePartitions(SharedSettings settings) {
  return std::make_unique<CompilePartitions>(std::move(settings));
}

} // namespace tac
