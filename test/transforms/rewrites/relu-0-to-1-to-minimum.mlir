// RUN: tac-opt %s -tac-apply-rewrites=names=relu_0_to_1_to_minimum | FileCheck %s

// CHECK-LABEL: @floats
// CHECK-NEXT: %[[ONE:.*]] = "tfl.pseudo_const"{{.*}}dense<1.000000e+00>
// CHECK-NEXT: %[[POSITIVE:.*]] = "tfl.relu"(%arg0)
// CHECK-NEXT: "tfl.minimum"(%[[POSITIVE]], %[[ONE]])
func.func @floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.relu_0_to_1"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
