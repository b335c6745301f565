// RUN: tac-opt %s -split-input-file -verify-diagnostics -tac-set-input-shapes=shapes=x=4x6 | FileCheck %s

// Sizes follow through `shape`, and replace those that were stored.
// CHECK-LABEL: func @main(%arg0: tensor<4x6xf32> {tac.fixed_shape}
// CHECK-SAME:    -> tensor<4x6xf32>
// CHECK:       "tfl.fill"{{.*}} -> tensor<4x6xf32>
func.func @main(%x: tensor<1x?xf32> loc("x")) -> tensor<?x?xf32> {
  %one = "tfl.pseudo_const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %shape = "tfl.shape"(%x) : (tensor<1x?xf32>) -> tensor<2xi32>
  %ones = "tfl.fill"(%shape, %one) : (tensor<2xi32>, tensor<f32>) -> tensor<?x?xf32>
  return %ones : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @main
// CHECK:       "tfl.custom"{{.*}} -> tensor<?x?xf32>
func.func @main(%x: tensor<1x6xf32> loc("x")) -> tensor<1x3xf32> {
  // expected-warning @below {{the result sizes of this Halve cannot be inferred}}
  %y = "tfl.custom"(%x) {custom_code = "Halve"} : (tensor<1x6xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

func.func @main(%x: tensor<1x6xf32> loc("x")) -> tensor<2x3xf32> {
  %shape = "tfl.pseudo_const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @below {{this reshape cannot take 4x6 and [2, 3]}}
  %y = "tfl.reshape"(%x, %shape) : (tensor<1x6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
