// RUN: tac-opt %s -tac-apply-rewrites=names=strided_slice_to_slice -split-input-file | FileCheck %s

// x[1:-1] takes 4 of 6 elements.
// CHECK-LABEL: @stride_1
// CHECK-NEXT: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<1>
// CHECK-NEXT: %[[SIZE:.*]] = "tfl.pseudo_const"{{.*}}dense<4>
// CHECK-NEXT: "tfl.slice"(%arg0, %[[BEGIN]], %[[SIZE]])
!index = tensor<1xi32>
func.func @stride_1(%x: tensor<6xf32> {tac.fixed_shape}) -> tensor<4xf32> {
  %one = arith.constant dense<1> : !index
  %end = arith.constant dense<-1> : !index
  %0 = "tfl.strided_slice"(%x, %one, %end, %one)
      {begin_mask = 0 : i32, end_mask = 0 : i32, ellipsis_mask = 0 : i32, new_axis_mask = 0 : i32, shrink_axis_mask = 0 : i32}
      : (tensor<6xf32>, !index, !index, !index) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// x[2:-1:2] skips elements, so the op stays.
// CHECK-LABEL: @stride_2
// CHECK: tfl.strided_slice
!index = tensor<1xi32>
func.func @stride_2(%x: tensor<6xf32> {tac.fixed_shape}) -> tensor<2xf32> {
  %two = arith.constant dense<2> : !index
  %end = arith.constant dense<-1> : !index
  %0 = "tfl.strided_slice"(%x, %two, %end, %two)
      {begin_mask = 0 : i32, end_mask = 0 : i32, ellipsis_mask = 0 : i32, new_axis_mask = 0 : i32, shrink_axis_mask = 0 : i32}
      : (tensor<6xf32>, !index, !index, !index) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
