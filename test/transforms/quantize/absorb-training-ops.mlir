// The ops that training leaves in a model become conversions and quantized constants.
// RUN: tac-opt %s -tac-absorb-training-ops | FileCheck %s

!f = tensor<2xf32>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: @eight_bits
// CHECK-NEXT: %[[Q:.*]] = "tfl.quantize"(%arg0){{.*}}<i8:f32, 6.250000e-02>
// CHECK-NEXT: %[[Y:.*]] = "tfl.dequantize"(%[[Q]])
// CHECK-NEXT: return %[[Y]]
func.func @eight_bits(%x: !f) -> !f {
  %0 = "tfl.fake_quant"(%x) {min = -8.0 : f32, max = 7.9375 : f32, num_bits = 8 : i32, narrow_range = false} : (!f) -> !f
  return %0 : !f
}

// Other widths stay.
// CHECK-LABEL: @four_bits
// CHECK-NEXT: tfl.fake_quant
func.func @four_bits(%x: !f) -> !f {
  %0 = "tfl.fake_quant"(%x) {min = -8.0 : f32, max = 7.0 : f32, num_bits = 4 : i32, narrow_range = false} : (!f) -> !f
  return %0 : !f
}

// CHECK-LABEL: @constant
// CHECK-NEXT: %[[W:.*]] = "tfl.pseudo_qconst"{{.*}}dense<[2, -3]>
// CHECK-NEXT: return %[[W]]
func.func @constant() -> !q {
  %w = arith.constant dense<[1.0, -1.5]> : !f
  %0 = "tfl.quantize"(%w) {qtype = !q} : (!f) -> !q
  return %0 : !q
}
