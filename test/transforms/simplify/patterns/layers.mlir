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

// A product with a constant becomes a fully_connected with the transposed constant.
// CHECK-LABEL: @constant_product
// CHECK: %[[W:.*]] = "tfl.pseudo_const"{{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, %[[W]],
// CHECK-NEXT: return %[[Y]]
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
func.func @constant_product(%x: !f) -> !f {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %0 = "tfl.batch_matmul"(%x, %w) : (!f, !w) -> !f
  return %0 : !f
}

// -----

// A fully_connected cannot transpose its input.
// CHECK-LABEL: @transposed_input
// CHECK: tfl.batch_matmul
!w = tensor<2x2xf32>
func.func @transposed_input(%x: !w) -> !w {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %0 = "tfl.batch_matmul"(%x, %w) {adj_x = true} : (!w, !w) -> !w
  return %0 : !w
}

// -----

// Two reshapes of the batch axes become one, after the product.
// CHECK-LABEL: @regrouped_batches
// CHECK: %[[PRODUCT:.*]] = "tfl.batch_matmul"(%arg0, %arg1)
// CHECK: "tfl.reshape"(%[[PRODUCT]], {{.*}} -> tensor<6x4x4xf32>
!heads = tensor<2x3x4x4xf32>
!flat = tensor<6x4x4xf32>
func.func @regrouped_batches(%x: !heads {tac.fixed_shape}, %y: !heads {tac.fixed_shape}) -> !flat {
  %shape = arith.constant dense<[6, 4, 4]> : tensor<3xi32>
  %0 = "tfl.reshape"(%x, %shape) : (!heads, tensor<3xi32>) -> !flat
  %1 = "tfl.reshape"(%y, %shape) : (!heads, tensor<3xi32>) -> !flat
  %2 = "tfl.batch_matmul"(%0, %1) : (!flat, !flat) -> !flat
  return %2 : !flat
}

// -----

// The reshapes stay if the operands' batches are grouped differently.
// CHECK-LABEL: @different_batches
// CHECK: %[[LEFT:.*]] = "tfl.reshape"(%arg0,
// CHECK-NEXT: %[[RIGHT:.*]] = "tfl.reshape"(%arg1,
// CHECK-NEXT: "tfl.batch_matmul"(%[[LEFT]], %[[RIGHT]])
!heads = tensor<2x3x4x4xf32>
!flat = tensor<6x4x4xf32>
func.func @different_batches(%x: !heads {tac.fixed_shape}, %y: tensor<3x2x4x4xf32> {tac.fixed_shape}) -> !flat {
  %shape = arith.constant dense<[6, 4, 4]> : tensor<3xi32>
  %0 = "tfl.reshape"(%x, %shape) : (!heads, tensor<3xi32>) -> !flat
  %1 = "tfl.reshape"(%y, %shape) : (tensor<3x2x4x4xf32>, tensor<3xi32>) -> !flat
  %2 = "tfl.batch_matmul"(%0, %1) : (!flat, !flat) -> !flat
  return %2 : !flat
}
