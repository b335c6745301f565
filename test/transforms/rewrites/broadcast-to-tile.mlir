// RUN: tac-opt %s -tac-apply-rewrites=names=broadcast_to_tile -split-input-file | FileCheck %s

// The input is reshaped to the result's rank, and its axes of size 1 are repeated.
// CHECK-LABEL: @floats
// CHECK: %[[ROW:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x3xf32>
// CHECK-NEXT: %[[TIMES:.*]] = "tfl.pseudo_const"{{.*}}dense<[2, 1]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.tile"(%[[ROW]], %[[TIMES]])
// CHECK-NEXT: return %[[Y]]
func.func @floats(%x: tensor<3xf32> {tac.fixed_shape}) -> tensor<2x3xf32> {
  %shape = arith.constant dense<[2, 3]> : tensor<2xi32>
  %0 = "tfl.broadcast_to"(%x, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// Above rank 4, neighbouring axes that are both kept are merged.
// CHECK-LABEL: @rank_5
// CHECK: %[[TILED:.*]] = "tfl.tile"{{.*}}(tensor<2x3x1x30xf32>, tensor<4xi32>) -> tensor<2x3x4x30xf32>
// CHECK: "tfl.reshape"(%[[TILED]], {{.*}} -> tensor<2x3x4x5x6xf32>
func.func @rank_5(%x: tensor<2x3x1x5x6xf32> {tac.fixed_shape}) -> tensor<2x3x4x5x6xf32> {
  %shape = arith.constant dense<[2, 3, 4, 5, 6]> : tensor<5xi32>
  %0 = "tfl.broadcast_to"(%x, %shape) : (tensor<2x3x1x5x6xf32>, tensor<5xi32>) -> tensor<2x3x4x5x6xf32>
  return %0 : tensor<2x3x4x5x6xf32>
}

// -----

// There is no 16-bit kernel for tile, so the copies are concatenated.
// CHECK-LABEL: @shorts
// CHECK: "tfl.concatenation"(%arg0, %arg0) <{axis = 0 : i32
!q = !quant.uniform<i16:f32, 0.5>
func.func @shorts(%x: tensor<1x3x!q> {tac.fixed_shape}) -> tensor<2x3x!q> {
  %shape = arith.constant dense<[2, 3]> : tensor<2xi32>
  %0 = "tfl.broadcast_to"(%x, %shape) : (tensor<1x3x!q>, tensor<2xi32>) -> tensor<2x3x!q>
  return %0 : tensor<2x3x!q>
}

// -----

// The multiples depend on the input's sizes, so the op stays if those can change.
// CHECK-LABEL: @resizable
// CHECK: "tfl.broadcast_to"
func.func @resizable(%x: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %shape = arith.constant dense<[2, 3]> : tensor<2xi32>
  %0 = "tfl.broadcast_to"(%x, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
