// Rewrites are applied in the order of their names, so a later one sees the ops of an earlier one.
// RUN: tac-opt %s -tac-apply-rewrites=names=squared_difference_to_mul,sub_to_add | FileCheck %s --check-prefix=BOTH --implicit-check-not=tfl.sub
// RUN: tac-opt %s -tac-apply-rewrites=names=sub_to_add,squared_difference_to_mul | FileCheck %s --check-prefix=LAST --implicit-check-not=tfl.add
// RUN: not tac-opt %s -tac-apply-rewrites=names=sub_to_ad 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// BOTH: tfl.add %arg0,
// LAST: tfl.sub %arg0, %arg1
// UNKNOWN: 'sub_to_ad'; did you mean 'sub_to_add'?
!f = tensor<4xf32>
func.func @main(%x: !f, %y: !f) -> !f {
  %0 = "tfl.squared_difference"(%x, %y) : (!f, !f) -> !f
  return %0 : !f
}
