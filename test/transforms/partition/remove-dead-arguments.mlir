// RUN: tac-opt %s -tac-remove-dead-arguments | FileCheck %s

// The constant that only fed a dead argument goes. One that the model never used stays.
// CHECK-LABEL: @main(%arg0: tensor<f32>, %arg1: tensor<f32>)
// CHECK-NEXT: dense<7.000000e+00>
// CHECK-NEXT: call @outer(%arg0)
// CHECK-NEXT: call @exported(%arg0)
// CHECK: @outer(%arg0: tensor<f32>)
// CHECK: @inner(%arg0: tensor<f32>)
// CHECK: @exported(%arg0: tensor<f32>)
!f = tensor<f32>
func.func @main(%x: !f, %unused: !f) -> !f {
  %never = "tfl.pseudo_const"() {value = dense<7.0> : !f} : () -> !f
  %half = "tfl.pseudo_const"() {value = dense<1.0> : tensor<f16>} : () -> tensor<f16>
  %w = "tfl.dequantize"(%half) : (tensor<f16>) -> !f
  %0 = call @outer(%w, %x) : (!f, !f) -> !f
  call @exported(%x) : (!f) -> ()
  return %0 : !f
}

func.func private @outer(%a: !f, %b: !f) -> !f {
  %0 = call @inner(%a, %b) : (!f, !f) -> !f
  return %0 : !f
}

func.func private @inner(%a: !f, %b: !f) -> !f {
  return %b : !f
}

func.func @exported(%a: !f) {
  return
}
