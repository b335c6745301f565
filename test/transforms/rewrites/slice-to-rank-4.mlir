// RUN: tac-opt %s -tac-apply-rewrites=names=slice_to_rank_4 -split-input-file | FileCheck %s

// The input and the bounds get leading axes.
// CHECK-LABEL: @constant_bounds
// CHECK: %[[X:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x1x1x6xf32>
// CHECK-NEXT: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 0, 0, 2]>
// CHECK-NEXT: %[[SIZE:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 1, 1, 3]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.slice"(%[[X]], %[[BEGIN]], %[[SIZE]])
// CHECK: "tfl.reshape"(%[[Y]], {{.*}} -> tensor<3xf32>
func.func @constant_bounds(%x: tensor<6xf32>) -> tensor<3xf32> {
  %begin = arith.constant dense<2> : tensor<1xi32>
  %size = arith.constant dense<3> : tensor<1xi32>
  %0 = "tfl.slice"(%x, %begin, %size) : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// A slice whose beginning is not constant stays.
// CHECK-LABEL: @unknown_begin
// CHECK: "tfl.slice"(%arg0, %arg1,
func.func @unknown_begin(%x: tensor<6xf32>, %begin: tensor<1xi32>) -> tensor<3xf32> {
  %size = arith.constant dense<3> : tensor<1xi32>
  %0 = "tfl.slice"(%x, %begin, %size) : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
