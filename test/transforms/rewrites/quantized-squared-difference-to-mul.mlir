// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_squared_difference_to_mul -split-input-file | FileCheck %s

// The difference gets the square root of the result's range: 127 steps of 1.
// CHECK-LABEL: @bytes
// CHECK-NEXT: %[[D:.*]] = tfl.sub(%arg0, %arg1){{.*}} -> tensor<4x!quant.uniform<i8:f32, 1.000000e+00>>
// CHECK-NEXT: tfl.mul(%[[D]], %[[D]]){{.*}} -> tensor<4x!quant.uniform<i8:f32, 1.270000e+02>>
!in = tensor<4x!quant.uniform<i8:f32, 0.5>>
!out = tensor<4x!quant.uniform<i8:f32, 127.0>>
func.func @bytes(%x: !in, %y: !in) -> !out {
  %0 = "tfl.squared_difference"(%x, %y) : (!in, !in) -> !out
  return %0 : !out
}

// -----

// A result that can hold no positive value gives the difference no scale, so the op stays.
// CHECK-LABEL: @no_positive_range
// CHECK-NEXT: tfl.squared_difference
!in = tensor<4x!quant.uniform<i8:f32, 0.5>>
!negative = tensor<4x!quant.uniform<i8:f32, 1.0:127>>
func.func @no_positive_range(%x: !in, %y: !in) -> !negative {
  %0 = "tfl.squared_difference"(%x, %y) : (!in, !in) -> !negative
  return %0 : !negative
}
