// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// x + 0, 1 * x and x / 1 are x.
// CHECK-LABEL: @neutral
// CHECK-NEXT: %[[Y:.*]] = "tfl.abs"(%arg0)
// CHECK-NEXT: return %[[Y]]
!f = tensor<4xf32>
!s = tensor<f32>
func.func @neutral(%x: !f) -> !f {
  %zero = arith.constant dense<0.0> : !s
  %one = arith.constant dense<1.0> : !s
  %0 = "tfl.add"(%x, %zero) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %1 = "tfl.mul"(%one, %0) {fused_activation_function = "NONE"} : (!s, !f) -> !f
  %2 = "tfl.div"(%1, %one) {fused_activation_function = "NONE"} : (!f, !s) -> !f
  %3 = "tfl.abs"(%2) : (!f) -> !f
  return %3 : !f
}

// -----

// The op stays if it clamps, negates or broadcasts.
// CHECK-LABEL: @not_neutral
// CHECK: tfl.add{{.*}}"RELU"
// CHECK-NEXT: tfl.sub
// CHECK-NEXT: tfl.mul
!f = tensor<4xf32>
!s = tensor<f32>
func.func @not_neutral(%y: !s) -> !f {
  %zero = arith.constant dense<0.0> : !s
  %ones = arith.constant dense<1.0> : !f
  %0 = tfl.add %y, %zero {fused_activation_function = "RELU"} : !s
  %1 = tfl.sub %zero, %0 {fused_activation_function = "NONE"} : !s
  %2 = "tfl.mul"(%1, %ones) {fused_activation_function = "NONE"} : (!s, !f) -> !f
  %3 = "tfl.abs"(%2) : (!f) -> !f
  return %3 : !f
}

// -----

// A uniform condition picks one operand.
// CHECK-LABEL: @select_false
// CHECK-NEXT: "tfl.abs"(%arg1)
!f = tensor<4xf32>
func.func @select_false(%x: !f {tac.fixed_shape}, %y: !f {tac.fixed_shape}) -> !f {
  %no = arith.constant dense<false> : tensor<4xi1>
  %0 = "tfl.select_v2"(%no, %x, %y) : (tensor<4xi1>, !f, !f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// A mixed condition needs both.
// CHECK-LABEL: @select_mixed
// CHECK: tfl.select_v2
!f = tensor<4xf32>
func.func @select_mixed(%x: !f {tac.fixed_shape}, %y: !f {tac.fixed_shape}) -> !f {
  %some = arith.constant dense<[false, true, false, false]> : tensor<4xi1>
  %0 = "tfl.select_v2"(%some, %x, %y) : (tensor<4xi1>, !f, !f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// -y + x becomes x - y, with the same activation.
// CHECK-LABEL: @add_negation
// CHECK-NEXT: %[[Y:.*]] = tfl.sub %arg0, %arg1 {fused_activation_function = "RELU"
// CHECK-NEXT: return %[[Y]]
!f = tensor<4xf32>
func.func @add_negation(%x: !f, %y: !f) -> !f {
  %0 = "tfl.neg"(%y) : (!f) -> !f
  %1 = tfl.add %0, %x {fused_activation_function = "RELU"} : !f
  return %1 : !f
}

// -----

// Nothing is saved if the negation has another user.
// CHECK-LABEL: @shared_negation
// CHECK-NEXT: tfl.neg
// CHECK-NEXT: tfl.add
!f = tensor<4xf32>
func.func @shared_negation(%x: !f, %y: !f) -> (!f, !f) {
  %0 = "tfl.neg"(%y) : (!f) -> !f
  %1 = tfl.add %0, %x {fused_activation_function = "NONE"} : !f
  return %0, %1 : !f, !f
}
