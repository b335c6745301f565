// RUN: tac-opt %s -tfl-fold-constants-to-subgraph | FileCheck %s --check-prefixes=CHECK,SOME
// RUN: tac-opt %s -tfl-fold-constants-to-subgraph=fold-all-constants=true | FileCheck %s --check-prefixes=CHECK,ALL

func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %half = arith.constant dense<0.5> : tensor<2xf32>
  // CHECK: call @part(%arg0, %[[TWO:.*]], %[[TWO]], %cst)
  %0 = call @part(%x, %two, %two, %half) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK: @part(%arg0: tensor<4xf32>, %arg1: tensor<1xi32>, %arg2: tensor<1xi32>, %arg3: tensor<2xf32>)
// CHECK: %[[INNER:.*]] = stablehlo.constant dense<2> : tensor<1xi32>
// CHECK: "tfl.slice"(%arg0, %[[INNER]], %[[INNER]])
// SOME: tfl.mul %{{.*}}, %arg3
// ALL: tfl.mul %{{.*}}, %cst
func.func @part(%x: tensor<4xf32>, %begin: tensor<1xi32>, %size: tensor<1xi32>, %factor: tensor<2xf32>) -> tensor<2xf32> attributes {tac.interface_name = "func_0"} {
  %0 = "tfl.slice"(%x, %begin, %size) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  %1 = tfl.mul %0, %factor {fused_activation_function = "NONE"} : tensor<2xf32>
  return %1 : tensor<2xf32>
}
