// Quantized ops and their weights become float. Inputs and outputs keep their types.
// RUN: tac-opt %s -tac-dequantize | FileCheck %s

// CHECK-LABEL: @main
// CHECK-DAG: %[[X:.*]] = "tfl.dequantize"(%arg0)
// CHECK-DAG: %[[W:.*]] = "tfl.pseudo_const"{{.*}}dense<[1.000000e+00, -1.500000e+00]>
// CHECK: %[[SUM:.*]] = tfl.add %[[X]], %[[W]] {{.*}} : tensor<2xf32>
// CHECK-NEXT: %[[ABS:.*]] = "tfl.abs"(%[[SUM]])
// CHECK-NEXT: %[[Y:.*]] = "tfl.quantize"(%[[ABS]])
// CHECK-NEXT: return %[[Y]]
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @main(%x: !q) -> !q {
  %w = "tfl.pseudo_qconst"() {qtype = !q, value = dense<[2, -3]> : tensor<2xi8>} : () -> !q
  %0 = tfl.add %x, %w {fused_activation_function = "NONE"} : !q
  %1 = "tfl.abs"(%0) : (!q) -> !q
  return %1 : !q
}
