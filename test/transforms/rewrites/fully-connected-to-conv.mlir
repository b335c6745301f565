// RUN: tac-opt %s -tac-apply-rewrites=names=fully_connected_to_conv -split-input-file | FileCheck %s

// Rows become pixels, and the weights become 1x1 kernels.
// CHECK-LABEL: @floats
// CHECK: %[[PIXELS:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x1x2x4xf32>
// CHECK: %[[KERNELS:.*]] = "tfl.pseudo_const"{{.*}} -> tensor<3x1x1x4xf32>
// CHECK: %[[Y:.*]] = "tfl.conv_2d"(%[[PIXELS]], %[[KERNELS]], %{{.*}}){{.*}}"RELU"
// CHECK: "tfl.reshape"(%[[Y]], {{.*}} -> tensor<2x3xf32>
func.func @floats(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %w = arith.constant dense<1.0> : tensor<3x4xf32>
  %b = arith.constant dense<2.0> : tensor<3xf32>
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// -----

// The two hybrid kernels quantize their input differently, so the op stays.
// CHECK-LABEL: @hybrid
// CHECK: tfl.fully_connected
!i8 = !quant.uniform<i8:f32, 0.5>
func.func @hybrid(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!i8>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!i8>
  %b = arith.constant dense<2.0> : tensor<3xf32>
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<2x4xf32>, tensor<3x4x!i8>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
