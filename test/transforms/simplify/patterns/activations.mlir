// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// x * relu6(x + 3) / 6 is hard_swish.
// CHECK-LABEL: @hard_swish
// CHECK-NEXT: %[[Y:.*]] = "tfl.hard_swish"(%arg0)
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
!s = tensor<f32>
func.func @hard_swish(%x: !f) -> !f {
  %three = arith.constant dense<3.0> : !s
  %six = arith.constant dense<6.0> : !s
  %0 = "tfl.add"(%x, %three) {fused_activation_function = "RELU6"} : (!f, !s) -> !f
  %1 = tfl.mul %x, %0 {fused_activation_function = "NONE"} : !f
  %2 = "tfl.div"(%1, %six) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  return %2 : !f
}

// -----

// The same ops with a slightly different constant are another function.
// CHECK-LABEL: @nearly_hard_swish
// CHECK-NOT: tfl.hard_swish
// CHECK: tfl.div
!f = tensor<2xf32>
!s = tensor<f32>
func.func @nearly_hard_swish(%x: !f) -> !f {
  %three = arith.constant dense<3.001> : !s
  %six = arith.constant dense<6.0> : !s
  %0 = "tfl.add"(%x, %three) {fused_activation_function = "RELU6"} : (!f, !s) -> !f
  %1 = tfl.mul %x, %0 {fused_activation_function = "NONE"} : !f
  %2 = "tfl.div"(%1, %six) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  return %2 : !f
}

// -----

// x * (erf(x / sqrt(2)) + 1) / 2 is the exact gelu, and its Flex op goes with it.
// CHECK-LABEL: @gelu
// CHECK-NEXT: %[[Y:.*]] = "tfl.gelu"(%arg0) <{approximate = false}>
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
!s = tensor<f32>
func.func @gelu(%x: !f) -> !f {
  %root = arith.constant dense<1.41421356> : !s
  %one = arith.constant dense<1.0> : !s
  %two = arith.constant dense<2.0> : !s
  %0 = "tfl.div"(%x, %root) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %1 = "tfl.custom"(%0) {custom_code = "FlexErf"} : (!f) -> !f
  %2 = "tfl.add"(%1, %one) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %3 = tfl.mul %x, %2 {fused_activation_function = "NONE"} : !f
  %4 = "tfl.div"(%3, %two) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  return %4 : !f
}

// -----

// x * logistic(x * (a * x^2 + b)) is the approximate gelu.
// CHECK-LABEL: @approximate_gelu
// CHECK-NEXT: %[[Y:.*]] = "tfl.gelu"(%arg0) <{approximate = true}>
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
!s = tensor<f32>
func.func @approximate_gelu(%x: !f) -> !f {
  %a = arith.constant dense<0.0713548> : !s
  %b = arith.constant dense<1.595769> : !s
  %0 = tfl.mul %x, %x {fused_activation_function = "NONE"} : !f
  %1 = "tfl.mul"(%0, %a) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %2 = "tfl.add"(%1, %b) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %3 = tfl.mul %x, %2 {fused_activation_function = "NONE"} : !f
  %4 = "tfl.logistic"(%3) : (!f) -> !f
  %5 = tfl.mul %x, %4 {fused_activation_function = "NONE"} : !f
  return %5 : !f
}

// -----

// x * logistic(1.702 * x) is close to gelu, but not within rounding.
// CHECK-LABEL: @quick_gelu
// CHECK-NOT: tfl.gelu
// CHECK: tfl.logistic
!f = tensor<2xf32>
!s = tensor<f32>
func.func @quick_gelu(%x: !f) -> !f {
  %a = arith.constant dense<1.702> : !s
  %0 = "tfl.mul"(%x, %a) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %1 = "tfl.logistic"(%0) : (!f) -> !f
  %2 = tfl.mul %x, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}

// -----

// maximum(x, x * alpha) is leaky_relu.
// CHECK-LABEL: @leaky_relu
// CHECK-NEXT: %[[Y:.*]] = "tfl.leaky_relu"(%arg0) <{alpha = 2.500000e-01 : f32}>
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
!s = tensor<f32>
func.func @leaky_relu(%x: !f) -> !f {
  %alpha = arith.constant dense<0.25> : !s
  %0 = "tfl.mul"(%x, %alpha) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %1 = "tfl.maximum"(%x, %0) : (!f, !f) -> !f
  return %1 : !f
}

// -----

// With a slope for each channel, it is prelu.
// CHECK-LABEL: @prelu
// CHECK-NEXT: %[[ALPHA:.*]] = "tfl.pseudo_const"{{.*}}dense<[2.500000e-01, 5.000000e-01]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.prelu"(%arg0, %[[ALPHA]])
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
func.func @prelu(%x: !f {tac.fixed_shape}) -> !f {
  %alpha = arith.constant dense<[0.25, 0.5]> : !f
  %0 = tfl.mul %x, %alpha {fused_activation_function = "NONE"} : !f
  %1 = "tfl.maximum"(%x, %0) : (!f, !f) -> !f
  return %1 : !f
}

// -----

// The ops stay if something else reads an inner result.
// CHECK-LABEL: @inner_result_is_used
// CHECK: tfl.mul
// CHECK-NEXT: tfl.maximum
!f = tensor<2xf32>
!s = tensor<f32>
func.func @inner_result_is_used(%x: !f) -> (!f, !f) {
  %alpha = arith.constant dense<0.25> : !s
  %0 = "tfl.mul"(%x, %alpha) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %1 = "tfl.maximum"(%x, %0) : (!f, !f) -> !f
  return %0, %1 : !f, !f
}

// -----

// This is close to a relu, but has a second kink near zero.
// CHECK-LABEL: @steep_gate
// CHECK-NOT: leaky_relu
// CHECK: tfl.relu_0_to_1
!f = tensor<4xf32>
func.func @steep_gate(%x: !f) -> !f {
  %slope = arith.constant dense<2000.0> : tensor<f32>
  %0 = "tfl.mul"(%x, %slope) {fused_activation_function = "NONE"} : (!f, tensor<f32>) -> !f
  %1 = "tfl.relu_0_to_1"(%0) : (!f) -> !f
  %2 = tfl.mul %x, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}
