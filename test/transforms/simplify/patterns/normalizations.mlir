// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// The centred tensor gives both the variance and the result.
// CHECK-LABEL: @layer_norm
// CHECK: %[[MEAN:.*]] = "tfl.mean"(%arg0
// CHECK-NEXT: %[[CENTRED:.*]] = {{"?}}tfl.sub{{.*}}%arg0, %[[MEAN]]
// CHECK-NEXT: tfl.mul{{.*}}%[[CENTRED]], %[[CENTRED]]
// CHECK: %[[FACTOR:.*]] = "tfl.rsqrt"
// CHECK-NEXT: %[[Y:.*]] = {{"?}}tfl.mul{{.*}}%[[CENTRED]], %[[FACTOR]]
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @layer_norm(%x: !f) -> !f {
  %last = arith.constant dense<1> : !axes
  %mean = "tfl.mean"(%x, %last) {keep_dims = true} : (!f, !axes) -> !column
  %0 = "tfl.squared_difference"(%x, %mean) : (!f, !column) -> !f
  %1 = "tfl.mean"(%0, %last) {keep_dims = true} : (!f, !axes) -> !column
  %r = "tfl.rsqrt"(%1) : (!column) -> !column
  %2 = tfl.mul %r, %mean {fused_activation_function = "NONE"} : !column
  %3 = "tfl.mul"(%x, %r) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  %4 = "tfl.sub"(%3, %2) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  return %4 : !f
}

// -----

// The two products must share their factor.
// CHECK-LABEL: @two_factors
// CHECK: tfl.squared_difference
!f = tensor<2x3xf32>
func.func @two_factors(%x: !f, %mean: !f, %other: !f) -> !f {
  %r = tfl.squared_difference %x, %mean : !f
  %0 = tfl.mul %x, %r {fused_activation_function = "NONE"} : !f
  %1 = tfl.mul %mean, %other {fused_activation_function = "NONE"} : !f
  %2 = tfl.sub %0, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}
