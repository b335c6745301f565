// RUN: tac-opt %s -tac-apply-rewrites=names=hard_swish_to_mul -split-input-file | FileCheck %s

// The op becomes x * (relu6(x + 3) * 1/6).
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[THREE:.*]] = "tfl.pseudo_const"{{.*}}dense<3.000000e+00>
// CHECK-NEXT: %[[SIXTH:.*]] = "tfl.pseudo_const"{{.*}}dense<0.166666672>
// CHECK-NEXT: %[[CLIPPED:.*]] = tfl.add(%arg0, %[[THREE]]) <{fused_activation_function = "RELU6"}>
// CHECK-NEXT: %[[GATE:.*]] = tfl.mul(%[[CLIPPED]], %[[SIXTH]])
// CHECK-NEXT: tfl.mul %arg0, %[[GATE]]
func.func @floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.hard_swish"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A quantized op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.hard_swish
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q) -> !q {
  %0 = "tfl.hard_swish"(%x) : (!q) -> !q
  return %0 : !q
}
