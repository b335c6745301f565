// RUN: tac-opt %s -tac-apply-rewrites=names=add_zero_bias -split-input-file | FileCheck %s

// The bias has one zero for each output channel, at the product of the two scales.
// CHECK-LABEL: @bytes
// CHECK: %[[ZEROS:.*]] = "tfl.pseudo_qconst"{{.*}}dense<0>{{.*}} -> tensor<3x!quant.uniform<i32:f32, 2.500000e-01>>
// CHECK-NEXT: "tfl.fully_connected"(%arg0, %{{.*}}, %[[ZEROS]])
!i8 = !quant.uniform<i8:f32, 0.5>
func.func @bytes(%x: tensor<1x4x!i8>) -> tensor<1x3x!i8> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!i8>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!i8>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<1x4x!i8>, tensor<3x4x!i8>) -> tensor<1x3x!i8>
  return %0 : tensor<1x3x!i8>
}

// -----

// A 16-bit kernel rounds differently with a bias, so the op stays.
// CHECK-LABEL: @shorts
// CHECK: "tfl.fully_connected"(%arg0, %{{[0-9]+}})
!i8 = !quant.uniform<i8:f32, 0.5>
!i16 = !quant.uniform<i16:f32, 0.5>
func.func @shorts(%x: tensor<1x4x!i16>) -> tensor<1x3x!i16> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!i8>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!i8>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<1x4x!i16>, tensor<3x4x!i8>) -> tensor<1x3x!i16>
  return %0 : tensor<1x3x!i16>
}
