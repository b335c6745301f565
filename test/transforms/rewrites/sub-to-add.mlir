// RUN: tac-opt %s -tac-apply-rewrites=names=sub_to_add -split-input-file | FileCheck %s

// x - y becomes x + y * -1, and the add takes the activation.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[MINUS_ONE:.*]] = "tfl.pseudo_const"{{.*}}dense<-1.000000e+00>
// CHECK-NEXT: %[[NEGATED:.*]] = tfl.mul(%arg1, %[[MINUS_ONE]])
// CHECK-NEXT: tfl.add %arg0, %[[NEGATED]] {fused_activation_function = "RELU"
func.func @floats(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tfl.sub %x, %y {fused_activation_function = "RELU"} : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A quantized op is left to quantized_sub_to_add.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.sub %arg0, %arg1
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q, %y: !q) -> !q {
  %0 = tfl.sub %x, %y {fused_activation_function = "RELU"} : !q
  return %0 : !q
}
