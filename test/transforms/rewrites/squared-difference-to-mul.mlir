// RUN: tac-opt %s -tac-apply-rewrites=names=squared_difference_to_mul -split-input-file | FileCheck %s

// The difference is multiplied by itself.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[D:.*]] = tfl.sub %arg0, %arg1
// CHECK-NEXT: %[[Y:.*]] = tfl.mul %[[D]], %[[D]]
// CHECK-NEXT: return %[[Y]]
!f = tensor<4xf32>
func.func @floats(%x: !f, %y: !f) -> !f {
  %0 = "tfl.squared_difference"(%x, %y) : (!f, !f) -> !f
  return %0 : !f
}

// -----

// A quantized op is left to quantized_squared_difference_to_mul.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.squared_difference
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q, %y: !q) -> !q {
  %0 = "tfl.squared_difference"(%x, %y) : (!q, !q) -> !q
  return %0 : !q
}
