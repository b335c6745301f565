// Passes that lower the memory which a model needs.

include "dialect/PassBase.td"

def OrderForMemory : TacPass<"tac-order-for-memory"> {
  let summary = "Order each subgraph's ops so that the most memory live at once is least";
  let description = [{
    Ops with state keep their order. With `--config`, it counts the scratch of the host's kernels,
    and the results that can share an operand's memory.
  }];
  let constructor = "::tac::memory::createOrderForMemory({})";
}

def Tile : TacPass<"tac-tile"> {
  let summary = "Run the stages of subgraph 0 that make its peak patch by patch";
  let description = [{
    Needs `--config`, for the costs. Only tensors whose sizes are fixed are tiled.
  }];
  let options = [Option<"peak", "peak", "int64_t", "0",
                        "The cheapest tiling within this many bytes, or else the smallest">];
  let constructor = "::tac::memory::createTile({})";
}

def PackMemory : TacPass<"tac-pack-memory"> {
  let summary = "Give each tensor its offset in the host's arena, where that makes the arena smaller";
  let description = [{
    Needs a `--config` whose only device has an `arena`. Export writes the offsets as
    `OfflineMemoryAllocation`. On any host with an arena, it removes unused tensors that have no data.
  }];
  let constructor = "::tac::memory::createPackMemory({})";
}
