// RUN: tac-opt %s '-tac-set-input-shapes=all shapes=input1=3x4' -split-input-file -verify-diagnostics | FileCheck %s

// An input that is not named keeps its stored shape, and so does the result of a custom op.
// CHECK-LABEL: @main
// CHECK-SAME: %arg0: tensor<1x4xf32> {tac.fixed_shape}, %arg1: tensor<3x4xf32> {tac.fixed_shape}
// CHECK-SAME: -> (tensor<1x2xf32>, tensor<3x4xf32>)
func.func @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x4xf32>) {
  %0 = "tfl.custom"(%x) {custom_code = "Acme", custom_option = #tfl<const_bytes : "0x">} : (tensor<?x4xf32>) -> tensor<?x2xf32>
  %1 = "tfl.neg"(%y) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0, %1 : tensor<?x2xf32>, tensor<?x4xf32>
}

// -----

func.func @main(%x: tensor<2x4xf32>, %y: tensor<?x4xf32>) -> tensor<?x4xf32> {
  // expected-error @below {{with --input-shape, since the host otherwise keeps the stored shapes}}
  %0 = "tfl.maximum"(%x, %y) : (tensor<2x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
