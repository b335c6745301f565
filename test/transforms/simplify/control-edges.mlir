// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// When dead ops are erased, the op that ran after them runs after their predecessors instead.
// CHECK-LABEL: @erased_chain
// CHECK-NEXT: tfl.abs{{.*}}tfl.control_id = 0
// CHECK-NEXT: tfl.neg{{.*}}tfl.control_after = array<i32: 0>
// CHECK-NEXT: return
!f = tensor<4xf32>
func.func @erased_chain(%x: !f) -> (!f, !f) {
  %0 = "tfl.abs"(%x) {tfl.control_id = 0 : i32} : (!f) -> !f
  %1 = "tfl.sin"(%x) {tfl.control_id = 1 : i32, tfl.control_after = array<i32: 0>} : (!f) -> !f
  %2 = "tfl.cos"(%x) {tfl.control_id = 2 : i32, tfl.control_after = array<i32: 1>} : (!f) -> !f
  %3 = "tfl.neg"(%x) {tfl.control_after = array<i32: 2>} : (!f) -> !f
  return %0, %3 : !f, !f
}

// -----

// Ops with control edges are not fused.
// CHECK-LABEL: @live_ops
// CHECK-NEXT: tfl.add{{.*}}"NONE"{{.*}}tfl.control_id = 1
// CHECK-NEXT: tfl.relu{{.*}}tfl.control_after = array<i32: 1>
!f = tensor<4xf32>
func.func @live_ops(%x: !f) -> !f {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE", tfl.control_id = 1 : i32} : !f
  %1 = "tfl.relu"(%0) {tfl.control_after = array<i32: 1>} : (!f) -> !f
  return %1 : !f
}
