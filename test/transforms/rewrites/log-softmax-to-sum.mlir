// RUN: tac-opt %s -tac-apply-rewrites=names=log_softmax_to_sum -split-input-file | FileCheck %s

// Each row is shifted by its maximum, so that the exponential cannot overflow.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[AXIS:.*]] = "tfl.pseudo_const"{{.*}}dense<1>
// CHECK-NEXT: %[[MOST:.*]] = "tfl.reduce_max"(%arg0, %[[AXIS]])
// CHECK-NEXT: %[[SHIFTED:.*]] = tfl.sub(%arg0, %[[MOST]])
// CHECK-NEXT: %[[POWERS:.*]] = "tfl.exp"(%[[SHIFTED]])
// CHECK-NEXT: %[[TOTAL:.*]] = "tfl.sum"(%[[POWERS]], %[[AXIS]])
// CHECK-NEXT: %[[LOG:.*]] = "tfl.log"(%[[TOTAL]])
// CHECK-NEXT: tfl.sub(%[[SHIFTED]], %[[LOG]])
func.func @floats(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = "tfl.log_softmax"(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

// A quantized op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.log_softmax
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q) -> !q {
  %0 = "tfl.log_softmax"(%x) : (!q) -> !q
  return %0 : !q
}
