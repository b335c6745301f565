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

// -----

!r = tensor<!tf_type.resource>
func.func @main(%x: tensor<1x6xf32> loc("x")) -> tensor<1x6xf32> {
  %v = "tfl.var_handle"() {shared_name = "v"} : () -> !r
  // expected-error @below {{this variable holds 1x6, and would be assigned 4x6}}
  %old = "tfl.read_variable"(%v) : (!r) -> tensor<1x6xf32>
  "tfl.assign_variable"(%v, %x) : (!r, tensor<1x6xf32>) -> ()
  return %old : tensor<1x6xf32>
}

// -----

// expected-error @unknown {{the model's offline memory plan holds only for its stored shapes}}
module attributes {tfl.metadata = {OfflineMemoryAllocation = ""}} {
  func.func @main(%x: tensor<1x6xf32> loc("x")) { return }
}

// -----

// expected-error @unknown {{run -tac-normalize and -tac-inline-calls before -tac-set-input-shapes}}
func.func @main(%x: tensor<1x6xf32> loc("x")) {
  call @other() : () -> ()
  return
}
func.func private @other() { return }

// -----

// expected-error @unknown {{--input-shape=x=4x6: the model has no input 'x'; its inputs are named 'image'}}
func.func @main(%x: tensor<1x6xf32> loc("image")) { return }

// -----

// expected-error @unknown {{--input-shape=x=4x6: the input is 6; give 1 size}}
func.func @main(%x: tensor<6xf32> loc("x")) { return }

// -----

// expected-error @unknown {{--input-shape=x=4x6: the input is already fixed at 1x6}}
func.func @main(%x: tensor<1x6xf32> {tac.fixed_shape} loc("x")) { return }
