// RUN: tac-opt %s -tac-apply-rewrites=names=squeeze_to_reshape -split-input-file | FileCheck %s

// Only the listed axis is dropped.
// CHECK-LABEL: @listed
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.pseudo_const"{{.*}}dense<[3, 1]>
// CHECK-NEXT: "tfl.reshape"(%arg0, %[[SHAPE]])
func.func @listed(%x: tensor<1x3x1xf32> {tac.fixed_shape}) -> tensor<3x1xf32> {
  %0 = "tfl.squeeze"(%x) {squeeze_dims = [0]} : (tensor<1x3x1xf32>) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// -----

// With no list, a dynamic axis is dropped only when its size is 1, so the op stays.
// CHECK-LABEL: @dynamic
// CHECK-NEXT: tfl.squeeze
func.func @dynamic(%x: tensor<?x3x1xf32>) -> tensor<?x3xf32> {
  %0 = "tfl.squeeze"(%x) : (tensor<?x3x1xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
