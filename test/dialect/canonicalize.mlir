// Ops that cancel or do nothing are removed, unless that could change a result or an output's name.
// RUN: tac-opt %s -split-input-file -canonicalize -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s

!f = tensor<4xf32>
!b = tensor<4xi1>
!half = tensor<4x!quant.uniform<i8:f32, 0.5>>
!one = tensor<4x!quant.uniform<i8:f32, 1.0>>

// Each function ends in a cos or a cast, because an output may have to keep its own tensor.

// neg(neg(x)) -> x
// CHECK-LABEL: @neg
// CHECK-NEXT: "tfl.cos"(%arg0)
func.func @neg(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) : (!f) -> !f
  %1 = "tfl.neg"(%0) : (!f) -> !f
  %2 = "tfl.cos"(%1) : (!f) -> !f
  return %2 : !f
}

// A quantized neg may saturate, so two do not cancel.
// CHECK-LABEL: @quantized_neg
// CHECK-COUNT-2: tfl.neg
func.func @quantized_neg(%x: !half) -> !half {
  %0 = "tfl.neg"(%x) : (!half) -> !half
  %1 = "tfl.neg"(%0) : (!half) -> !half
  %2 = "tfl.cos"(%1) : (!half) -> !half
  return %2 : !half
}

// An op with a control edge is not bypassed.
// CHECK-LABEL: @control_edge
// CHECK-COUNT-2: tfl.neg
func.func @control_edge(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) {tfl.control_id = 1 : i32} : (!f) -> !f
  %1 = "tfl.neg"(%0) : (!f) -> !f
  %2 = "tfl.cos"(%1) {tfl.control_after = array<i32: 1>} : (!f) -> !f
  return %2 : !f
}

// logical_not(logical_not(x)) -> x
// CHECK-LABEL: @logical_not
// CHECK-NEXT: "tfl.cast"(%arg0)
func.func @logical_not(%x: !b) -> !f {
  %0 = "tfl.logical_not"(%x) : (!b) -> !b
  %1 = "tfl.logical_not"(%0) : (!b) -> !b
  %2 = "tfl.cast"(%1) : (!b) -> !f
  return %2 : !f
}

// abs(abs(x)) -> abs(x), and likewise for relu. One of each stays.
// CHECK-LABEL: @idempotent
// CHECK-NEXT: %[[ABS:.*]] = "tfl.abs"(%arg0)
// CHECK-NEXT: %[[RELU:.*]] = "tfl.relu"(%[[ABS]])
// CHECK-NEXT: "tfl.cos"(%[[RELU]])
func.func @idempotent(%x: !f) -> !f {
  %0 = "tfl.abs"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  %2 = "tfl.relu"(%1) : (!f) -> !f
  %3 = "tfl.relu"(%2) : (!f) -> !f
  %4 = "tfl.cos"(%3) : (!f) -> !f
  return %4 : !f
}

// A second relu that changes the scale stays.
// CHECK-LABEL: @rescaling_relu
// CHECK-COUNT-2: tfl.relu
func.func @rescaling_relu(%x: !half) -> !one {
  %0 = "tfl.relu"(%x) : (!half) -> !half
  %1 = "tfl.relu"(%0) : (!half) -> !one
  %2 = "tfl.cos"(%1) : (!one) -> !one
  return %2 : !one
}

// A cast to the same type folds. A round trip through integers does not.
// CHECK-LABEL: @cast
// CHECK-NEXT: %[[WHOLE:.*]] = "tfl.cast"(%arg0) : (tensor<4xf32>) -> tensor<4xi32>
// CHECK-NEXT: "tfl.cast"(%[[WHOLE]])
func.func @cast(%x: !f) -> !f {
  %0 = "tfl.cast"(%x) : (!f) -> !f
  %1 = "tfl.cast"(%0) : (!f) -> tensor<4xi32>
  %2 = "tfl.cast"(%1) : (tensor<4xi32>) -> !f
  %3 = "tfl.cos"(%2) : (!f) -> !f
  return %3 : !f
}

// A concatenation of one tensor folds, unless it has an activation.
// CHECK-LABEL: @concatenation
// CHECK-NEXT: "tfl.concatenation"(%arg0){{.*}}"RELU"
func.func @concatenation(%x: !f) -> !f {
  %0 = "tfl.concatenation"(%x) {axis = 0 : i32, fused_activation_function = "NONE"} : (!f) -> !f
  %1 = "tfl.concatenation"(%0) {axis = 0 : i32, fused_activation_function = "RELU"} : (!f) -> !f
  %2 = "tfl.cos"(%1) : (!f) -> !f
  return %2 : !f
}

// quantize(dequantize(x)) -> x
// CHECK-LABEL: @same_scale
// CHECK-NEXT: "tfl.cos"(%arg0)
func.func @same_scale(%x: !half) -> !half {
  %0 = "tfl.dequantize"(%x) : (!half) -> !f
  %1 = "tfl.quantize"(%0) : (!f) -> !half
  %2 = "tfl.cos"(%1) : (!half) -> !half
  return %2 : !half
}

// A pair that changes the scale stays.
// CHECK-LABEL: @other_scale
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.quantize
func.func @other_scale(%x: !half) -> !one {
  %0 = "tfl.dequantize"(%x) : (!half) -> !f
  %1 = "tfl.quantize"(%0) : (!f) -> !one
  %2 = "tfl.cos"(%1) : (!one) -> !one
  return %2 : !one
}

