// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_mean_to_average_pool -split-input-file | FileCheck %s

// The window is the whole image.
// CHECK-LABEL: @same_scale
// CHECK-NEXT: %[[POOL:.*]] = "tfl.average_pool_2d"(%arg0) <{filter_height = 4 : i32, filter_width = 6 : i32
// CHECK-NEXT: return %[[POOL]]
!one = !quant.uniform<i8:f32, 1.0>
func.func @same_scale(%x: tensor<1x4x6x3x!one> {tac.fixed_shape}) -> tensor<1x1x1x3x!one> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = true} : (tensor<1x4x6x3x!one>, tensor<2xi32>) -> tensor<1x1x1x3x!one>
  return %0 : tensor<1x1x1x3x!one>
}

// -----

// A pool cannot change the scale, so the op stays.
// CHECK-LABEL: @other_scale
// CHECK: tfl.mean
!half = !quant.uniform<i8:f32, 0.5>
!one = !quant.uniform<i8:f32, 1.0>
func.func @other_scale(%x: tensor<1x4x6x3x!one> {tac.fixed_shape}) -> tensor<1x1x1x3x!half> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = true} : (tensor<1x4x6x3x!one>, tensor<2xi32>) -> tensor<1x1x1x3x!half>
  return %0 : tensor<1x1x1x3x!half>
}
