// RUN: tac-opt %s -tac-apply-rewrites=names=leaky_relu_to_maximum -split-input-file | FileCheck %s

// A slope under 1 gives maximum(x, x * alpha).
// CHECK-LABEL: @gentle
// CHECK-NEXT: %[[ALPHA:.*]] = "tfl.pseudo_const"{{.*}}dense<2.500000e-01>
// CHECK-NEXT: %[[SCALED:.*]] = tfl.mul(%arg0, %[[ALPHA]])
// CHECK-NEXT: "tfl.maximum"(%arg0, %[[SCALED]])
!f = tensor<4xf32>
func.func @gentle(%x: !f) -> !f {
  %0 = "tfl.leaky_relu"(%x) {alpha = 0.25 : f32} : (!f) -> !f
  return %0 : !f
}

// -----

// A slope over 1 gives the minimum.
// CHECK-LABEL: @steep
// CHECK: tfl.minimum
!f = tensor<4xf32>
func.func @steep(%x: !f) -> !f {
  %0 = "tfl.leaky_relu"(%x) {alpha = 2.0 : f32} : (!f) -> !f
  return %0 : !f
}

// -----

// A slope of 0 gives a fused RELU, so that no infinity is multiplied by zero.
// CHECK-LABEL: @flat
// CHECK-NEXT: %[[ONE:.*]] = "tfl.pseudo_const"{{.*}}dense<1.000000e+00>
// CHECK-NEXT: tfl.mul(%arg0, %[[ONE]]) <{fused_activation_function = "RELU"}>
// CHECK-NEXT: return
!f = tensor<4xf32>
func.func @flat(%x: !f) -> !f {
  %0 = "tfl.leaky_relu"(%x) {alpha = 0.0 : f32} : (!f) -> !f
  return %0 : !f
}

// -----

// A quantized op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.leaky_relu
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q) -> !q {
  %0 = "tfl.leaky_relu"(%x) {alpha = 0.25 : f32} : (!q) -> !q
  return %0 : !q
}
