// MLIR's own flags show the stages of an ordinary compile, in order.
// RUN: tac-opt %s --config=pixel4 -o %t.mlir -mlir-print-ir-after-all 2>&1 | FileCheck %s --implicit-check-not='IR Dump'
// RUN: tac-opt %s --config=pixel4 -o %t.mlir -mlir-timing 2>&1 | FileCheck %s --check-prefix=TIME

// CHECK: IR Dump After Normalize (tac-normalize)
// CHECK: IR Dump After InlineCalls (tac-inline-calls)
// CHECK: IR Dump After CostSource (tac-cost-source)
// CHECK: IR Dump After Simplify (tac-simplify)
// CHECK: IR Dump After Annotate (tac-annotate)
// CHECK: IR Dump After Enumerate (tac-enumerate)
// CHECK: IR Dump After Solve (tac-solve)
// CHECK: IR Dump After ApplyFormats (tac-apply-formats)
// CHECK: IR Dump After ScheduleDevices
// CHECK: IR Dump After InspectPlacement (tac-inspect-placement)
// CHECK: IR Dump After ApplyPlan (tac-apply-plan)
// CHECK: IR Dump After CheckPlan (tac-check-plan)
// CHECK: IR Dump After PackMemory (tac-pack-memory)
// CHECK: IR Dump After Outline (tac-outline)
// CHECK: IR Dump After FoldConstants (tac-fold-constants)
// CHECK: IR Dump After RemoveDeadArguments (tac-remove-dead-arguments)

// TIME: Execution time report
// TIME: %) Import
// TIME: %) Normalize
// TIME: %) InlineCalls
// TIME: %) CostSource
// TIME: %) Simplify
// TIME: %) Annotate
// TIME: %) Enumerate
// TIME: %) Solve
// TIME: %) ApplyFormats
// TIME: %) ApplyPlan
// TIME: %) CheckPlan
// TIME: %) Outline
// TIME: %) FoldConstants
// TIME: %) RemoveDeadArguments
// TIME: %) Export
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
