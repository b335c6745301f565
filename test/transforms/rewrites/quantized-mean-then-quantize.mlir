// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_mean_then_quantize -split-input-file | FileCheck %s

// The mean keeps its input's scale, and a quantize changes it.
// CHECK-LABEL: @other_scale
// CHECK: %[[MEAN:.*]] = "tfl.mean"(%arg0, {{.*}} -> tensor<2x!quant.uniform<i8:f32, 1.000000e+00>>
// CHECK-NEXT: "tfl.quantize"(%[[MEAN]]){{.*}} -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01>>
!half = !quant.uniform<i8:f32, 0.5>
!one = !quant.uniform<i8:f32, 1.0>
func.func @other_scale(%x: tensor<2x4x!one>) -> tensor<2x!half> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.mean"(%x, %axis) {keep_dims = false} : (tensor<2x4x!one>, tensor<1xi32>) -> tensor<2x!half>
  return %0 : tensor<2x!half>
}

// -----

// A mean that already keeps the scale stays.
// CHECK-LABEL: @same_scale
// CHECK: tfl.mean
// CHECK-NEXT: return
!one = !quant.uniform<i8:f32, 1.0>
func.func @same_scale(%x: tensor<2x4x!one>) -> tensor<2x!one> {
  %axis = arith.constant dense<1> : tensor<1xi32>
  %0 = "tfl.mean"(%x, %axis) {keep_dims = false} : (tensor<2x4x!one>, tensor<1xi32>) -> tensor<2x!one>
  return %0 : tensor<2x!one>
}
