// RUN: tac-opt %s -tac-decompose=names=hard_swish_to_mul -tac-simplify | FileCheck %s

// The ops that a forced rewrite gives are not recognized and put together again.
// CHECK-LABEL: @main
// CHECK: tfl.add{{.*}}"RELU6"
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
!f = tensor<4xf32>
func.func @main(%x: !f) -> !f {
  %0 = "tfl.hard_swish"(%x) : (!f) -> !f
  return %0 : !f
}
