// Passes that give the partitions of a placed model their final form.

include "dialect/PassBase.td"

def Outline : TacPass<"tac-outline"> {
  let summary = "Move each run of consecutive ops on one device into a function";
  let description = [{
    No op changes its place in the order, so there can be no cycle between partitions, and state is
    touched in the same order as before. Resource handles are repeated in each partition that uses
    them. Constants are passed as arguments.
  }];
}

def WrapComposites : TacPass<"tac-wrap-composites"> {
  let summary = "Make a STABLEHLO_COMPOSITE of each partition on an accelerator";
  let description = [{
    Needs `--config`, and `tac-place` before it. A partition that a composite cannot hold safely
    stays as it is, with a remark.
  }];
  let constructor = "::tac::createWrapComposites({})";
}

def FoldConstants : TacPass<"tac-fold-constants"> {
  let summary = "Copy constants into the functions that they are passed to";
  let description = [{
    By default: i32 and i64 constants, and 32-bit quantized biases. A copy shares its bytes with
    the original. An argument is folded only if every caller passes the same constant.
  }];
  let options = [Option<"foldAllConstants", "fold-all-constants", "bool", "false",
                        "Fold every constant, with the ops that expand it">];
}

def RemoveDeadArguments : TacPass<"tac-remove-dead-arguments"> {
  let summary = "Remove unused arguments of called functions, and the constants that fed them";
}

def CompilePartitions : TacPass<"tac-compile-partitions"> {
  let summary = "Replace the ops of each outlined partition by the custom op that its compiler gives";
  let description = "Needs a `--config` whose devices name the compilers of [plugins](plugins.md).";
  let constructor = "::tac::createCompilePartitions({})";
}
