// RUN: tac-opt %s -tac-apply-rewrites=names=winograd_2x2 -split-input-file | FileCheck %s

// Each of the 16 products works on one pixel of each tile.
// CHECK-LABEL: @three_by_three
// CHECK: "tfl.space_to_depth"{{.*}} -> tensor<1x13x13x64xf32>
// CHECK-COUNT-16: "tfl.conv_2d"{{.*}}tensor<16x1x1x16xf32>{{.*}} -> tensor<1x12x12x16xf32>
// CHECK-NOT: tfl.conv_2d
// CHECK: %[[Y:.*]] = "tfl.depth_to_space"
// CHECK-NEXT: return %[[Y]]
!image = tensor<1x24x24x16xf32>
func.func @three_by_three(%x: !image {tac.fixed_shape}) -> !image {
  %w = arith.constant dense<0.5> : tensor<16x3x3x16xf32>
  %b = arith.constant dense<1.0> : tensor<16xf32>
  %0 = "tfl.conv_2d"(%x, %w, %b) {padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "RELU"} : (!image, tensor<16x3x3x16xf32>, tensor<16xf32>) -> !image
  return %0 : !image
}

// -----

// A small image does not pay for the larger weights.
// CHECK-LABEL: @few_tiles
// CHECK-NOT: tfl.space_to_depth
!image = tensor<1x7x7x16xf32>
func.func @few_tiles(%x: !image {tac.fixed_shape}) -> !image {
  %w = arith.constant dense<0.5> : tensor<16x3x3x16xf32>
  %b = arith.constant dense<1.0> : tensor<16xf32>
  %0 = "tfl.conv_2d"(%x, %w, %b) {padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "RELU"} : (!image, tensor<16x3x3x16xf32>, tensor<16xf32>) -> !image
  return %0 : !image
}
