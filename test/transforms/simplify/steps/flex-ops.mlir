// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// TensorFlow ops become builtins, and the last operand of ConcatV2 becomes the axis.
// CHECK-LABEL: @builtins
// CHECK-NEXT: %[[SUM:.*]] = tfl.add %arg0, %arg1
// CHECK-NEXT: %[[GATE:.*]] = "tfl.logistic"(%[[SUM]])
// CHECK-NEXT: "tfl.concatenation"(%[[SUM]], %[[GATE]]) <{axis = 1 : i32
!f = tensor<2x2xf32>
func.func @builtins(%x: !f, %y: !f) -> tensor<2x4xf32> {
  %axis = arith.constant dense<1> : tensor<i32>
  %0 = "tfl.custom"(%x, %y) {custom_code = "FlexAddV2"} : (!f, !f) -> !f
  %1 = "tfl.custom"(%0) {custom_code = "FlexSigmoid"} : (!f) -> !f
  %2 = "tfl.custom"(%0, %1, %axis) {custom_code = "FlexConcatV2"} : (!f, !f, tensor<i32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// -----

// An op stays if the builtin has no kernel for its type.
// CHECK-LABEL: @doubles
// CHECK-NEXT: custom_code = "FlexAddV2"
!double = tensor<2x2xf64>
func.func @doubles(%x: !double) -> !double {
  %0 = "tfl.custom"(%x, %x) {custom_code = "FlexAddV2"} : (!double, !double) -> !double
  return %0 : !double
}

// -----

// An op with a control edge stays.
// CHECK-LABEL: @control_edge
// CHECK-NEXT: custom_code = "FlexAbs"
// CHECK-NEXT: custom_code = "FlexNeg"
!f = tensor<2x2xf32>
func.func @control_edge(%x: !f) -> (!f, !f) {
  %0 = "tfl.custom"(%x) {custom_code = "FlexAbs", tfl.control_id = 0 : i32} : (!f) -> !f
  %1 = "tfl.custom"(%x) {custom_code = "FlexNeg", tfl.control_after = array<i32: 0>} : (!f) -> !f
  return %0, %1 : !f, !f
}

// -----

// Constant i64 indices become i32, which the builtin takes.
// CHECK-LABEL: @wide_permutation
// CHECK: %[[ORDER:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 0]> : tensor<2xi32>
// CHECK: "tfl.transpose"(%arg0, %[[ORDER]])
!f = tensor<2x2xf32>
func.func @wide_permutation(%x: !f) -> !f {
  %order = arith.constant dense<[1, 0]> : tensor<2xi64>
  %0 = "tfl.custom"(%x, %order) {custom_code = "FlexTranspose"} : (!f, tensor<2xi64>) -> !f
  return %0 : !f
}
