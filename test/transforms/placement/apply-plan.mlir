// The chosen rewrite is applied, and each op gets its device and partition.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-enumerate -tac-solve -tac-apply-plan | FileCheck %s
// RUN: not tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-enumerate -tac-apply-plan 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-check-plan 2>&1 | FileCheck %s --check-prefix=NO-PLAN
// EARLY: tac-apply-plan must come directly after tac-solve
// NO-PLAN: the module has no plan; run tac-place first

// An offer that no longer holds is an error.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -o %t.mlir
// RUN: not tac-opt %t.mlir --config=%inputs/npu.json --rewrites=off -tac-place 2>&1 | FileCheck %s --check-prefix=STALE
// STALE: the rewrite "add_n_to_add" no longer applies; run tac-annotate again

// CHECK-LABEL: @main
// CHECK-NEXT: tfl.add {{.*}}tac.device = "NPU"{{.*}}tac.origin = {{.*}}"add_n_to_add"{{.*}}tac.partition = 0
// CHECK-NEXT: tfl.add {{.*}}tac.device = "NPU"{{.*}}tac.origin = {{.*}}"add_n_to_add"{{.*}}tac.partition = 0
// CHECK-NEXT: "tfl.abs"{{.*}}tac.device = "CPU", tac.inference_type = "FLOAT", tac.partition = 1
!f = tensor<4xf32>
func.func @main(%x: !f) -> !f {
  %0 = "tfl.add_n"(%x, %x, %x) : (!f, !f, !f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  return %1 : !f
}
