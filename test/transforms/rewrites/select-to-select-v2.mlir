// RUN: tac-opt %s -tac-apply-rewrites=names=select_to_select_v2 -split-input-file | FileCheck %s

// CHECK-LABEL: @same_rank
// CHECK-NEXT: "tfl.select_v2"(%arg0, %arg1, %arg2)
!x = tensor<2x2xf32>
func.func @same_rank(%condition: tensor<2x2xi1>, %x: !x, %y: !x) -> !x {
  %0 = "tfl.select"(%condition, %x, %y) : (tensor<2x2xi1>, !x, !x) -> !x
  return %0 : !x
}

// -----

// This condition chooses rows, where select_v2 would choose columns, so the op stays.
// CHECK-LABEL: @rows
// CHECK-NEXT: "tfl.select"(
!x = tensor<2x2xf32>
func.func @rows(%condition: tensor<2xi1>, %x: !x, %y: !x) -> !x {
  %0 = "tfl.select"(%condition, %x, %y) : (tensor<2xi1>, !x, !x) -> !x
  return %0 : !x
}
