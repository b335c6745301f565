// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// One element on each side of a 3x3 window is SAME padding.
// CHECK-LABEL: @same_padding
// CHECK: "tfl.conv_2d"(%arg0, {{.*}}padding = "SAME"
!image = tensor<1x4x4x1xf32>
!padded = tensor<1x6x6x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!amounts = tensor<4x2xi32>
func.func @same_padding(%x: !image) -> !image {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %amounts = arith.constant dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : !amounts
  %0 = "tfl.pad"(%x, %amounts) : (!image, !amounts) -> !padded
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (!padded, !filter, !bias) -> !image
  return %1 : !image
}

// -----

// Two elements on one side are not.
// CHECK-LABEL: @causal_padding
// CHECK: tfl.pad
// CHECK-NEXT: tfl.conv_2d{{.*}}padding = "VALID"
!image = tensor<1x4x4x1xf32>
!padded = tensor<1x6x6x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!amounts = tensor<4x2xi32>
func.func @causal_padding(%x: !image) -> !image {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %amounts = arith.constant dense<[[0, 0], [2, 0], [2, 0], [0, 0]]> : !amounts
  %0 = "tfl.pad"(%x, %amounts) : (!image, !amounts) -> !padded
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (!padded, !filter, !bias) -> !image
  return %1 : !image
}

// -----

// With a stride, SAME padding depends on the size, so the pad is fused if that is fixed.
// CHECK-LABEL: @stride_at_fixed_size
// CHECK: "tfl.conv_2d"(%arg0, {{.*}}padding = "SAME"
!image = tensor<1x4x4x1xf32>
!halved = tensor<1x2x2x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!amounts = tensor<4x2xi32>
func.func @stride_at_fixed_size(%x: !image {tac.fixed_shape}) -> !halved {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %amounts = arith.constant dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : !amounts
  %0 = "tfl.pad"(%x, %amounts) : (!image, !amounts) -> tensor<1x5x5x1xf32>
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<1x5x5x1xf32>, !filter, !bias) -> !halved
  return %1 : !halved
}

// -----

// It stays if the input can be resized.
// CHECK-LABEL: @stride_at_any_size
// CHECK: tfl.pad
// CHECK-NEXT: tfl.conv_2d{{.*}}padding = "VALID"
!image = tensor<1x4x4x1xf32>
!halved = tensor<1x2x2x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!amounts = tensor<4x2xi32>
func.func @stride_at_any_size(%x: !image) -> !halved {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %amounts = arith.constant dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : !amounts
  %0 = "tfl.pad"(%x, %amounts) : (!image, !amounts) -> tensor<1x5x5x1xf32>
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<1x5x5x1xf32>, !filter, !bias) -> !halved
  return %1 : !halved
}

// -----

// Zeros do not change the maximum of values that cannot be negative.
// CHECK-LABEL: @pool_after_relu
// CHECK-NEXT: tfl.relu
// CHECK-NEXT: tfl.max_pool_2d{{.*}}padding = "SAME"
!image = tensor<1x4x4x1xf32>
!padded = tensor<1x6x6x1xf32>
!amounts = tensor<4x2xi32>
func.func @pool_after_relu(%x: !image) -> !image {
  %amounts = arith.constant dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : !amounts
  %0 = "tfl.relu"(%x) : (!image) -> !image
  %1 = "tfl.pad"(%0, %amounts) : (!image, !amounts) -> !padded
  %2 = "tfl.max_pool_2d"(%1) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32,
      filter_height = 3 : i32, filter_width = 3 : i32, fused_activation_function = "NONE"} : (!padded) -> !image
  return %2 : !image
}

// -----

// They do change the maximum of negative values.
// CHECK-LABEL: @pool_after_tanh
// CHECK: tfl.pad
// CHECK-NEXT: tfl.max_pool_2d{{.*}}padding = "VALID"
!image = tensor<1x4x4x1xf32>
!padded = tensor<1x6x6x1xf32>
!amounts = tensor<4x2xi32>
func.func @pool_after_tanh(%x: !image) -> !image {
  %amounts = arith.constant dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : !amounts
  %0 = "tfl.tanh"(%x) : (!image) -> !image
  %1 = "tfl.pad"(%0, %amounts) : (!image, !amounts) -> !padded
  %2 = "tfl.max_pool_2d"(%1) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32,
      filter_height = 3 : i32, filter_width = 3 : i32, fused_activation_function = "NONE"} : (!padded) -> !image
  return %2 : !image
}

// -----

// The block size becomes the dilation, and the amounts become SAME padding.
// CHECK-LABEL: @dilation
// CHECK: %[[Y:.*]] = "tfl.conv_2d"(%arg0, {{.*}}dilation_h_factor = 2 : i32, dilation_w_factor = 2 : i32{{.*}}padding = "SAME"
// CHECK-NEXT: return %[[Y]]
!image = tensor<1x4x4x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!block = tensor<2xi32>
!edges = tensor<2x2xi32>
func.func @dilation(%x: !image) -> !image {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %block = arith.constant dense<2> : !block
  %amounts = arith.constant dense<2> : !edges
  %crops = arith.constant dense<0> : !edges
  %0 = "tfl.space_to_batch_nd"(%x, %block, %amounts) : (!image, !block, !edges) -> tensor<4x4x4x1xf32>
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<4x4x4x1xf32>, !filter, !bias) -> tensor<4x2x2x1xf32>
  %2 = "tfl.batch_to_space_nd"(%1, %block, %crops) : (tensor<4x2x2x1xf32>, !block, !edges) -> !image
  return %2 : !image
}

// -----

// With a stride, the three ops are no dilated convolution.
// CHECK-LABEL: @strided_blocks
// CHECK: tfl.space_to_batch_nd
// CHECK-NEXT: tfl.conv_2d
// CHECK-NEXT: tfl.batch_to_space_nd
!image = tensor<1x4x4x1xf32>
!halved = tensor<1x2x2x1xf32>
!filter = tensor<1x3x3x1xf32>
!bias = tensor<1xf32>
!block = tensor<2xi32>
!edges = tensor<2x2xi32>
func.func @strided_blocks(%x: !image) -> !halved {
  %w = arith.constant dense<1.0> : !filter
  %b = arith.constant dense<0.0> : !bias
  %block = arith.constant dense<2> : !block
  %amounts = arith.constant dense<2> : !edges
  %crops = arith.constant dense<0> : !edges
  %0 = "tfl.space_to_batch_nd"(%x, %block, %amounts) : (!image, !block, !edges) -> tensor<4x4x4x1xf32>
  %1 = "tfl.conv_2d"(%0, %w, %b) {padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<4x4x4x1xf32>, !filter, !bias) -> tensor<4x1x1x1xf32>
  %2 = "tfl.batch_to_space_nd"(%1, %block, %crops) : (tensor<4x1x1x1xf32>, !block, !edges) -> !halved
  return %2 : !halved
}
