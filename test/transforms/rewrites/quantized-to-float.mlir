// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_to_float -split-input-file | FileCheck %s

// The op runs in float between two conversions.
// CHECK-LABEL: @computes
// CHECK-NEXT: %[[X:.*]] = "tfl.dequantize"(%arg0)
// CHECK-NEXT: %[[Y:.*]] = "tfl.abs"(%[[X]]){{.*}} -> tensor<4xf32>
// CHECK-NEXT: "tfl.quantize"(%[[Y]]){{.*}} -> tensor<4x!quant.uniform<i8:f32, 1.000000e+00>>
!half = tensor<4x!quant.uniform<i8:f32, 0.5>>
!one = tensor<4x!quant.uniform<i8:f32, 1.0>>
func.func @computes(%x: !half) -> !one {
  %0 = "tfl.abs"(%x) : (!half) -> !one
  return %0 : !one
}

// -----

// An op that is itself a conversion stays.
// CHECK-LABEL: @converts
// CHECK-NEXT: "tfl.quantize"(%arg0)
!half = tensor<4x!quant.uniform<i8:f32, 0.5>>
!one = tensor<4x!quant.uniform<i8:f32, 1.0>>
func.func @converts(%x: !half) -> !one {
  %0 = "tfl.quantize"(%x) {qtype = !one} : (!half) -> !one
  return %0 : !one
}
