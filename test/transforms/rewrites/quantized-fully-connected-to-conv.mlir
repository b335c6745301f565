// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_fully_connected_to_conv -split-input-file | FileCheck %s

// Rows become pixels, the weights become 1x1 kernels, and a missing bias becomes zeros.
// CHECK-LABEL: @symmetric_weights
// CHECK: %[[PIXELS:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<1x1x2x4x!quant
// CHECK: %[[KERNELS:.*]] = "tfl.pseudo_qconst"{{.*}} -> tensor<3x1x1x4x!quant
// CHECK: %[[ZEROS:.*]] = "tfl.pseudo_qconst"{{.*}}dense<0>{{.*}} -> tensor<3x!quant.uniform<i32:f32, 2.500000e-01>>
// CHECK: %[[Y:.*]] = "tfl.conv_2d"(%[[PIXELS]], %[[KERNELS]], %[[ZEROS]])
// CHECK: "tfl.reshape"(%[[Y]], {{.*}} -> tensor<2x3x!quant
!i8 = !quant.uniform<i8:f32, 0.5>
func.func @symmetric_weights(%x: tensor<2x4x!i8>) -> tensor<2x3x!i8> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!i8>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!i8>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<2x4x!i8>, tensor<3x4x!i8>) -> tensor<2x3x!i8>
  return %0 : tensor<2x3x!i8>
}

// -----

// A signed convolution takes no weights with a zero point, so the op stays.
// CHECK-LABEL: @shifted_weights
// CHECK: tfl.fully_connected
!i8 = !quant.uniform<i8:f32, 0.5>
!shifted = !quant.uniform<i8:f32, 0.5:1>
func.func @shifted_weights(%x: tensor<2x4x!i8>) -> tensor<2x3x!i8> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!shifted>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!shifted>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<2x4x!i8>, tensor<3x4x!shifted>) -> tensor<2x3x!i8>
  return %0 : tensor<2x3x!i8>
}
