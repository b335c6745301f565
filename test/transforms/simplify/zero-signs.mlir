// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// x + 0 turns -0 into +0, which decides the sign of the quotient.
// CHECK-LABEL: @divisor
// CHECK: tfl.add
!f = tensor<4xf32>
func.func @divisor(%x: !f, %y: !f) -> !f {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.add"(%x, %zero) {fused_activation_function = "NONE"} : (!f, tensor<f32>) -> !f
  %1 = "tfl.tanh"(%0) : (!f) -> !f
  %2 = tfl.div %y, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}

// -----

// In a dividend it decides only the sign of a zero.
// CHECK-LABEL: @dividend
// CHECK-NOT: tfl.add
!f = tensor<4xf32>
func.func @dividend(%x: !f, %y: !f) -> !f {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.add"(%x, %zero) {fused_activation_function = "NONE"} : (!f, tensor<f32>) -> !f
  %1 = tfl.div %0, %y {fused_activation_function = "NONE"} : !f
  return %1 : !f
}

// -----

// exp gives 1 for both zeros.
// CHECK-LABEL: @hidden
// CHECK-NOT: tfl.add
!f = tensor<4xf32>
func.func @hidden(%x: !f, %y: !f) -> !f {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.add"(%x, %zero) {fused_activation_function = "NONE"} : (!f, tensor<f32>) -> !f
  %1 = "tfl.exp"(%0) : (!f) -> !f
  %2 = tfl.div %y, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}
