// RUN: tac-opt %s -tac-apply-rewrites=names=unpack_to_slices -split-input-file | FileCheck %s

// Each result is a slice of one row, reshaped to drop the axis.
// CHECK-LABEL: @rows
// CHECK: %[[FIRST:.*]] = "tfl.slice"(%arg0, {{.*}} -> tensor<1x3xf32>
// CHECK: "tfl.reshape"(%[[FIRST]], {{.*}} -> tensor<3xf32>
// CHECK: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 0]>
// CHECK: %[[SECOND:.*]] = "tfl.slice"(%arg0, %[[BEGIN]], {{.*}} -> tensor<1x3xf32>
// CHECK: "tfl.reshape"(%[[SECOND]], {{.*}} -> tensor<3xf32>
func.func @rows(%x: tensor<2x3xf32> {tac.fixed_shape}) -> (tensor<3xf32>, tensor<3xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  return %0#0, %0#1 : tensor<3xf32>, tensor<3xf32>
}

// -----

// Not every kernel that moves elements takes f16, so the op stays.
// CHECK-LABEL: @halves
// CHECK-NEXT: tfl.unpack
func.func @halves(%x: tensor<2x3xf16> {tac.fixed_shape}) -> (tensor<3xf16>, tensor<3xf16>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x3xf16>) -> (tensor<3xf16>, tensor<3xf16>)
  return %0#0, %0#1 : tensor<3xf16>, tensor<3xf16>
}
