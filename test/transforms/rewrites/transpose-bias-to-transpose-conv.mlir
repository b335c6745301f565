// RUN: tac-opt %s -tac-apply-rewrites=names=transpose_bias_to_transpose_conv -split-input-file | FileCheck %s

// The custom options are three i32 values: the padding, where 1 is SAME, and two strides.
// CHECK-LABEL: @fixed
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.pseudo_const"{{.*}}dense<[1, 4, 4, 1]>
// CHECK-NEXT: "tfl.transpose_conv"(%[[SHAPE]], %arg1, %arg0, %arg2){{.*}}padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32
!in = tensor<1x2x2x1xf32>
!bias = tensor<1xf32>
!out = tensor<1x4x4x1xf32>
func.func @fixed(%x: !in {tac.fixed_shape}, %w: !in {tac.fixed_shape}, %b: !bias {tac.fixed_shape}) -> !out {
  %0 = "tfl.custom"(%x, %w, %b) {custom_code = "Convolution2DTransposeBias", custom_option = #tfl<const_bytes : "0x010000000200000002000000">}
      : (!in, !in, !bias) -> !out
  return %0 : !out
}

// -----

// If the input can be resized, the result's shape is computed from it.
// CHECK-LABEL: @resizable
// CHECK: %[[SIZES:.*]] = "tfl.shape"(%arg0)
// CHECK-NEXT: %[[SCALED:.*]] = tfl.mul %[[SIZES]],
// CHECK-NEXT: %[[SHAPE:.*]] = tfl.add %[[SCALED]],
// CHECK-NEXT: "tfl.transpose_conv"(%[[SHAPE]],
!in = tensor<1x2x2x1xf32>
!bias = tensor<1xf32>
!out = tensor<1x4x4x1xf32>
func.func @resizable(%x: !in, %w: !in {tac.fixed_shape}, %b: !bias {tac.fixed_shape}) -> !out {
  %0 = "tfl.custom"(%x, %w, %b) {custom_code = "Convolution2DTransposeBias", custom_option = #tfl<const_bytes : "0x010000000200000002000000">}
      : (!in, !in, !bias) -> !out
  return %0 : !out
}

// -----

// A padding of 0 is neither SAME nor VALID, so the op stays.
// CHECK-LABEL: @unknown_padding
// CHECK-NEXT: tfl.custom
!in = tensor<1x2x2x1xf32>
!bias = tensor<1xf32>
!out = tensor<1x4x4x1xf32>
func.func @unknown_padding(%x: !in {tac.fixed_shape}, %w: !in {tac.fixed_shape}, %b: !bias {tac.fixed_shape}) -> !out {
  %0 = "tfl.custom"(%x, %w, %b) {custom_code = "Convolution2DTransposeBias", custom_option = #tfl<const_bytes : "0x000000000200000002000000">}
      : (!in, !in, !bias) -> !out
  return %0 : !out
}
