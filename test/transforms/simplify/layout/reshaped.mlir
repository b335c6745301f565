// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Reshapes that keep the last axis cancel through elementwise ops and a softmax.
// CHECK-LABEL: @same_rows
// CHECK-NEXT: %[[TANH:.*]] = "tfl.tanh"(%arg0)
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%[[TANH]])
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3x4xf32>
!rows = tensor<6x4xf32>
!two = tensor<2xi32>
!three = tensor<3xi32>
func.func @same_rows(%x: !f {tac.fixed_shape}) -> !f {
  %flat = arith.constant dense<[6, 4]> : !two
  %back = arith.constant dense<[2, 3, 4]> : !three
  %0 = "tfl.reshape"(%x, %flat) : (!f, !two) -> !rows
  %1 = "tfl.tanh"(%0) : (!rows) -> !rows
  %2 = "tfl.softmax"(%1) {beta = 1.0 : f32} : (!rows) -> !rows
  %3 = "tfl.reshape"(%2, %back) : (!rows, !three) -> !f
  return %3 : !f
}

// -----

// They stay around a softmax if they change the last axis.
// CHECK-LABEL: @other_rows
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.softmax{{.*}} -> tensor<2x12xf32>
// CHECK-NEXT: tfl.reshape
!f = tensor<2x3x4xf32>
!two = tensor<2xi32>
!three = tensor<3xi32>
func.func @other_rows(%x: !f {tac.fixed_shape}) -> !f {
  %flat = arith.constant dense<[2, 12]> : !two
  %back = arith.constant dense<[2, 3, 4]> : !three
  %0 = "tfl.reshape"(%x, %flat) : (!f, !two) -> tensor<2x12xf32>
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (tensor<2x12xf32>) -> tensor<2x12xf32>
  %2 = "tfl.reshape"(%1, %back) : (tensor<2x12xf32>, !three) -> !f
  return %2 : !f
}

// -----

// A fully_connected keeps the leading axes itself.
// CHECK-LABEL: @fully_connected
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, {{.*}}keep_num_dims = true
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3x4xf32>
!rows = tensor<6x4xf32>
!two = tensor<2xi32>
!three = tensor<3xi32>
func.func @fully_connected(%x: !f {tac.fixed_shape}) -> tensor<2x3x5xf32> {
  %flat = arith.constant dense<[6, 4]> : !two
  %back = arith.constant dense<[2, 3, 5]> : !three
  %w = arith.constant dense<1.0> : tensor<5x4xf32>
  %b = arith.constant dense<0.0> : tensor<5xf32>
  %0 = "tfl.reshape"(%x, %flat) : (!f, !two) -> !rows
  %1 = "tfl.fully_connected"(%0, %w, %b) {fused_activation_function = "NONE", weights_format = "DEFAULT", keep_num_dims = false}
      : (!rows, tensor<5x4xf32>, tensor<5xf32>) -> tensor<6x5xf32>
  %2 = "tfl.reshape"(%1, %back) : (tensor<6x5xf32>, !three) -> tensor<2x3x5xf32>
  return %2 : tensor<2x3x5xf32>
}

// -----

// A reshape that puts the reduced axis back becomes keep_dims.
// CHECK-LABEL: @keep_dims
// CHECK: %[[Y:.*]] = "tfl.sum"(%arg0, {{.*}}keep_dims = true
// CHECK-NEXT: return %[[Y]]
!rows = tensor<6x4xf32>
!two = tensor<2xi32>
func.func @keep_dims(%x: !rows {tac.fixed_shape}) -> tensor<6x1xf32> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %column = arith.constant dense<[6, 1]> : !two
  %0 = "tfl.sum"(%x, %axis) {keep_dims = false} : (!rows, tensor<1xi32>) -> tensor<6xf32>
  %1 = "tfl.reshape"(%0, %column) : (tensor<6xf32>, !two) -> tensor<6x1xf32>
  return %1 : tensor<6x1xf32>
}

// -----

// One that adds an axis elsewhere stays.
// CHECK-LABEL: @other_axis
// CHECK: tfl.sum{{.*}}keep_dims = false
// CHECK-NEXT: tfl.reshape
!rows = tensor<6x4xf32>
!two = tensor<2xi32>
func.func @other_axis(%x: !rows {tac.fixed_shape}) -> tensor<1x6xf32> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %row = arith.constant dense<[1, 6]> : !two
  %0 = "tfl.sum"(%x, %axis) {keep_dims = false} : (!rows, tensor<1xi32>) -> tensor<6xf32>
  %1 = "tfl.reshape"(%0, %row) : (tensor<6xf32>, !two) -> tensor<1x6xf32>
  return %1 : tensor<1x6xf32>
}
