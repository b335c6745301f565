// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// CHECK-LABEL: @fixed
// CHECK-NEXT: "tfl.concatenation"(%arg0, %arg0)
func.func @fixed(%x: tensor<2xf32> {tac.fixed_shape}, %y: tensor<0xf32> {tac.fixed_shape}) -> tensor<4xf32> {
  %0 = "tfl.concatenation"(%x, %y, %x) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<0xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// An application may resize the empty input, so it stays.
// CHECK-LABEL: @resizable
// CHECK-NEXT: "tfl.concatenation"(%arg0, %arg1, %arg0)
func.func @resizable(%x: tensor<2xf32>, %y: tensor<0xf32>) -> tensor<4xf32> {
  %0 = "tfl.concatenation"(%x, %y, %x) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<0xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
