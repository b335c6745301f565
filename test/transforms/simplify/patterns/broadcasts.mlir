// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// The add broadcasts anyway.
// CHECK-LABEL: @reader_broadcasts
// CHECK-NEXT: tfl.add(%arg0, %arg1)
!row = tensor<3xf32>
!all = tensor<2x3xf32>
!shape = tensor<2xi32>
func.func @reader_broadcasts(%x: !all {tac.fixed_shape}, %y: !row {tac.fixed_shape}) -> !all {
  %shape = arith.constant dense<[2, 3]> : !shape
  %0 = "tfl.broadcast_to"(%y, %shape) : (!row, !shape) -> !all
  %1 = tfl.add %x, %0 {fused_activation_function = "NONE"} : !all
  return %1 : !all
}

// -----

// Here the result has its shape from the broadcast_to alone.
// CHECK-LABEL: @broadcast_gives_shape
// CHECK: %[[WIDE:.*]] = "tfl.broadcast_to"(%arg1,
// CHECK-NEXT: tfl.add(%arg0, %[[WIDE]])
!row = tensor<3xf32>
!all = tensor<2x3xf32>
!shape = tensor<2xi32>
func.func @broadcast_gives_shape(%x: !row {tac.fixed_shape}, %y: !row {tac.fixed_shape}) -> !all {
  %shape = arith.constant dense<[2, 3]> : !shape
  %0 = "tfl.broadcast_to"(%y, %shape) : (!row, !shape) -> !all
  %1 = "tfl.add"(%x, %0) {fused_activation_function = "NONE"} : (!row, !all) -> !all
  return %1 : !all
}

// -----

// Broadcasting puts back a leading axis of size 1, so the reshape that drops it goes.
// CHECK-LABEL: @leading_axis
// CHECK-NEXT: tfl.add(%arg0, %arg1)
!row = tensor<3xf32>
!all = tensor<2x3xf32>
func.func @leading_axis(%x: !all {tac.fixed_shape}, %y: tensor<1x3xf32> {tac.fixed_shape}) -> !all {
  %shape = arith.constant dense<3> : tensor<1xi32>
  %0 = "tfl.reshape"(%y, %shape) : (tensor<1x3xf32>, tensor<1xi32>) -> !row
  %1 = "tfl.add"(%x, %0) {fused_activation_function = "NONE"} : (!all, !row) -> !all
  return %1 : !all
}

// -----

// A reshape that drops a trailing axis stays.
// CHECK-LABEL: @trailing_axis
// CHECK: %[[ROW:.*]] = "tfl.reshape"(%arg1,
// CHECK-NEXT: tfl.add(%arg0, %[[ROW]])
!row = tensor<3xf32>
func.func @trailing_axis(%x: tensor<3x3xf32> {tac.fixed_shape}, %y: tensor<3x1xf32> {tac.fixed_shape}) -> tensor<3x3xf32> {
  %shape = arith.constant dense<3> : tensor<1xi32>
  %0 = "tfl.reshape"(%y, %shape) : (tensor<3x1xf32>, tensor<1xi32>) -> !row
  %1 = "tfl.add"(%x, %0) {fused_activation_function = "NONE"} : (tensor<3x3xf32>, !row) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// -----

// Arithmetic with a scalar moves before the broadcast, where it has fewer elements.
// CHECK-LABEL: @compute_first
// CHECK: %[[SCALED:.*]] = tfl.mul(%arg0, {{.*}} -> tensor<3xf32>
// CHECK-NEXT: "tfl.broadcast_to"(%[[SCALED]],
!row = tensor<3xf32>
!all = tensor<2x3xf32>
!shape = tensor<2xi32>
func.func @compute_first(%x: !row) -> !all {
  %shape = arith.constant dense<[2, 3]> : !shape
  %two = arith.constant dense<2.0> : tensor<f32>
  %0 = "tfl.broadcast_to"(%x, %shape) : (!row, !shape) -> !all
  %1 = "tfl.mul"(%0, %two) {fused_activation_function = "NONE"} : (!all, tensor<f32>) -> !all
  return %1 : !all
}

// -----

// That would take a second broadcast_to if the first has another user.
// CHECK-LABEL: @shared_broadcast
// CHECK: %[[WIDE:.*]] = "tfl.broadcast_to"(%arg0,
// CHECK-NEXT: "tfl.abs"(%[[WIDE]])
!row = tensor<3xf32>
!all = tensor<2x3xf32>
!shape = tensor<2xi32>
func.func @shared_broadcast(%x: !row) -> (!all, !all) {
  %shape = arith.constant dense<[2, 3]> : !shape
  %0 = "tfl.broadcast_to"(%x, %shape) : (!row, !shape) -> !all
  %1 = "tfl.abs"(%0) : (!all) -> !all
  return %0, %1 : !all, !all
}

// -----

// A constant becomes a scalar only if its values are equal.
// CHECK-LABEL: @uniform_constant
// CHECK-DAG: %[[SCALAR:.*]] = "tfl.pseudo_const"{{.*}}dense<5.000000e+00> : tensor<f32>
// CHECK-DAG: %[[MIXED:.*]] = arith.constant dense<[5.000000e+00, 5.000000e+00, 6.000000e+00]>
// CHECK: "tfl.broadcast_to"(%[[SCALAR]],
// CHECK-NEXT: "tfl.broadcast_to"(%[[MIXED]],
!row = tensor<3xf32>
!all = tensor<2x3xf32>
!shape = tensor<2xi32>
func.func @uniform_constant() -> (!all, !all) {
  %shape = arith.constant dense<[2, 3]> : !shape
  %equal = arith.constant dense<5.0> : !row
  %mixed = arith.constant dense<[5.0, 5.0, 6.0]> : !row
  %0 = "tfl.broadcast_to"(%equal, %shape) : (!row, !shape) -> !all
  %1 = "tfl.broadcast_to"(%mixed, %shape) : (!row, !shape) -> !all
  return %0, %1 : !all, !all
}
