// An op costs 100 on the CPU and 1 on the NPU, a launch 20 and a move 10.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-place -split-input-file -verify-diagnostics | FileCheck %s
// RUN: not tac-opt %s --config=%inputs/npu.json -tac-place -split-input-file 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: run tac-annotate before tac-place

// Independent ops are reordered to share a partition, and a constant goes with its first reader.
// CHECK: module attributes {tac.lower_bound_us = 2.520000e+02 : f64, tac.total_us = 2.520000e+02 : f64}
// CHECK-NEXT: @reorders
// CHECK-NEXT: tfl.neg{{.*}}tac.device = "NPU", tac.inference_type = "FLOAT", tac.partition = 0
// CHECK-NEXT: tfl.pseudo_const
// CHECK-NEXT: tfl.dequantize{{.*}}tac.device = "NPU"{{.*}}tac.partition = 0
// CHECK-NEXT: tfl.add{{.*}}tac.device = "NPU"{{.*}}tac.partition = 0
// CHECK-NEXT: tfl.abs{{.*}}tac.device = "CPU"{{.*}}tac.partition = 1
// CHECK-NEXT: tfl.cos{{.*}}tac.device = "CPU"{{.*}}tac.partition = 1
!f = tensor<f32>
func.func @reorders(%x: !f) -> (!f, !f, !f) {
  %half = "tfl.pseudo_const"() {value = dense<1.0> : tensor<f16>} : () -> tensor<f16>
  %w = "tfl.dequantize"(%half) : (tensor<f16>) -> !f
  %0 = "tfl.neg"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  %2 = tfl.add %x, %w {fused_activation_function = "NONE"} : !f
  %3 = "tfl.cos"(%2) : (!f) -> !f
  return %1, %3, %x : !f, !f, !f
}

// -----

// A control edge forbids that reordering.
// CHECK-LABEL: @control_edge
// CHECK-NEXT: tfl.neg
// CHECK-NEXT: tfl.abs
// CHECK-NEXT: tfl.neg
!f = tensor<f32>
func.func @control_edge(%x: !f) -> (!f, !f) {
  %0 = "tfl.neg"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%0) {tfl.control_id = 7 : i32} : (!f) -> !f
  %2 = "tfl.neg"(%x) {tfl.control_after = array<i32: 7>} : (!f) -> !f
  return %1, %2 : !f, !f
}

// -----

// One user that the NPU refuses keeps the whole resource on the host, through any handle.
// CHECK-LABEL: @state
// CHECK-NOT: tac.device = "NPU"
// CHECK: return
!r = tensor<!tf_type.resource>
func.func @state(%x: tensor<f32>) -> tensor<f32> {
  %a = "tfl.var_handle"() {shared_name = "v"} : () -> !r
  %0 = "tfl.read_variable"(%a) : (!r) -> tensor<f32>
  %b = "tfl.var_handle"() {shared_name = "v"} : () -> !r
  "tfl.assign_variable"(%b, %x) : (!r, tensor<f32>) -> ()
  return %0 : tensor<f32>
}

// -----

func.func @foreign(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{is not an operator of a .tflite file}}
  %0 = arith.negf %x : tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @missing_body() {
  // expected-error @below {{runs @init, which is not defined}}
  "tfl.call_once"() {session_init_function = "init"} : () -> ()
  return
}

// -----

// expected-error @below {{subgraph 'again' is part of a recursion}}
func.func @again() {
  "tfl.call_once"() {session_init_function = "again"} : () -> ()
  return
}
