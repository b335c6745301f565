// Each scheme quantizes the ops that have a kernel for it, and a remark counts those that stay float.
// RUN: tac-opt %s -tac-quantize -verify-diagnostics | FileCheck %s -DTYPE='i8:f32, 6.250000e-02>'
// RUN: tac-opt %s -tac-quantize=scheme=uint8 -verify-diagnostics | FileCheck %s -DTYPE='u8:f32, 6.250000e-02:128>'
// RUN: tac-opt %s -tac-quantize=scheme=int16x8 -verify-diagnostics | FileCheck %s -DTYPE='i16:f32,'

// CHECK: %[[X:.*]] = "tfl.quantize"(%arg0){{.*}} -> tensor<4x!quant.uniform<[[TYPE]]
// CHECK-NEXT: %[[SUM:.*]] = tfl.add{{[ (]}}%[[X]], %[[X]]
// CHECK-NEXT: %[[REAL:.*]] = "tfl.dequantize"(%[[SUM]])
// CHECK-NEXT: "tfl.custom"(%[[REAL]]){{.*}}tac.stays_float
// expected-remark @unknown {{quantized 1 op; 1 stays float: 1 Mine (}}
!f = tensor<4xf32>
func.func @main(%x: !f {tfl.tensor = {observed_range = array<f32: -8.0, 7.9375>}}) -> !f {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE", tfl.results = [{observed_range = array<f32: -16.0, 15.875>}]} : !f
  %1 = "tfl.custom"(%0) {custom_code = "Mine"} : (!f) -> !f
  return %1 : !f
}
