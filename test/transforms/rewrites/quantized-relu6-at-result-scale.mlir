// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_relu6_at_result_scale | FileCheck %s

!half = tensor<4x!quant.uniform<i8:f32, 0.5>>
!one = tensor<4x!quant.uniform<i8:f32, 1.0>>

// CHECK-LABEL: @other_scale
// CHECK-NEXT: %[[X:.*]] = "tfl.quantize"(%arg0){{.*}} -> tensor<4x!quant.uniform<i8:f32, 5.000000e-01>>
// CHECK-NEXT: "tfl.relu6"(%[[X]])
func.func @other_scale(%x: !one) -> !half {
  %0 = "tfl.relu6"(%x) : (!one) -> !half
  return %0 : !half
}

// CHECK-LABEL: @same_scale
// CHECK-NEXT: "tfl.relu6"(%arg0)
func.func @same_scale(%x: !one) -> !one {
  %0 = "tfl.relu6"(%x) : (!one) -> !one
  return %0 : !one
}
