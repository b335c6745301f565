// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Two reshapes are one.
// CHECK-LABEL: @reshapes
// CHECK-NEXT: %[[SHAPE:.*]] = arith.constant dense<[3, 2]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.reshape"(%arg0, %[[SHAPE]])
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3xf32>
!two = tensor<2xi32>
func.func @reshapes(%x: !f) -> tensor<3x2xf32> {
  %flat = arith.constant dense<6> : tensor<1xi32>
  %tall = arith.constant dense<[3, 2]> : !two
  %0 = "tfl.reshape"(%x, %flat) : (!f, tensor<1xi32>) -> tensor<6xf32>
  %1 = "tfl.reshape"(%0, %tall) : (tensor<6xf32>, !two) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// -----

// A slice that keeps every element goes. It stays if its input can be resized.
// CHECK-LABEL: @whole_slice
// CHECK: %[[PART:.*]] = "tfl.slice"(%arg1,
// CHECK-NEXT: tfl.pow %arg0, %[[PART]]
!f = tensor<2x3xf32>
!two = tensor<2xi32>
func.func @whole_slice(%fixed: !f {tac.fixed_shape}, %resizable: !f) -> !f {
  %begin = arith.constant dense<0> : !two
  %size = arith.constant dense<[2, 3]> : !two
  %0 = "tfl.slice"(%fixed, %begin, %size) : (!f, !two, !two) -> !f
  %1 = "tfl.slice"(%resizable, %begin, %size) : (!f, !two, !two) -> !f
  %2 = tfl.pow %0, %1 : !f
  return %2 : !f
}

// -----

// A transpose that moves only an axis of size 1 is a reshape.
// CHECK-LABEL: @unit_transpose
// CHECK: %[[Y:.*]] = "tfl.reshape"(%arg0,
// CHECK-NEXT: return %[[Y]]
!two = tensor<2xi32>
func.func @unit_transpose(%x: tensor<1x3xf32> {tac.fixed_shape}) -> tensor<3x1xf32> {
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %swap) : (tensor<1x3xf32>, !two) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// -----

// Inverse transposes cancel.
// CHECK-LABEL: @inverse_transposes
// CHECK-NEXT: "tfl.abs"(%arg0)
// CHECK-NEXT: return
!cube = tensor<2x2x2xf32>
!three = tensor<3xi32>
func.func @inverse_transposes(%x: !cube) -> !cube {
  %left = arith.constant dense<[1, 2, 0]> : !three
  %right = arith.constant dense<[2, 0, 1]> : !three
  %0 = "tfl.transpose"(%x, %left) : (!cube, !three) -> !cube
  %1 = "tfl.transpose"(%0, %right) : (!cube, !three) -> !cube
  %2 = "tfl.abs"(%1) : (!cube) -> !cube
  return %2 : !cube
}

// -----

// Other transposes are composed, and do not cancel even if the shape stays the same.
// CHECK-LABEL: @composed_transposes
// CHECK-NEXT: %[[BOTH:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 2, 0]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.transpose"(%arg0, %[[BOTH]])
// CHECK-NEXT: return %[[Y]]
!cube = tensor<2x2x2xf32>
!three = tensor<3xi32>
func.func @composed_transposes(%x: !cube) -> !cube {
  %outer = arith.constant dense<[1, 0, 2]> : !three
  %inner = arith.constant dense<[0, 2, 1]> : !three
  %0 = "tfl.transpose"(%x, %outer) : (!cube, !three) -> !cube
  %1 = "tfl.transpose"(%0, %inner) : (!cube, !three) -> !cube
  return %1 : !cube
}

// -----

// Transposes cancel across a reshape that merges axes which are also neighbours in the input.
// CHECK-LABEL: @across_reshape
// CHECK-NOT: tfl.transpose
// CHECK: %[[Y:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<6x4xf32>
// CHECK-NEXT: return %[[Y]]
!two = tensor<2xi32>
!three = tensor<3xi32>
func.func @across_reshape(%x: tensor<2x3x4xf32> {tac.fixed_shape}) -> tensor<6x4xf32> {
  %first = arith.constant dense<[2, 0, 1]> : !three
  %shape = arith.constant dense<[4, 6]> : !two
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %first) : (tensor<2x3x4xf32>, !three) -> tensor<4x2x3xf32>
  %1 = "tfl.reshape"(%0, %shape) : (tensor<4x2x3xf32>, !two) -> tensor<4x6xf32>
  %2 = "tfl.transpose"(%1, %swap) : (tensor<4x6xf32>, !two) -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}

// -----

// They stay if the first transpose swaps the axes that are merged.
// CHECK-LABEL: @across_mixing_reshape
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.transpose
!two = tensor<2xi32>
!three = tensor<3xi32>
func.func @across_mixing_reshape(%x: tensor<2x3x4xf32> {tac.fixed_shape}) -> tensor<6x4xf32> {
  %first = arith.constant dense<[2, 1, 0]> : !three
  %shape = arith.constant dense<[4, 6]> : !two
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %first) : (tensor<2x3x4xf32>, !three) -> tensor<4x3x2xf32>
  %1 = "tfl.reshape"(%0, %shape) : (tensor<4x3x2xf32>, !two) -> tensor<4x6xf32>
  %2 = "tfl.transpose"(%1, %swap) : (tensor<4x6xf32>, !two) -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}

// -----

// A batch of 1 is dropped from a reduction's axes, unless it can be resized.
// CHECK-LABEL: @reduced_batch
// CHECK-DAG: %[[BOTH:.*]] = arith.constant dense<[0, 1]>
// CHECK-DAG: %[[LAST:.*]] = "tfl.pseudo_const"{{.*}}dense<1> : tensor<1xi32>
// CHECK: "tfl.sum"(%arg0, %[[LAST]])
// CHECK-NEXT: "tfl.sum"(%arg1, %[[BOTH]])
!two = tensor<2xi32>
!row = tensor<1x3xf32>
!one = tensor<1x1xf32>
func.func @reduced_batch(%fixed: !row {tac.fixed_shape}, %resizable: !row) -> (!one, !one) {
  %axes = arith.constant dense<[0, 1]> : !two
  %0 = "tfl.sum"(%fixed, %axes) {keep_dims = true} : (!row, !two) -> !one
  %1 = "tfl.sum"(%resizable, %axes) {keep_dims = true} : (!row, !two) -> !one
  return %0, %1 : !one, !one
}
