// RUN: tac-opt %s -tac-apply-rewrites=names=quantize_through_int8 | FileCheck %s

!signed = tensor<4x!quant.uniform<i8:f32, 0.25>>
!unsigned = tensor<4x!quant.uniform<u8:f32, 0.5:100>>

// The i8 tensor has the same scale, and its zero point is lower by 128.
// CHECK-LABEL: @from_float
// CHECK-NEXT: %[[X:.*]] = "tfl.quantize"(%arg0){{.*}} -> tensor<4x!quant.uniform<i8:f32, 5.000000e-01:-28>>
// CHECK-NEXT: "tfl.quantize"(%[[X]]){{.*}} -> tensor<4x!quant.uniform<u8:f32, 5.000000e-01:100>>
func.func @from_float(%x: tensor<4xf32>) -> !unsigned {
  %0 = "tfl.quantize"(%x) : (tensor<4xf32>) -> !unsigned
  return %0 : !unsigned
}

// CHECK-LABEL: @from_int8
// CHECK-NEXT: "tfl.quantize"(%arg0)
// CHECK-NEXT: return
func.func @from_int8(%x: !signed) -> !unsigned {
  %0 = "tfl.quantize"(%x) : (!signed) -> !unsigned
  return %0 : !unsigned
}
