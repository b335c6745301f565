// RUN: tac-opt %s -tac-apply-rewrites=names=pack_to_concatenation -split-input-file | FileCheck %s

// The operands are joined as they are, and one reshape adds the new axis.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[JOINED:.*]] = "tfl.concatenation"(%arg0, %arg1) <{axis = 0 : i32{{.*}} -> tensor<6xf32>
// CHECK: "tfl.reshape"(%[[JOINED]], {{.*}} -> tensor<2x3xf32>
func.func @floats(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = "tfl.pack"(%x, %y) {axis = 0 : i32, values_count = 2 : i32} : (tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// A pack of different scales stays.
// CHECK-LABEL: @different_scales
// CHECK-NEXT: tfl.pack
!half = !quant.uniform<i8:f32, 0.5>
!one = !quant.uniform<i8:f32, 1.0>
func.func @different_scales(%x: tensor<3x!half>, %y: tensor<3x!one>) -> tensor<2x3x!one> {
  %0 = "tfl.pack"(%x, %y) {axis = 0 : i32, values_count = 2 : i32} : (tensor<3x!half>, tensor<3x!one>) -> tensor<2x3x!one>
  return %0 : tensor<2x3x!one>
}
