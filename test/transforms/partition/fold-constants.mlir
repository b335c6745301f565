// RUN: tac-opt %s -tac-fold-constants -split-input-file | FileCheck %s --check-prefixes=CHECK,SOME
// RUN: tac-opt %s -tac-fold-constants=fold-all-constants -split-input-file | FileCheck %s --check-prefixes=CHECK,ALL

!bias = tensor<1x!quant.uniform<i32:f32, 0.5>>
func.func @main() {
  %shape = arith.constant dense<1> : tensor<1xi32>
  %axis = "tfl.pseudo_const"() {value = dense<2> : tensor<i64>} : () -> tensor<i64>
  %bias = "tfl.pseudo_qconst"() {qtype = !bias, value = dense<3> : tensor<1xi32>} : () -> !bias
  %half = "tfl.pseudo_const"() {value = dense_resource<w> : tensor<2xf16>} : () -> tensor<2xf16>
  %w = "tfl.dequantize"(%half) : (tensor<2xf16>) -> tensor<2xf32>
  %state = "tfl.pseudo_variable"() : () -> tensor<1xi32>
  call @kinds(%shape, %shape, %axis, %bias, %w, %state) : (tensor<1xi32>, tensor<1xi32>, tensor<i64>, !bias, tensor<2xf32>, tensor<1xi32>) -> ()
  return
}

// A constant that is passed twice replaces both arguments. A variable is never folded.
// CHECK-LABEL: func.func private @kinds
// CHECK-NEXT: %[[SHAPE:.*]] = arith.constant {{.*}}dense<1>
// CHECK-NEXT: %[[AXIS:.*]] = "tfl.pseudo_const"
// CHECK-NEXT: %[[BIAS:.*]] = "tfl.pseudo_qconst"
// SOME-NEXT: "tfl.custom"(%[[SHAPE]], %[[SHAPE]], %[[AXIS]], %[[BIAS]], %arg4, %arg5)
// ALL-NEXT: %[[HALF:.*]] = "tfl.pseudo_const"() <{value = dense_resource<w>
// ALL-NEXT: %[[W:.*]] = "tfl.dequantize"(%[[HALF]])
// ALL-NEXT: "tfl.custom"(%[[SHAPE]], %[[SHAPE]], %[[AXIS]], %[[BIAS]], %[[W]], %arg5)
func.func private @kinds(%a: tensor<1xi32>, %b: tensor<1xi32>, %c: tensor<i64>, %d: !bias, %e: tensor<2xf32>, %f: tensor<1xi32>) {
  "tfl.custom"(%a, %b, %c, %d, %e, %f) {custom_code = "Mine"} : (tensor<1xi32>, tensor<1xi32>, tensor<i64>, !bias, tensor<2xf32>, tensor<1xi32>) -> ()
  return
}
{-# dialect_resources: {builtin: {w: "0x01000000003C003C"}} #-}

// -----

!i = tensor<i32>
func.func @main(%x: !i) {
  %one = arith.constant dense<1> : !i
  %same = arith.constant dense<1> : !i
  %two = arith.constant dense<2> : !i
  call @shared(%one, %one, %one) : (!i, !i, !i) -> ()
  call @shared(%same, %two, %x) : (!i, !i, !i) -> ()
  return
}

// Only the argument on which all callers agree is folded.
// CHECK-LABEL: func.func private @shared
// CHECK-NEXT: %[[ONE:.*]] = arith.constant
// CHECK-NEXT: "tfl.custom"(%[[ONE]], %arg1, %arg2)
func.func private @shared(%a: !i, %b: !i, %c: !i) {
  "tfl.custom"(%a, %b, %c) {custom_code = "Mine"} : (!i, !i, !i) -> ()
  return
}
