// RUN: tac-opt %s -tac-apply-rewrites=names=expand_dims_to_reshape -split-input-file | FileCheck %s

// A negative axis counts from the end of the result.
// CHECK-LABEL: @constant_axis
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.pseudo_const"{{.*}}dense<[2, 3, 1]>
// CHECK-NEXT: "tfl.reshape"(%arg0, %[[SHAPE]])
func.func @constant_axis(%x: tensor<2x3xf32> {tac.fixed_shape}) -> tensor<2x3x1xf32> {
  %axis = arith.constant dense<-1> : tensor<i32>
  %0 = "tfl.expand_dims"(%x, %axis) : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3x1xf32>
  return %0 : tensor<2x3x1xf32>
}

// -----

// An op whose axis is not constant stays.
// CHECK-LABEL: @unknown_axis
// CHECK-NEXT: tfl.expand_dims
func.func @unknown_axis(%x: tensor<2x3xf32> {tac.fixed_shape}, %axis: tensor<i32>) -> tensor<2x3x1xf32> {
  %0 = "tfl.expand_dims"(%x, %axis) : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3x1xf32>
  return %0 : tensor<2x3x1xf32>
}
