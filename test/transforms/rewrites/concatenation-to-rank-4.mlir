// RUN: tac-opt %s -tac-apply-rewrites=names=concatenation_to_rank_4 -split-input-file | FileCheck %s

// The operands get leading axes of size 1, and the axis moves with them.
// CHECK-LABEL: @rank_1
// CHECK: %[[X:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x1x1x2xf32>
// CHECK: %[[Y:.*]] = "tfl.reshape"(%arg1, {{.*}} -> tensor<1x1x1x3xf32>
// CHECK: %[[JOINED:.*]] = "tfl.concatenation"(%[[X]], %[[Y]]) <{axis = 3 : i32
// CHECK: "tfl.reshape"(%[[JOINED]], {{.*}} -> tensor<5xf32>
func.func @rank_1(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<5xf32> {
  %0 = "tfl.concatenation"(%x, %y) {axis = 0 : i32, fused_activation_function = "NONE"}
      : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

// An op of a higher rank stays.
// CHECK-LABEL: @rank_5
// CHECK-NEXT: "tfl.concatenation"(%arg0, %arg0)
func.func @rank_5(%x: tensor<1x2x2x2x2xf32>) -> tensor<2x2x2x2x2xf32> {
  %0 = "tfl.concatenation"(%x, %x) {axis = 0 : i32, fused_activation_function = "NONE"}
      : (tensor<1x2x2x2x2xf32>, tensor<1x2x2x2x2xf32>) -> tensor<2x2x2x2x2xf32>
  return %0 : tensor<2x2x2x2x2xf32>
}
