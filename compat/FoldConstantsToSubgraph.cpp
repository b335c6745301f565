#include "compat/Passes.h"
#include "transforms/partition/FoldConstants.h"
#include "transforms/simplify/Calls.h"

namespace tac::compat {

#define GEN_PASS_DEF_FOLDCONSTANTSTOSUBGRAPH
#include "compat/Passes.h.inc"

namespace {

class FoldConstantsToSubgraph : public impl::FoldConstantsToSubgraphBase<FoldConstantsToSubgraph> {
public:
  using FoldConstantsToSubgraphBase::FoldConstantsToSubgraphBase;

  void runOnOperation() override {
    // TAC leaves it to CSE to merge the copies again, and its output has no marks on them.
    Copier unmarked;
    foldConstants(getOperation(), foldAllConstants, unmarked, /*includesPublic=*/true);
  }
};

} // namespace

} // namespace tac::compat
