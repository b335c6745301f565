// RUN: tac-opt %s -tac-simplify -split-input-file -verify-diagnostics -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s

// A fused op has the name and the calibrated range of the result that it now computes.
// CHECK-LABEL: @name_and_range
// CHECK-NEXT: tfl.add {{.*}}"RELU"{{.*}}observed_range = array<f32: 0.000000e+00, 2.000000e+00>{{.*}} loc("clamp")
// CHECK-NEXT: return
!f = tensor<4xf32>
func.func @name_and_range(%x: !f) -> !f {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE", tfl.results = [{observed_range = array<f32: -2.0, 2.0>}]} : !f loc("sum")
  %1 = "tfl.relu"(%0) {tfl.results = [{observed_range = array<f32: 0.0, 2.0>}]} : (!f) -> !f loc("clamp")
  return %1 : !f
}

// -----

// Ops are not merged if only one of them must stay float.
// CHECK-LABEL: @keep_float
// CHECK-NEXT: tfl.add {{.*}}"NONE"
// CHECK-NEXT: tfl.relu
!f = tensor<4xf32>
func.func @keep_float(%x: !f) -> !f {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE", tac.keep_float} : !f
  %1 = "tfl.relu"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// Ops of unknown rank are left alone.
// CHECK-LABEL: @unknown_rank
// CHECK-NEXT: tfl.add {{.*}}"NONE"
// CHECK-NEXT: tfl.relu
!f = tensor<*xf32>
func.func @unknown_rank(%x: !f) -> !f {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE"} : !f
  %1 = "tfl.relu"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// An offline memory plan fixes the ops, even a dead one.
// CHECK-LABEL: @memory_plan
// CHECK-NEXT: tfl.abs
module attributes {tfl.metadata = {OfflineMemoryAllocation = ""}} {
  func.func @memory_plan(%x: tensor<f32>) {
    %0 = "tfl.abs"(%x) : (tensor<f32>) -> tensor<f32>
    return
  }
}

// -----

// expected-error @unknown {{run -tac-normalize and -tac-inline-calls before -tac-simplify}}
func.func private @callee() { return }
func.func @main() {
  call @callee() : () -> ()
  return
}

// -----

// An op that produces a result of a body is left alone.
// CHECK-LABEL: func.func private @body
// CHECK-NEXT: tfl.add {{.*}}"NONE"
// CHECK-NEXT: tfl.relu
!f = tensor<f32>
func.func @main(%x: !f) -> !f {
  %0 = "tfl.while"(%x) ({
  ^bb0(%y: !f):
    %more = func.call @condition(%y) : (!f) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: !f):
    %next = func.call @body(%y) : (!f) -> !f
    "tfl.yield"(%next) : (!f) -> ()
  }) : (!f) -> !f
  return %0 : !f
}
func.func private @condition(%y: !f) -> tensor<i1> {
  %0 = "tfl.less"(%y, %y) : (!f, !f) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @body(%y: !f) -> !f {
  %0 = tfl.add %y, %y {fused_activation_function = "NONE"} : !f
  %1 = "tfl.relu"(%0) : (!f) -> !f
  return %1 : !f
}
