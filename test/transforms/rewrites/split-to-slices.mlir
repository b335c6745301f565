// RUN: tac-opt %s -tac-apply-rewrites=names=split_to_slices -split-input-file | FileCheck %s

// Each part begins where the one before it ends.
// CHECK-LABEL: @equal_parts
// CHECK: "tfl.slice"(%arg0, {{.*}} -> tensor<1x3xf32>
// CHECK: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 3]>
// CHECK: "tfl.slice"(%arg0, %[[BEGIN]], {{.*}} -> tensor<1x3xf32>
func.func @equal_parts(%x: tensor<1x6xf32> {tac.fixed_shape}) -> (tensor<1x3xf32>, tensor<1x3xf32>) {
  %axis = arith.constant dense<1> : tensor<i32>
  %0:2 = "tfl.split"(%axis, %x) {num_splits = 2 : i32} : (tensor<i32>, tensor<1x6xf32>) -> (tensor<1x3xf32>, tensor<1x3xf32>)
  return %0#0, %0#1 : tensor<1x3xf32>, tensor<1x3xf32>
}

// -----

// In a split_v, a size of -1 stands for the rest.
// CHECK-LABEL: @listed_parts
// CHECK: "tfl.slice"(%arg0, {{.*}} -> tensor<1x4xf32>
// CHECK: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 4]>
// CHECK: "tfl.slice"(%arg0, %[[BEGIN]], {{.*}} -> tensor<1x2xf32>
func.func @listed_parts(%x: tensor<1x6xf32> {tac.fixed_shape}) -> (tensor<1x4xf32>, tensor<1x2xf32>) {
  %sizes = arith.constant dense<[-1, 2]> : tensor<2xi32>
  %axis = arith.constant dense<1> : tensor<i32>
  %0:2 = "tfl.split_v"(%x, %sizes, %axis) {num_splits = 2 : i32}
      : (tensor<1x6xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<1x4xf32>, tensor<1x2xf32>)
  return %0#0, %0#1 : tensor<1x4xf32>, tensor<1x2xf32>
}

// -----

// The parts of a dynamic axis have no constant bounds, so the op stays.
// CHECK-LABEL: @dynamic_axis
// CHECK: "tfl.split"
func.func @dynamic_axis(%x: tensor<1x?xf32>) -> (tensor<1x?xf32>, tensor<1x?xf32>) {
  %axis = arith.constant dense<1> : tensor<i32>
  %0:2 = "tfl.split"(%axis, %x) {num_splits = 2 : i32} : (tensor<i32>, tensor<1x?xf32>) -> (tensor<1x?xf32>, tensor<1x?xf32>)
  return %0#0, %0#1 : tensor<1x?xf32>, tensor<1x?xf32>
}
