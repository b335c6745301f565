// RUN: tac-opt %s -tac-apply-rewrites=names=mean_to_average_pool -split-input-file | FileCheck %s

// The window is the whole image, and a reshape drops the reduced axes.
// CHECK-LABEL: @height_and_width
// CHECK-NEXT: %[[POOL:.*]] = "tfl.average_pool_2d"(%arg0) <{filter_height = 4 : i32, filter_width = 6 : i32
// CHECK: "tfl.reshape"(%[[POOL]], {{.*}} -> tensor<1x3xf32>
func.func @height_and_width(%x: tensor<1x4x6x3xf32> {tac.fixed_shape}) -> tensor<1x3xf32> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<1x4x6x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}

// -----

// A window cannot follow a dynamic height, so the op stays.
// CHECK-LABEL: @dynamic_height
// CHECK: tfl.mean
func.func @dynamic_height(%x: tensor<1x?x6x3xf32>) -> tensor<1x3xf32> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<1x?x6x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}
