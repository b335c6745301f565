// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A scale joins the weights and the bias of each channel, and a shift joins the bias.
// CHECK-LABEL: @scale_and_shift
// CHECK-DAG: %[[W:.*]] = "tfl.pseudo_const"{{.*}}[2.000000e+00, 4.000000e+00], [9.000000e+00, 1.200000e+01]]>
// CHECK-DAG: %[[B:.*]] = "tfl.pseudo_const"{{.*}}dense<[4.000000e+00, 6.000000e+00]>
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, %[[W]], %[[B]])
// CHECK-NEXT: return %[[Y]]
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
func.func @scale_and_shift(%x: !f) -> !f {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %b = arith.constant dense<1.0> : !b
  %c = arith.constant dense<[2.0, 3.0]> : !b
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", weights_format = "DEFAULT", keep_num_dims = false} : (!f, !w, !b) -> !f
  %1 = "tfl.mul"(%0, %c) {fused_activation_function = "NONE"} : (!f, !b) -> !f
  %2 = "tfl.add"(%1, %c) {fused_activation_function = "NONE"} : (!f, !b) -> !f
  return %2 : !f
}

// -----

// A shift cannot move before an activation.
// CHECK-LABEL: @shift_after_activation
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.add
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
func.func @shift_after_activation(%x: !f) -> !f {
  %w = arith.constant dense<1.0> : !w
  %b = arith.constant dense<1.0> : !b
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "RELU", weights_format = "DEFAULT", keep_num_dims = false} : (!f, !w, !b) -> !f
  %1 = "tfl.add"(%0, %b) {fused_activation_function = "NONE"} : (!f, !b) -> !f
  return %1 : !f
}

// -----

// The scaled weights would leave the range of f16.
// CHECK-LABEL: @scale_overflows_f16
// CHECK: tfl.fully_connected
// CHECK-NEXT: tfl.mul
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
func.func @scale_overflows_f16(%x: !f) -> !f {
  %w = arith.constant dense<1000.0> : !w
  %b = arith.constant dense<0.0> : !b
  %c = arith.constant dense<1000.0> : !b
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", weights_format = "DEFAULT", keep_num_dims = false} : (!f, !w, !b) -> !f
  %1 = "tfl.mul"(%0, %c) {fused_activation_function = "NONE"} : (!f, !b) -> !f
  return %1 : !f
}

// -----

// A relu and a minimum with 6 are one fused activation.
// CHECK-LABEL: @clamps
// CHECK-NEXT: %[[Y:.*]] = tfl.add %arg0, %arg1 {fused_activation_function = "RELU6"
// CHECK-NEXT: return %[[Y]]
!f = tensor<1x2xf32>
func.func @clamps(%x: !f, %y: !f) -> !f {
  %six = arith.constant dense<6.0> : tensor<f32>
  %0 = tfl.add %x, %y {fused_activation_function = "NONE"} : !f
  %1 = "tfl.relu"(%0) : (!f) -> !f
  %2 = "tfl.minimum"(%1, %six) : (!f, tensor<f32>) -> !f
  return %2 : !f
}

// -----

// On 8-bit values a relu is fused, and a relu6 is not.
// CHECK-LABEL: @quantized_clamps
// CHECK-NEXT: %[[SUM:.*]] = tfl.add{{.*}}"RELU"
// CHECK-NEXT: "tfl.relu6"(%[[SUM]])
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized_clamps(%x: !q, %y: !q) -> !q {
  %0 = tfl.add %x, %y {fused_activation_function = "NONE"} : !q
  %1 = "tfl.relu"(%0) : (!q) -> !q
  %2 = "tfl.relu6"(%1) : (!q) -> !q
  return %2 : !q
}

// -----

// The upper bound alone is no activation, but it is one with the lower bound that follows.
// CHECK-LABEL: @upper_bound_first
// CHECK-NEXT: %[[Y:.*]] = tfl.add %arg0, %arg1 {fused_activation_function = "RELU6"
// CHECK-NEXT: return %[[Y]]
!f = tensor<1x2xf32>
func.func @upper_bound_first(%x: !f, %y: !f) -> !f {
  %six = arith.constant dense<6.0> : tensor<f32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = tfl.add %x, %y {fused_activation_function = "NONE"} : !f
  %1 = "tfl.minimum"(%0, %six) : (!f, tensor<f32>) -> !f
  %2 = "tfl.maximum"(%zero, %1) : (tensor<f32>, !f) -> !f
  return %2 : !f
}

// -----

// A bias and an activation reach their layer through a squeeze, as after a 1-D convolution.
// CHECK-LABEL: @through_squeeze
// CHECK: %[[CONV:.*]] = "tfl.conv_2d"{{.*}}"RELU"
// CHECK-NEXT: %[[Y:.*]] = "tfl.squeeze"(%[[CONV]])
// CHECK-NEXT: return %[[Y]]
!x = tensor<?x1x?x2xf32>
!y = tensor<?x?x2xf32>
!b = tensor<2xf32>
func.func @through_squeeze(%x: !x) -> !y {
  %w = arith.constant dense<1.0> : tensor<2x1x1x2xf32>
  %b = arith.constant dense<[2.0, 3.0]> : !b
  %0 = "tfl.conv_2d"(%x, %w, %b) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (!x, tensor<2x1x1x2xf32>, !b) -> !x
  %1 = "tfl.squeeze"(%0) {squeeze_dims = [1]} : (!x) -> !y
  %2 = "tfl.add"(%1, %b) {fused_activation_function = "RELU"} : (!y, !b) -> !y
  return %2 : !y
}
