// RUN: tac-opt %s -tac-apply-rewrites=names=gather_to_slice -split-input-file | FileCheck %s

// The spacing of the indices becomes the stride.
// CHECK-LABEL: @evenly_spaced
// CHECK: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 1]>
// CHECK-NEXT: %[[END:.*]] = "tfl.pseudo_const"{{.*}}dense<[2, 6]>
// CHECK-NEXT: %[[STRIDES:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 2]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.strided_slice"(%arg0, %[[BEGIN]], %[[END]], %[[STRIDES]])
// CHECK-NEXT: return %[[Y]]
func.func @evenly_spaced(%x: tensor<2x8xf32> {tac.fixed_shape}) -> tensor<2x3xf32> {
  %indices = arith.constant dense<[1, 3, 5]> : tensor<3xi32>
  %0 = "tfl.gather"(%x, %indices) {axis = 1 : i32} : (tensor<2x8xf32>, tensor<3xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// An axis that can be resized is taken to its end, whatever its size.
// CHECK-LABEL: @dynamic_batch
// CHECK: "tfl.strided_slice"(%arg0, {{.*}}end_mask = 1 : i32{{.*}} -> tensor<?x3xf32>
func.func @dynamic_batch(%x: tensor<?x8xf32>) -> tensor<?x3xf32> {
  %indices = arith.constant dense<[1, 3, 5]> : tensor<3xi32>
  %0 = "tfl.gather"(%x, %indices) {axis = 1 : i32} : (tensor<?x8xf32>, tensor<3xi32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// -----

// The points of a gather_nd form a grid, which is sliced and then flattened.
// CHECK-LABEL: @grid
// CHECK: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 1]>
// CHECK-NEXT: %[[END:.*]] = "tfl.pseudo_const"{{.*}}dense<[2, 4]>
// CHECK-NEXT: %[[STRIDES:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 2]>
// CHECK-NEXT: %[[GRID:.*]] = "tfl.strided_slice"(%arg0, %[[BEGIN]], %[[END]], %[[STRIDES]])
// CHECK: "tfl.reshape"(%[[GRID]], {{.*}} -> tensor<4xf32>
func.func @grid(%x: tensor<4x4xf32> {tac.fixed_shape}) -> tensor<4xf32> {
  %points = arith.constant dense<[[0, 1], [0, 3], [1, 1], [1, 3]]> : tensor<4x2xi32>
  %0 = "tfl.gather_nd"(%x, %points) : (tensor<4x4xf32>, tensor<4x2xi32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A gather with unevenly spaced indices stays.
// CHECK-LABEL: @uneven
// CHECK: "tfl.gather"
func.func @uneven(%x: tensor<8xf32> {tac.fixed_shape}) -> tensor<3xf32> {
  %indices = arith.constant dense<[1, 3, 6]> : tensor<3xi32>
  %0 = "tfl.gather"(%x, %indices) {axis = 0 : i32} : (tensor<8xf32>, tensor<3xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
