// RUN: tac-opt %s -tac-apply-rewrites=names=align_ranks -split-input-file | FileCheck %s

// The operand of lower rank gets leading axes of size 1.
// CHECK-LABEL: @lower_rank
// CHECK: %[[Y:.*]] = "tfl.reshape"(%arg1, {{.*}} -> tensor<1x3xf32>
// CHECK-NEXT: tfl.add(%arg0, %[[Y]]) <{fused_activation_function = "RELU"}>
func.func @lower_rank(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = tfl.add(%x, %y) {fused_activation_function = "RELU"} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// A broadcast between equal ranks stays.
// CHECK-LABEL: @equal_ranks
// CHECK-NEXT: tfl.add(%arg0, %arg1)
func.func @equal_ranks(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tfl.add(%x, %y) {fused_activation_function = "RELU"} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
