// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Ops are merged if their operands are the same tensors or equal constants.
// CHECK-LABEL: @repeated
// CHECK: %[[POWER:.*]] = tfl.pow
// CHECK-NEXT: tfl.div %[[POWER]], %[[POWER]]
!f = tensor<4xf32>
func.func @repeated(%x: !f) -> !f {
  %a = "tfl.pseudo_const"() {value = dense<3.0> : !f} : () -> !f
  %b = "tfl.pseudo_const"() {value = dense<3.0> : !f} : () -> !f
  %0 = tfl.pow %x, %a : !f
  %1 = tfl.pow %x, %b : !f
  %2 = tfl.div %0, %1 {fused_activation_function = "NONE"} : !f
  return %2 : !f
}

// -----

// Ops with different options stay.
// CHECK-LABEL: @different_options
// CHECK-NEXT: %[[EXACT:.*]] = "tfl.gelu"
// CHECK-NEXT: %[[APPROXIMATE:.*]] = "tfl.gelu"
// CHECK-NEXT: tfl.pow %[[EXACT]], %[[APPROXIMATE]]
!f = tensor<4xf32>
func.func @different_options(%x: !f) -> !f {
  %0 = "tfl.gelu"(%x) {approximate = false} : (!f) -> !f
  %1 = "tfl.gelu"(%x) {approximate = true} : (!f) -> !f
  %2 = tfl.pow %0, %1 : !f
  return %2 : !f
}

// -----

// Each output needs a tensor of its own.
// CHECK-LABEL: @two_outputs
// CHECK-NEXT: %[[FIRST:.*]] = "tfl.abs"
// CHECK-NEXT: %[[SECOND:.*]] = "tfl.abs"
// CHECK-NEXT: return %[[FIRST]], %[[SECOND]]
!f = tensor<4xf32>
func.func @two_outputs(%x: !f) -> (!f, !f) {
  %0 = "tfl.abs"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%x) : (!f) -> !f
  return %0, %1 : !f, !f
}

// -----

// Two random ops give different values.
// CHECK-LABEL: @random
// CHECK-NEXT: %[[FIRST:.*]] = "tfl.random_uniform"
// CHECK-NEXT: %[[SECOND:.*]] = "tfl.random_uniform"
// CHECK-NEXT: tfl.pow %[[FIRST]], %[[SECOND]]
!f = tensor<4xf32>
func.func @random(%shape: tensor<1xi32>) -> !f {
  %0 = "tfl.random_uniform"(%shape) {seed = 0, seed2 = 0} : (tensor<1xi32>) -> !f
  %1 = "tfl.random_uniform"(%shape) {seed = 0, seed2 = 0} : (tensor<1xi32>) -> !f
  %2 = tfl.pow %0, %1 : !f
  return %2 : !f
}
