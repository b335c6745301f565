// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Only the last query is multiplied, but with all keys.
// CHECK-LABEL: @last_query
// CHECK: %[[ROW:.*]] = "tfl.slice"(%arg0, {{.*}} -> tensor<1x4xf32>
// CHECK-NEXT: %[[SCORES:.*]] = "tfl.batch_matmul"(%[[ROW]], %arg1) {{.*}} -> tensor<1x8xf32>
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%[[SCORES]])
// CHECK-NEXT: return %[[Y]]
!scores = tensor<8x8xf32>
!sizes = tensor<2xi32>
func.func @last_query(%q: tensor<8x4xf32> {tac.fixed_shape}, %k: tensor<4x8xf32> {tac.fixed_shape}) -> tensor<1x8xf32> {
  %begin = arith.constant dense<[7, 0]> : !sizes
  %size = arith.constant dense<[1, 8]> : !sizes
  %0 = "tfl.batch_matmul"(%q, %k) : (tensor<8x4xf32>, tensor<4x8xf32>) -> !scores
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (!scores) -> !scores
  %2 = "tfl.slice"(%1, %begin, %size) : (!scores, !sizes, !sizes) -> tensor<1x8xf32>
  return %2 : tensor<1x8xf32>
}

// -----

// A softmax needs every column.
// CHECK-LABEL: @one_column
// CHECK: "tfl.softmax"{{.*}} -> tensor<8x8xf32>
!scores = tensor<8x8xf32>
!sizes = tensor<2xi32>
func.func @one_column(%q: tensor<8x4xf32> {tac.fixed_shape}, %k: tensor<4x8xf32> {tac.fixed_shape}) -> tensor<8x1xf32> {
  %begin = arith.constant dense<0> : !sizes
  %size = arith.constant dense<[8, 1]> : !sizes
  %0 = "tfl.batch_matmul"(%q, %k) : (tensor<8x4xf32>, tensor<4x8xf32>) -> !scores
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (!scores) -> !scores
  %2 = "tfl.slice"(%1, %begin, %size) : (!scores, !sizes, !sizes) -> tensor<8x1xf32>
  return %2 : tensor<8x1xf32>
}

// -----

// Another user needs all rows.
// CHECK-LABEL: @other_user
// CHECK: "tfl.batch_matmul"(%arg0, %arg1)
!scores = tensor<8x8xf32>
!sizes = tensor<2xi32>
func.func @other_user(%q: tensor<8x4xf32> {tac.fixed_shape}, %k: tensor<4x8xf32> {tac.fixed_shape}) -> (tensor<1x8xf32>, !scores) {
  %begin = arith.constant dense<0> : !sizes
  %size = arith.constant dense<[1, 8]> : !sizes
  %0 = "tfl.batch_matmul"(%q, %k) : (tensor<8x4xf32>, tensor<4x8xf32>) -> !scores
  %1 = "tfl.slice"(%0, %begin, %size) : (!scores, !sizes, !sizes) -> tensor<1x8xf32>
  return %1, %0 : tensor<1x8xf32>, !scores
}
