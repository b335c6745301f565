// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_gelu_to_logistic -split-input-file | FileCheck %s

// At a coarse scale, x * logistic(1.702 * x) is accurate enough.
// CHECK-LABEL: @linear
// CHECK: %[[LOGIT:.*]] = tfl.mul(%arg0,
// CHECK-NEXT: %[[GATE:.*]] = "tfl.logistic"(%[[LOGIT]]) {{.*}} -> tensor<4x!quant.uniform<i8:f32, 3.906250e-03:-128>>
// CHECK-NEXT: %[[Y:.*]] = tfl.mul(%arg0, %[[GATE]])
// CHECK-NEXT: return %[[Y]]
!q = tensor<4x!quant.uniform<i8:f32, 0.05>>
func.func @linear(%x: !q) -> !q {
  %0 = "tfl.gelu"(%x) {tac.newly_quantized} : (!q) -> !q
  return %0 : !q
}

// -----

// A finer scale needs the cubic logit, x * (a * x^2 + b).
// CHECK-LABEL: @cubic
// CHECK: %[[SQUARE:.*]] = tfl.mul(%arg0, %arg0)
// CHECK: %[[PRODUCT:.*]] = tfl.mul(%[[SQUARE]],
// CHECK: %[[SLOPE:.*]] = tfl.add(%[[PRODUCT]],
// CHECK-NEXT: %[[LOGIT:.*]] = tfl.mul(%arg0, %[[SLOPE]])
// CHECK-NEXT: %[[GATE:.*]] = "tfl.logistic"(%[[LOGIT]])
// CHECK-NEXT: tfl.mul(%arg0, %[[GATE]])
!in = tensor<4x!quant.uniform<i8:f32, 0.02>>
!out = tensor<4x!quant.uniform<i8:f32, 0.011:-112>>
func.func @cubic(%x: !in) -> !out {
  %0 = "tfl.gelu"(%x) {tac.newly_quantized} : (!in) -> !out
  return %0 : !out
}

// -----

// The op stays if neither form is within three steps of the result.
// CHECK-LABEL: @too_fine
// CHECK-NEXT: tfl.gelu
!in = tensor<4x!quant.uniform<i8:f32, 0.05>>
!out = tensor<4x!quant.uniform<i8:f32, 0.001:64>>
func.func @too_fine(%x: !in) -> !out {
  %0 = "tfl.gelu"(%x) {tac.newly_quantized} : (!in) -> !out
  return %0 : !out
}

// -----

// An op that came quantized must keep its bits.
// CHECK-LABEL: @came_quantized
// CHECK-NEXT: tfl.gelu
!q = tensor<4x!quant.uniform<i8:f32, 0.05>>
func.func @came_quantized(%x: !q) -> !q {
  %0 = "tfl.gelu"(%x) : (!q) -> !q
  return %0 : !q
}
