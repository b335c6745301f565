#include "transforms/memory/PackMemory.h"

#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "transforms/memory/Lifetimes.h"
#include "transforms/memory/Passes.h"

using namespace mlir;

namespace tac::memory {

#define GEN_PASS_DEF_PACKMEMORY
#include "transforms/memory/Passes.h.inc"

static void setOffset(Value tensor, IntegerAttr offset) {
  if (tfl::TensorFacts facts = tfl::factsOf(tensor); facts.arenaOffset != offset) {
    facts.arenaOffset = offset;
    tfl::setFacts(tensor, facts);
  }
}

void dropOffsets(ModuleOp module) {
  auto entries = tfl::metadataOf(module);
  llvm::erase_if(entries, [](tfl::MetadataEntry own) { return own.name == tfl::kArenaPlanEntry; });
  if (entries.empty())
    module->removeAttr(tfl::kMetadata);
  else
    module->setAttr(tfl::kMetadata, tfl::writeRecords(module.getContext(), entries));
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    for (Value argument : function.getArguments())
      setOffset(argument, nullptr);
    for (Operation &op : function.getOps())
      for (Value result : op.getResults())
        setOffset(result, nullptr);
  }
}

namespace {

class PackMemory : public impl::PackMemoryBase<PackMemory> {
public:
  explicit PackMemory(SharedSettings settings) : settings(std::move(settings)) {}

private:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Rules rules = settings ? Rules(settings->system) : Rules();
    // The runtime would give room to a tensor that nothing uses.
    if (rules.arena)
      module.walk([](tfl::EmptyOp empty) {
        if (empty->use_empty())
          empty->erase();
      });
    if (!rules.packs || tfl::hasMetadata(module, tfl::kArenaPlanEntry))
      return;
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return signalPassFailure();
    int64_t before = footprintOf(*subgraphs, rules).peakBytes;
    Lifetimes lifetimes(*subgraphs, rules, /*shares=*/true);
    packTightly(lifetimes.buffers);
    if (extentOf(lifetimes.buffers) >= std::min<int64_t>(before, INT32_MAX))
      return;

    // Scratch has no offset in the file. The runtime finds the gaps that were left for it.
    Builder builder(module);
    for (auto [buffer, tensors] : llvm::zip_equal(lifetimes.buffers, lifetimes.tensors))
      for (Value tensor : tensors)
        setOffset(tensor, builder.getI32IntegerAttr(static_cast<int32_t>(buffer.offset)));
    auto entries = tfl::metadataOf(module);
    entries.push_back({.name = builder.getStringAttr(tfl::kArenaPlanEntry)});
    module->setAttr(tfl::kMetadata, tfl::writeRecords(module.getContext(), entries));
    if (footprintOf(*subgraphs, rules).peakBytes >= before)
      dropOffsets(module);
  }

  SharedSettings settings;
};

} // namespace

std::unique_ptr<Pass> createPackMemory(SharedSettings settings) {
  return std::make_unique<PackMemory>(std::move(settings));
}

} // namespace tac::memory
