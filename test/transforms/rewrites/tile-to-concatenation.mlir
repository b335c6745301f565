// RUN: tac-opt %s -tac-apply-rewrites=names=tile_to_concatenation -split-input-file | FileCheck %s

// Each repeated axis takes one concatenation.
// CHECK-LABEL: @two_axes
// CHECK: %[[TWICE:.*]] = "tfl.concatenation"(%arg0, %arg0) <{axis = 0 : i32
// CHECK-NEXT: %[[Y:.*]] = "tfl.concatenation"(%[[TWICE]], %[[TWICE]], %[[TWICE]]) <{axis = 2 : i32
// CHECK-NEXT: return %[[Y]]
func.func @two_axes(%x: tensor<2x2x2xf32> {tac.fixed_shape}) -> tensor<4x2x6xf32> {
  %times = arith.constant dense<[2, 1, 3]> : tensor<3xi32>
  %0 = "tfl.tile"(%x, %times) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<4x2x6xf32>
  return %0 : tensor<4x2x6xf32>
}

// -----

// A tile of more than 32 copies stays.
// CHECK-LABEL: @many_copies
// CHECK: "tfl.tile"
func.func @many_copies(%x: tensor<2xf32> {tac.fixed_shape}) -> tensor<66xf32> {
  %times = arith.constant dense<33> : tensor<1xi32>
  %0 = "tfl.tile"(%x, %times) : (tensor<2xf32>, tensor<1xi32>) -> tensor<66xf32>
  return %0 : tensor<66xf32>
}
