// If a device's composites are named odml.npu_call, every op goes into that or an odml.cpu_call.
// RUN: echo '{"extends": "%inputs/npu.json", "devices": [{"name": "NPU", "composite": "odml.npu_call"}]}' > %t.json
// RUN: tac-opt %s --config=%t.json -tac-wrap-composites -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: @both
// CHECK-NEXT: %[[A:.*]] = "tfl.stablehlo_composite"(%arg0){{.*}}name = "odml.npu_call"
// CHECK-NEXT: %[[B:.*]] = "tfl.stablehlo_composite"(%[[A]]){{.*}}name = "odml.cpu_call"
// CHECK-NEXT: return %[[B]]
!f = tensor<4xf32>
func.func @both(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) {tac.device = "NPU"} : (!f) -> !f
  %1 = "tfl.abs"(%0) {tac.device = "CPU"} : (!f) -> !f
  return %1 : !f
}

// -----

// CHECK-LABEL: @branch
// CHECK-NEXT: name = "odml.cpu_call"
// CHECK-LABEL: func.func private @negate
// CHECK-NEXT: name = "odml.npu_call"
// expected-remark @unknown {{an odml.npu_call cannot hold control flow, so the host runs 1 such op}}
!f = tensor<4xf32>
func.func @branch(%c: tensor<i1>, %x: !f) -> !f {
  %0 = "tf.If"(%c, %x) {then_branch = @negate, else_branch = @negate, tac.device = "NPU"} : (tensor<i1>, !f) -> !f
  return %0 : !f
}
func.func private @negate(%x: !f) -> !f {
  %0 = "tfl.neg"(%x) {tac.device = "NPU"} : (!f) -> !f
  return %0 : !f
}

// -----

// The first result is read both inside and outside the partition, and the NPU has no op to copy it.
// CHECK-LABEL: @uncopyable
// CHECK-NEXT: name = "odml.npu_call"
// CHECK-NEXT: name = "odml.npu_call"
// expected-remark @unknown {{the model has 1 more call to the NPU than the plan has partitions}}
!f = tensor<4xf32>
func.func @uncopyable(%x: !f) -> (!f, !f) {
  %0 = "tfl.neg"(%x) {tac.device = "NPU"} : (!f) -> !f
  %1 = "tfl.neg"(%0) {tac.device = "NPU"} : (!f) -> !f
  return %0, %1 : !f, !f
}

// -----

// CHECK-LABEL: @early
// CHECK-NEXT: name = "odml.cpu_call"
// expected-remark @unknown {{the host runs 1 op on shapes and constants in place of a device that cannot copy the result}}
func.func @early(%x: tensor<4xf32>) -> tensor<1xi32> {
  %0 = "tfl.shape"(%x) {tac.device = "NPU"} : (tensor<4xf32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// -----

func.func @seeded(%shape: tensor<1xi32>) -> tensor<?xf32> {
  // expected-error @below {{this random_uniform cannot be wrapped, as a composite would reset its seed at every call}}
  %0 = "tfl.random_uniform"(%shape) {seed = 1, seed2 = 2, tac.device = "CPU"} : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @unplaced(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{this neg cannot be wrapped, as it is not placed on a device of the config}}
  %0 = "tfl.neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
