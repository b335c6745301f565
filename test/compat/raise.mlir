// RUN: tac-opt %s -split-input-file -tfl-raise-target-subgraphs | FileCheck %s
// RUN: tac-opt %s -split-input-file -tfl-raise-target-subgraphs='skip-raise-cpu-ops=true ignore-inference-type=true' | FileCheck %s --check-prefix=LOOSE
// RUN: tac-opt %s -split-input-file -tfl-raise-target-subgraphs -tac-inline-calls | FileCheck %s --check-prefix=BACK --implicit-check-not=call

!t = tensor<2xf32>

// Ops that are apart join up, but not through an op of another device that depends on one.
// CHECK-LABEL: @apart
// CHECK-NEXT: %[[A:.*]]:2 = call @func_0_GPU_FLOAT(%arg0)
// CHECK-NEXT: %[[B:.*]] = call @func_1_CPU_FLOAT(%[[A]]#0)
// CHECK-NEXT: call @func_2_GPU_FLOAT(%[[B]])
// CHECK-NEXT: call @func_3_GPU_HYBRID(%[[A]]#1)
// CHECK: private @func_0_GPU_FLOAT{{.*}}tac.interface_name = "func_0"
// CHECK-NEXT: tfl.abs
// CHECK-NEXT: tfl.sin
// LOOSE-LABEL: @apart
// LOOSE-NEXT: call @func_0_GPU_FLOAT
// LOOSE-NEXT: tfl.neg
// LOOSE-NEXT: call @func_1_GPU_FLOAT
// LOOSE-NEXT: return
// BACK-LABEL: @apart
func.func @apart(%x: !t) -> (!t, !t) {
  %0 = "tfl.abs"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %1 = "tfl.neg"(%0) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %2 = "tfl.sin"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %3 = "tfl.cos"(%1) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %4 = "tfl.exp"(%2) {tac.device = "GPU", tac.inference_type = "HYBRID"} : (!t) -> !t
  return %3, %4 : !t, !t
}

// -----

!t = tensor<2xf32>
!handle = tensor<!tf_type.resource>

// CHECK-LABEL: @state_keeps_its_order
// CHECK-NEXT: call @func_0_GPU_FLOAT
// CHECK-NEXT: call @func_1_CPU_FLOAT
// CHECK-NEXT: call @func_2_GPU_FLOAT
func.func @state_keeps_its_order(%h: !handle, %x: !t) -> (!t, !t) {
  %0 = "tfl.read_variable"(%h) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!handle) -> !t
  "tfl.assign_variable"(%h, %x) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!handle, !t) -> ()
  %1 = "tfl.read_variable"(%h) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!handle) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = tensor<2xf32>

// CHECK-LABEL: @fingerprints
// CHECK: private @func_0_NPU_FLOAT{{.*}}tac.custom_options_fingerprint = "a", tac.delegate_compiler_version = "7"
// CHECK: private @func_1_NPU_FLOAT{{.*}}tac.custom_options_fingerprint = "b"
func.func @fingerprints(%x: !t) -> !t {
  %0 = "tfl.abs"(%x) {tac.device = "NPU", tac.inference_type = "FLOAT", tac.custom_options_fingerprint = "a", tac.delegate_compiler_version = "7"} : (!t) -> !t
  %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.inference_type = "FLOAT", tac.custom_options_fingerprint = "b"} : (!t) -> !t
  return %1 : !t
}

// -----

!words = tensor<?x!tf_type.string>

// CHECK-LABEL: @loop
// CHECK: private @func_0_CPU_FLOAT
// CHECK: tfl.while
// CHECK: tfl.equal
// CHECK: func.call @func_1_NPU_FLOAT
// CHECK: private @func_1_NPU_FLOAT
// CHECK-NEXT: tfl.reshape
// BACK-LABEL: @loop
// BACK: tfl.reshape
func.func @loop(%x: !words, %shape: tensor<1xi32>) -> !words {
  %stop = arith.constant dense<"end"> : tensor<!tf_type.string>
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: !words):
    %same = "tfl.equal"(%a, %stop) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!words, tensor<!tf_type.string>) -> tensor<?xi1>
    "tfl.yield"(%same) : (tensor<?xi1>) -> ()
  }, {
  ^bb0(%a: !words):
    %flat = "tfl.reshape"(%a, %shape) {tac.device = "NPU", tac.inference_type = "FLOAT"} : (!words, tensor<1xi32>) -> !words
    "tfl.yield"(%flat) : (!words) -> ()
  }) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!words) -> !words
  return %0 : !words
}
