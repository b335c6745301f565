// RUN: tac-opt %s -tac-order-for-memory | FileCheck %s

// Each large tensor is reduced before the next is made.
// CHECK: "tfl.tile"
// CHECK: "tfl.sum"
// CHECK: "tfl.tile"
// CHECK: "tfl.sum"
func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<f32>, tensor<f32>) {
  %times = "tfl.pseudo_const"() {value = dense<100> : tensor<1xi32>} : () -> tensor<1xi32>
  %axis = "tfl.pseudo_const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %a = "tfl.tile"(%x, %times) : (tensor<2xf32>, tensor<1xi32>) -> tensor<200xf32>
  %b = "tfl.tile"(%y, %times) : (tensor<2xf32>, tensor<1xi32>) -> tensor<200xf32>
  %0 = "tfl.sum"(%a, %axis) {keep_dims = false} : (tensor<200xf32>, tensor<1xi32>) -> tensor<f32>
  %1 = "tfl.sum"(%b, %axis) {keep_dims = false} : (tensor<200xf32>, tensor<1xi32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
