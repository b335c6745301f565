// RUN: tac-opt %s -tac-apply-rewrites=names=fully_connected_in_integers -split-input-file | FileCheck %s

// The products are summed in i32, rescaled, and clamped to the range of the result.
// CHECK-LABEL: @symmetric_weights
// CHECK: %[[PRODUCTS:.*]] = tfl.mul({{.*}} -> tensor<2x3x4xi32>
// CHECK: "tfl.sum"(%[[PRODUCTS]], {{.*}} -> tensor<2x3xi32>
// CHECK: %[[FLOOR:.*]] = "tfl.pseudo_const"{{.*}}dense<-128>
// CHECK-NEXT: %[[CEILING:.*]] = "tfl.pseudo_const"{{.*}}dense<127>
// CHECK-NEXT: %[[RAISED:.*]] = "tfl.maximum"(%{{.*}}, %[[FLOOR]])
// CHECK-NEXT: "tfl.minimum"(%[[RAISED]], %[[CEILING]])
!i8 = !quant.uniform<i8:f32, 0.5>
func.func @symmetric_weights(%x: tensor<2x4x!i8>) -> tensor<2x3x!i8> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<3x4x!i8>, value = dense<1> : tensor<3x4xi8>} : () -> tensor<3x4x!i8>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<2x4x!i8>, tensor<3x4x!i8>) -> tensor<2x3x!i8>
  return %0 : tensor<2x3x!i8>
}

// -----

// An op whose weights have a zero point stays.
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
