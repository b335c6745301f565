// RUN: tac-opt %s -tac-apply-rewrites=names=padv2_to_pad -split-input-file | FileCheck %s

// Zero is what pad fills with.
// CHECK-LABEL: @zero
// CHECK-NEXT: %[[PADDING:.*]] = arith.constant dense<1> : tensor<1x2xi32>
// CHECK-NEXT: "tfl.pad"(%arg0, %[[PADDING]])
func.func @zero(%x: tensor<2xf32>) -> tensor<4xf32> {
  %padding = arith.constant dense<1> : tensor<1x2xi32>
  %fill = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.padv2"(%x, %padding, %fill) : (tensor<2xf32>, tensor<1x2xi32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// Negative zero has other bits, so the op stays.
// CHECK-LABEL: @negative_zero
// CHECK: tfl.padv2
func.func @negative_zero(%x: tensor<2xf32>) -> tensor<4xf32> {
  %padding = arith.constant dense<1> : tensor<1x2xi32>
  %fill = arith.constant dense<-0.0> : tensor<f32>
  %0 = "tfl.padv2"(%x, %padding, %fill) : (tensor<2xf32>, tensor<1x2xi32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
