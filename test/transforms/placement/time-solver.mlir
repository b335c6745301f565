// RUN: tac-time-solver %s pixel4 | FileCheck %s

// CHECK: "bound":[[COST:[0-9]+]],{{.*}}"total":[[COST]],
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
