// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_mean_in_two_steps -split-input-file | FileCheck %s

// The last axis is reduced first, at the input's scale.
// CHECK-LABEL: @quantized
// CHECK: %[[ROWS:.*]] = "tfl.mean"(%arg0, {{.*}} -> tensor<1x4x1x3x!quant.uniform<i8:f32, 1.000000e+00>>
// CHECK: "tfl.mean"(%[[ROWS]], {{.*}} -> tensor<1x3x!quant.uniform<i8:f32, 5.000000e-01>>
!half = !quant.uniform<i8:f32, 0.5>
!one = !quant.uniform<i8:f32, 1.0>
func.func @quantized(%x: tensor<1x4x6x3x!one>) -> tensor<1x3x!half> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<1x4x6x3x!one>, tensor<2xi32>) -> tensor<1x3x!half>
  return %0 : tensor<1x3x!half>
}

// -----

// A float mean is left to mean_in_two_steps.
// CHECK-LABEL: @floats
// CHECK: "tfl.mean"(%arg0, {{.*}} -> tensor<1x3xf32>
func.func @floats(%x: tensor<1x4x6x3xf32>) -> tensor<1x3xf32> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<1x4x6x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}
