// Generic passes may merge and delete pure ops, and no others.
// RUN: tac-opt %s -cse -canonicalize | FileCheck %s

func.func @main(%shape: tensor<1xi32>) {
  // CHECK-NOT: tfl.neg
  %0 = "tfl.neg"(%shape) : (tensor<1xi32>) -> tensor<1xi32>
  // CHECK-COUNT-2: tfl.random_uniform
  %1 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  %2 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  // CHECK-COUNT-2: tfl.pseudo_variable
  %3 = "tfl.pseudo_variable"() : () -> tensor<2xf32>
  %4 = "tfl.pseudo_variable"() : () -> tensor<2xf32>
  // CHECK: tfl.custom
  "tfl.custom"(%3, %4) {custom_code = "Mine"} : (tensor<2xf32>, tensor<2xf32>) -> ()
  return
}
