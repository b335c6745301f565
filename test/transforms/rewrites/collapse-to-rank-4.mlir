// RUN: tac-opt %s -tac-apply-rewrites=names=collapse_to_rank_4 -split-input-file | FileCheck %s

// A channel shuffle goes through rank 5. Height and width move together, so rank 4 is enough.
// CHECK-LABEL: @shuffle
// CHECK: %[[IN:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x20x2x3xf32>
// CHECK: %[[PERM:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 1, 3, 2]>
// CHECK: %[[OUT:.*]] = "tfl.transpose"(%[[IN]], %[[PERM]]){{.*}} -> tensor<1x20x3x2xf32>
// CHECK: "tfl.reshape"(%[[OUT]], {{.*}} -> tensor<1x4x5x6xf32>
func.func @shuffle(%x: tensor<1x4x5x6xf32>) -> tensor<1x4x5x6xf32> {
  %groups = arith.constant dense<[1, 4, 5, 2, 3]> : tensor<5xi32>
  %perm = arith.constant dense<[0, 1, 2, 4, 3]> : tensor<5xi32>
  %image = arith.constant dense<[1, 4, 5, 6]> : tensor<4xi32>
  %0 = "tfl.reshape"(%x, %groups) : (tensor<1x4x5x6xf32>, tensor<5xi32>) -> tensor<1x4x5x2x3xf32>
  %1 = "tfl.transpose"(%0, %perm) : (tensor<1x4x5x2x3xf32>, tensor<5xi32>) -> tensor<1x4x5x3x2xf32>
  %2 = "tfl.reshape"(%1, %image) : (tensor<1x4x5x3x2xf32>, tensor<4xi32>) -> tensor<1x4x5x6xf32>
  return %2 : tensor<1x4x5x6xf32>
}

// -----

// A transpose whose permutation is not constant stays.
// CHECK-LABEL: @unknown_permutation
// CHECK-NEXT: "tfl.transpose"(%arg0, %arg1)
func.func @unknown_permutation(%x: tensor<2x2x2x2x2xf32>, %perm: tensor<5xi32>) -> tensor<2x2x2x2x2xf32> {
  %0 = "tfl.transpose"(%x, %perm) : (tensor<2x2x2x2x2xf32>, tensor<5xi32>) -> tensor<2x2x2x2x2xf32>
  return %0 : tensor<2x2x2x2x2xf32>
}
