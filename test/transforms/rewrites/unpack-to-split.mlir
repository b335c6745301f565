// RUN: tac-opt %s -tac-apply-rewrites=names=unpack_to_split -split-input-file | FileCheck %s

// A split keeps the axis, so a reshape drops it from each part.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[AXIS:.*]] = "tfl.pseudo_const"{{.*}}dense<1> : tensor<i32>
// CHECK-NEXT: %[[PARTS:.*]]:2 = "tfl.split"(%[[AXIS]], %arg0)
// CHECK: "tfl.reshape"(%[[PARTS]]#0, {{.*}} -> tensor<3xf32>
// CHECK: "tfl.reshape"(%[[PARTS]]#1, {{.*}} -> tensor<3xf32>
func.func @floats(%x: tensor<3x2xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 1 : i32, num = 2 : i32} : (tensor<3x2xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  return %0#0, %0#1 : tensor<3xf32>, tensor<3xf32>
}

// -----

// No split kernel takes booleans, so the op stays.
// CHECK-LABEL: @booleans
// CHECK-NEXT: tfl.unpack
func.func @booleans(%x: tensor<3x2xi1>) -> (tensor<3xi1>, tensor<3xi1>) {
  %0:2 = "tfl.unpack"(%x) {axis = 1 : i32, num = 2 : i32} : (tensor<3x2xi1>) -> (tensor<3xi1>, tensor<3xi1>)
  return %0#0, %0#1 : tensor<3xi1>, tensor<3xi1>
}
