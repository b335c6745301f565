// RUN: tac-opt %s -tac-outline -tac-fold-constants=fold-all-constants -tac-remove-dead-arguments -tac-inline-calls -split-input-file -verify-diagnostics | FileCheck %s

// What two partitions repeated is one op again.
// CHECK-LABEL: @main
// CHECK-NEXT: %[[HALF:.*]] = "tfl.pseudo_const"
// CHECK-NEXT: %[[W:.*]] = "tfl.dequantize"(%[[HALF]]) :
// CHECK-NEXT: %[[A:.*]] = tfl.pow %arg0, %[[W]] {tac.device = "GPU"}
// CHECK-NEXT: %[[B:.*]] = tfl.pow %[[A]], %[[W]] {tac.device = "DSP"}
// CHECK-NEXT: return %[[B]], %[[W]]
// CHECK-NOT: func.func
!f = tensor<f32>
func.func @main(%x: !f) -> (!f, !f) {
  %half = "tfl.pseudo_const"() {value = dense<1.0> : tensor<f16>} : () -> tensor<f16>
  %w = "tfl.dequantize"(%half) : (tensor<f16>) -> !f
  %0 = tfl.pow %x, %w {tac.device = "GPU"} : !f
  %1 = tfl.pow %0, %w {tac.device = "DSP"} : !f
  return %1, %w : !f, !f
}

// -----

func.func @main() {
  // expected-error @below {{calls recurse}}
  call @main() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @main() {
  // expected-error @below {{its function must have a body}}
  call @elsewhere() : () -> ()
  return
}

// -----

func.func private @foreign() {
  builtin.module {}
  return
}
func.func @main() {
  // expected-error @below {{its function holds an op that no model can have}}
  call @foreign() : () -> ()
  return
}
