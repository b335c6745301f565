// A partition on an accelerator becomes a composite. One that a composite would break gets a remark.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-place -tac-wrap-composites -split-input-file -verify-diagnostics | FileCheck %s
// RUN: not tac-opt %s -tac-wrap-composites -split-input-file 2>&1 | FileCheck %s --check-prefix=NO-CONFIG
// NO-CONFIG: tac-wrap-composites needs a system; pass --config

// CHECK-LABEL: @wrapped
// CHECK-NEXT: %[[Y:.*]] = "tfl.stablehlo_composite"(%arg0){{.*}}name = "tac.NPU"
// CHECK-NEXT: "tfl.abs"(%[[Y]])
// CHECK: func.func private
// CHECK-NEXT: tfl.neg
// CHECK-NEXT: tfl.add
!f = tensor<4xf32>
func.func @wrapped(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) : (!f) -> !f
  %1 = tfl.add %0, %x {fused_activation_function = "NONE"} : !f
  %2 = "tfl.abs"(%1) : (!f) -> !f
  return %2 : !f
}

// -----

// CHECK-LABEL: @control_edge
// CHECK-NEXT: tfl.neg
// expected-remark @unknown {{1 partition on NPU is not wrapped in a composite, because it contains an op with control edges}}
!f = tensor<4xf32>
func.func @control_edge(%x: !f) -> (!f, !f) {
  %0 = "tfl.neg"(%x) {tfl.control_id = 1 : i32} : (!f) -> !f
  %1 = "tfl.abs"(%x) {tfl.control_after = array<i32: 1>} : (!f) -> !f
  return %0, %1 : !f, !f
}