// A pair that goes through f16 may round, so it stays.
// CHECK-LABEL: @through_f16
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.quantize
func.func @through_f16(%x: !half) -> !half {
  %0 = "tfl.dequantize"(%x) : (!half) -> tensor<4xf16>
  %1 = "tfl.quantize"(%0) : (tensor<4xf16>) -> !half
  %2 = "tfl.cos"(%1) : (!half) -> !half
  return %2 : !half
}

// -----

!cube = tensor<2x2x2xf32>
!axes = tensor<3xi32>

// transpose(x, identity) -> x
// CHECK-LABEL: @identity
// CHECK-NEXT: "tfl.cos"(%arg0)
func.func @identity(%x: !cube) -> !cube {
  %p = arith.constant dense<[0, 1, 2]> : !axes
  %0 = "tfl.transpose"(%x, %p) : (!cube, !axes) -> !cube
  %1 = "tfl.cos"(%0) : (!cube) -> !cube
  return %1 : !cube
}

// transpose(transpose(x, p), inverse of p) -> x
// CHECK-LABEL: @inverse
// CHECK-NEXT: "tfl.cos"(%arg0)
func.func @inverse(%x: !cube) -> !cube {
  %p = arith.constant dense<[1, 2, 0]> : !axes
  %q = arith.constant dense<[2, 0, 1]> : !axes
  %0 = "tfl.transpose"(%x, %p) : (!cube, !axes) -> !cube
  %1 = "tfl.transpose"(%0, %q) : (!cube, !axes) -> !cube
  %2 = "tfl.cos"(%1) : (!cube) -> !cube
  return %2 : !cube
}

// transpose(transpose(x, p), q) -> transpose(x, p[q])
// CHECK-LABEL: @composed
// CHECK-NEXT: %[[P:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 0, 2]>
// CHECK-NEXT: "tfl.transpose"(%arg0, %[[P]])
// CHECK-NEXT: return
func.func @composed(%x: !cube) -> !cube {
  %p = arith.constant dense<[1, 2, 0]> : !axes
  %q = arith.constant dense<[0, 2, 1]> : !axes
  %0 = "tfl.transpose"(%x, %p) : (!cube, !axes) -> !cube
  %1 = "tfl.transpose"(%0, %q) : (!cube, !axes) -> !cube
  return %1 : !cube
}

// Transposes do not merge if a permutation is not constant.
// CHECK-LABEL: @unknown_permutation
// CHECK-COUNT-2: tfl.transpose
func.func @unknown_permutation(%x: !cube, %p: !axes) -> !cube {
  %q = arith.constant dense<[0, 2, 1]> : !axes
  %0 = "tfl.transpose"(%x, %p) : (!cube, !axes) -> !cube
  %1 = "tfl.transpose"(%0, %q) : (!cube, !axes) -> !cube
  return %1 : !cube
}

// -----

!half = !quant.uniform<i8:f32, 0.5>
!one = !quant.uniform<i8:f32, 1.0>

// reshape(reshape(x, _), shape) -> reshape(x, shape)
// CHECK-LABEL: @reshapes
// CHECK-NEXT: "tfl.reshape"(%arg0, %arg2)
// CHECK-NEXT: return
func.func @reshapes(%x: tensor<6xf32>, %a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<3x2xf32> {
  %0 = "tfl.reshape"(%x, %a) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tfl.reshape"(%0, %b) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// A reshape that changes the scale stays.
// CHECK-LABEL: @rescaling_reshape
// CHECK-COUNT-2: tfl.reshape
func.func @rescaling_reshape(%x: tensor<6x!half>, %a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<3x2x!one> {
  %0 = "tfl.reshape"(%x, %a) : (tensor<6x!half>, tensor<2xi32>) -> tensor<2x3x!one>
  %1 = "tfl.reshape"(%0, %b) : (tensor<2x3x!one>, tensor<2xi32>) -> tensor<3x2x!one>
  return %1 : tensor<3x2x!one>
}

// -----

// An output with no name may become another tensor.
// CHECK-LABEL: @unnamed_output
// CHECK-NEXT: return %arg0
func.func @unnamed_output(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.cast"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// An output with a name keeps its tensor.
// CHECK-LABEL: @named_output
// CHECK-NEXT: tfl.cast
func.func @named_output(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.cast"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("y")
  return %0 : tensor<4xf32>
}

// -----

// An identity transpose of an output goes, and its producer takes the output's name.
// CHECK-LABEL: @transposed_output
// CHECK-NEXT: %[[Y:.*]] = "tfl.cos"(%arg0){{.*}} loc("y")
// CHECK-NEXT: return %[[Y]]
func.func @transposed_output(%x: tensor<4xf32>) -> tensor<4xf32> {
  %p = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.cos"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("inner")
  %1 = "tfl.transpose"(%0, %p) : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32> loc("y")
  return %1 : tensor<4xf32>
}

// -----

// It stays if its input is an output too.
// CHECK-LABEL: @two_outputs
// CHECK: tfl.transpose
func.func @two_outputs(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %p = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.cos"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("inner")
  %1 = "tfl.transpose"(%0, %p) : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32> loc("y")
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// -----

// In a model with bodies, even an output with no name keeps its tensor.
// CHECK-LABEL: @body
// CHECK: tfl.transpose
func.func @main() {
  "tfl.call_once"() {session_init_function = "body"} : () -> ()
  return
}
func.func @body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %p = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.cos"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tfl.transpose"(%0, %p) : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
