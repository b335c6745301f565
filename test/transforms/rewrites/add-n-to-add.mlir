// RUN: tac-opt %s -tac-apply-rewrites=names=add_n_to_add -split-input-file | FileCheck %s

// The terms are added from left to right.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[PAIR:.*]] = tfl.add %arg0, %arg1
// CHECK-NEXT: %[[ALL:.*]] = tfl.add %[[PAIR]], %arg2
// CHECK-NEXT: return %[[ALL]]
!f = tensor<4xf32>
func.func @floats(%x: !f, %y: !f, %z: !f) -> !f {
  %0 = "tfl.add_n"(%x, %y, %z) : (!f, !f, !f) -> !f
  return %0 : !f
}

// -----

// A quantized partial sum could saturate, so the op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.add_n
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q, %y: !q, %z: !q) -> !q {
  %0 = "tfl.add_n"(%x, %y, %z) : (!q, !q, !q) -> !q
  return %0 : !q
}
