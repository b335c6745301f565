// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Transposes cancel through an elementwise op, whose constant is transposed.
// CHECK-LABEL: @elementwise
// CHECK-NEXT: %[[COLUMN:.*]] = "tfl.pseudo_const"{{.*}} -> tensor<2x1xf32>
// CHECK-NEXT: %[[Y:.*]] = tfl.add(%arg0, %[[COLUMN]])
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @elementwise(%x: !wide) -> !wide {
  %swap = arith.constant dense<[1, 0]> : !two
  %row = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.add"(%0, %row) {fused_activation_function = "NONE"} : (!tall, tensor<2xf32>) -> !tall
  %2 = "tfl.transpose"(%1, %swap) : (!tall, !two) -> !wide
  return %2 : !wide
}

// -----

// The amounts of a pad and the axis of a concatenation are permuted.
// CHECK-LABEL: @pad_and_join
// CHECK-NEXT: %[[AMOUNTS:.*]] = "tfl.pseudo_const"{{.*}}[0, 0], [1, 0]]>
// CHECK-NEXT: %[[PADDED:.*]] = "tfl.pad"(%arg0, %[[AMOUNTS]])
// CHECK-NEXT: %[[Y:.*]] = "tfl.concatenation"(%[[PADDED]], %arg0) <{axis = 1 : i32
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @pad_and_join(%x: !wide) -> tensor<2x7xf32> {
  %swap = arith.constant dense<[1, 0]> : !two
  %amounts = arith.constant dense<[[1, 0], [0, 0]]> : tensor<2x2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.pad"(%0, %amounts) : (!tall, tensor<2x2xi32>) -> tensor<4x2xf32>
  %2 = "tfl.concatenation"(%1, %0) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<4x2xf32>, !tall) -> tensor<7x2xf32>
  %3 = "tfl.transpose"(%2, %swap) : (tensor<7x2xf32>, !two) -> tensor<2x7xf32>
  return %3 : tensor<2x7xf32>
}

// -----

// A reduction absorbs a transpose by reducing the other axis.
// CHECK-LABEL: @reduction
// CHECK-NEXT: %[[AXIS:.*]] = "tfl.pseudo_const"{{.*}}dense<1>
// CHECK-NEXT: %[[Y:.*]] = "tfl.mean"(%arg0, %[[AXIS]])
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @reduction(%x: !wide) -> tensor<2xf32> {
  %swap = arith.constant dense<[1, 0]> : !two
  %axis = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.mean"(%0, %axis) {keep_dims = false} : (!tall, tensor<1xi32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

// A quantized mean rounds differently along another axis.
// CHECK-LABEL: @quantized_reduction
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.mean
!two = tensor<2xi32>
!q = !quant.uniform<i8:f32, 0.5>
func.func @quantized_reduction(%x: tensor<2x3x!q>) -> tensor<2x!q> {
  %swap = arith.constant dense<[1, 0]> : !two
  %axis = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<2x3x!q>, !two) -> tensor<3x2x!q>
  %1 = "tfl.mean"(%0, %axis) {keep_dims = false} : (tensor<3x2x!q>, tensor<1xi32>) -> tensor<2x!q>
  return %1 : tensor<2x!q>
}

// -----

// A softmax needs its last axis to stay last.
// CHECK-LABEL: @softmax
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.softmax
// CHECK-NEXT: tfl.transpose
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @softmax(%x: !wide) -> !wide {
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (!tall) -> !tall
  %2 = "tfl.transpose"(%1, %swap) : (!tall, !two) -> !wide
  return %2 : !wide
}
