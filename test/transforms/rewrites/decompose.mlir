// A forced rewrite marks the ops that it gives, and says why it leaves an op as it is.
// RUN: tac-opt %s -tac-decompose=names=squared_difference_to_mul -split-input-file -verify-diagnostics | FileCheck %s

!f = tensor<4xf32>
!i = tensor<4xi64>

// CHECK-LABEL: @one_of_two
// CHECK-NEXT: tfl.sub {{.*}}tac.origin = {{.*}}"squared_difference_to_mul"
// CHECK-NEXT: tfl.mul {{.*}}tac.origin = {{.*}}"squared_difference_to_mul"
// CHECK-NEXT: tfl.squared_difference
// expected-warning @unknown {{squared_difference_to_mul leaves 1 op as written, such as the squared_difference 'wide'}}
func.func @one_of_two(%x: !f, %n: !i) -> (!f, !i) {
  %0 = "tfl.squared_difference"(%x, %x) : (!f, !f) -> !f
  %1 = "tfl.squared_difference"(%n, %n) : (!i, !i) -> !i loc("wide")
  return %0, %1 : !f, !i
}

// -----

!i = tensor<4xi64>
// expected-error @unknown {{squared_difference_to_mul fits no op, as with the squared_difference 'wide'}}
func.func @none_fits(%n: !i) -> !i {
  %0 = "tfl.squared_difference"(%n, %n) : (!i, !i) -> !i loc("wide")
  return %0 : !i
}

// -----

// expected-error @unknown {{squared_difference_to_mul stands for no op of this model}}
func.func @no_such_op() { return }

// -----

// expected-error @unknown {{the model's offline memory plan has no room for new tensors}}
module attributes {tfl.metadata = {OfflineMemoryAllocation = ""}} {
  func.func @main() { return }
}
