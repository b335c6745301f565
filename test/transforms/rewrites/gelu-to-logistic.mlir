// RUN: tac-opt %s -tac-apply-rewrites=names=gelu_to_logistic -split-input-file | FileCheck %s

// The approximate form becomes x * logistic(x * (a * x^2 + b)), with a clamp on the logit.
// CHECK-LABEL: @approximate
// CHECK: %[[SQUARE:.*]] = tfl.mul %arg0, %arg0
// CHECK: %[[PRODUCT:.*]] = tfl.mul(%[[SQUARE]],
// CHECK-NEXT: %[[SLOPE:.*]] = tfl.add(%[[PRODUCT]],
// CHECK-NEXT: %[[CLAMPED:.*]] = tfl.mul %arg0, %[[SLOPE]] {fused_activation_function = "RELU_N1_TO_1"
// CHECK: %[[LOGIT:.*]] = tfl.mul(%[[CLAMPED]],
// CHECK-NEXT: %[[GATE:.*]] = "tfl.logistic"(%[[LOGIT]])
// CHECK-NEXT: tfl.mul %arg0, %[[GATE]]
!f = tensor<4xf32>
func.func @approximate(%x: !f) -> !f {
  %0 = "tfl.gelu"(%x) {approximate = true} : (!f) -> !f
  return %0 : !f
}

// -----

// The exact form needs a polynomial of degree six.
// CHECK-LABEL: @exact
// CHECK-COUNT-6: tfl.add
// CHECK-NEXT: tfl.mul %arg0,
// CHECK: tfl.logistic
!f = tensor<4xf32>
func.func @exact(%x: !f) -> !f {
  %0 = "tfl.gelu"(%x) : (!f) -> !f
  return %0 : !f
}

// -----

// A quantized op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.gelu
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q) -> !q {
  %0 = "tfl.gelu"(%x) : (!q) -> !q
  return %0 : !q
}
