// RUN: tac-opt %s -tac-apply-rewrites=names=mean_in_two_steps -split-input-file | FileCheck %s

// One axis of 12 is folded into 3x4, and the 4 is reduced first.
// CHECK-LABEL: @folded
// CHECK: %[[FOLDED:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x3x4x1xf32>
// CHECK: %[[ROWS:.*]] = "tfl.mean"(%[[FOLDED]], {{.*}} -> tensor<1x3x1x1xf32>
// CHECK: %[[ALL:.*]] = "tfl.mean"(%[[ROWS]], {{.*}} -> tensor<1x1x1x1xf32>
// CHECK: "tfl.reshape"(%[[ALL]], {{.*}} -> tensor<1xf32>
func.func @folded(%x: tensor<1x12xf32> {tac.fixed_shape}) -> tensor<1xf32> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.mean"(%x, %axis) {keep_dims = false} : (tensor<1x12xf32>, tensor<1xi32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// -----

// An axis of prime length cannot be folded, so the op stays.
// CHECK-LABEL: @prime
// CHECK: "tfl.mean"(%arg0, {{.*}} -> tensor<1xf32>
func.func @prime(%x: tensor<1x13xf32> {tac.fixed_shape}) -> tensor<1xf32> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.mean"(%x, %axis) {keep_dims = false} : (tensor<1x13xf32>, tensor<1xi32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
