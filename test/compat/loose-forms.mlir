// RUN: tac-opt %s -tfl-fold-constants-to-subgraph=fold-all-constants=true -tac-normalize | FileCheck %s

// One value fills a larger result, and is folded into a function that is public.
// CHECK-LABEL: func.func @callee
// CHECK-NEXT: dense<3.000000e+00> : tensor<2x4xf32>
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %three = "tfl.pseudo_const"() {value = dense<3.0> : tensor<1x4xf32>} : () -> tensor<2x4xf32>
  %0 = call @callee(%x, %three) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

func.func @callee(%x: tensor<2x4xf32>, %y: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = tfl.mul %x, %y {fused_activation_function = "NONE"} : tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
