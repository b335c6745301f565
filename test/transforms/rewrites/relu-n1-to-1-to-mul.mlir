// RUN: tac-opt %s -tac-apply-rewrites=names=relu_n1_to_1_to_mul | FileCheck %s

// CHECK-LABEL: @floats
// CHECK-NEXT: %[[ONE:.*]] = "tfl.pseudo_const"{{.*}}dense<1.000000e+00>
// CHECK-NEXT: tfl.mul(%arg0, %[[ONE]]) <{fused_activation_function = "RELU_N1_TO_1"}>
func.func @floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.relu_n1_to_1"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
