// RUN: tac-opt %s -tac-outline -split-input-file | FileCheck %s

// A path that leaves a device and comes back gives two partitions, and so no cycle.
// CHECK-LABEL: @reenters
// CHECK-NEXT: %[[A:.*]] = call @func_0_GPU_FLOAT(%arg0) {tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "func_0"}
// CHECK-NEXT: %[[B:.*]] = call @func_1_CPU_FLOAT(%[[A]])
// CHECK-NEXT: %[[W:.*]] = "tfl.pseudo_const"
// CHECK-NEXT: %[[C:.*]] = call @func_2_GPU_FLOAT(%[[A]], %[[B]], %[[W]])
// CHECK-NEXT: return %[[C]]
// CHECK: func.func private @func_0_GPU_FLOAT(%arg0: tensor<f32>) -> tensor<f32>
// CHECK: func.func private @func_1_CPU_FLOAT(%arg0: tensor<f32> {tfl.tensor = {min = array<f32: 0.000000e+00>}})
// CHECK: func.func private @func_2_GPU_FLOAT
// CHECK-NEXT: tfl.pow %arg0, %arg1
// CHECK-NEXT: tfl.pow %0, %arg2
!f = tensor<f32>
func.func @reenters(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) {tac.device = "GPU", tfl.results = [{min = array<f32: 0.0>}]} : (!f) -> !f
  %1 = "tfl.abs"(%0) {tac.device = "CPU"} : (!f) -> !f
  %2 = tfl.pow %0, %1 {tac.device = "GPU"} : !f
  %w = "tfl.pseudo_const"() {value = dense<2.0> : !f} : () -> !f
  %3 = tfl.pow %2, %w {tac.device = "GPU"} : !f
  return %3 : !f
}

// -----

// Reads and writes keep their order, and no handle passes between partitions.
// CHECK-LABEL: @state
// CHECK-NEXT: %[[OLD:.*]] = call @func_0_CPU_FLOAT()
// CHECK-NEXT: %[[NEW:.*]] = call @func_1_GPU_FLOAT(%[[OLD]])
// CHECK-NEXT: call @func_2_CPU_FLOAT(%[[NEW]])
// CHECK: func.func private @func_2_CPU_FLOAT
// CHECK-NEXT: tfl.var_handle
// CHECK-NEXT: tfl.assign_variable
// CHECK-NEXT: tfl.read_variable
!r = tensor<!tf_type.resource>
func.func @state() -> tensor<f32> {
  %h = "tfl.var_handle"() {shared_name = "v", tac.device = "CPU"} : () -> !r
  %0 = "tfl.read_variable"(%h) {tac.device = "CPU"} : (!r) -> tensor<f32>
  %1 = "tfl.neg"(%0) {tac.device = "GPU"} : (tensor<f32>) -> tensor<f32>
  "tfl.assign_variable"(%h, %1) {tac.device = "CPU"} : (!r, tensor<f32>) -> ()
  %2 = "tfl.read_variable"(%h) {tac.device = "CPU"} : (!r) -> tensor<f32>
  return %2 : tensor<f32>
}

// -----

// A variable and an absent operand move in with their user. An op with no device stays.
// CHECK-LABEL: @variable
// CHECK-NEXT: call @func_0_DSP_FLOAT()
// CHECK-NEXT: tfl.neg
// CHECK: func.func private @func_0_DSP_FLOAT()
// CHECK-NEXT: tfl.pseudo_variable
// CHECK-NEXT: tfl.no_value
func.func @variable() -> tensor<f32> {
  %v = "tfl.pseudo_variable"() : () -> tensor<f32>
  %n = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.custom"(%v, %n) {custom_code = "Mine", tac.device = "DSP"} : (tensor<f32>, none) -> tensor<f32>
  %1 = "tfl.neg"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
