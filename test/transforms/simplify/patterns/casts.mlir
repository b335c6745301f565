// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A cast to the same type goes.
// CHECK-LABEL: @same_type
// CHECK-NEXT: "tfl.abs"(%arg0)
!f = tensor<4xf32>
func.func @same_type(%x: !f) -> !f {
  %0 = "tfl.cast"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// An i32 holds every i16, so one cast does the work of both.
// CHECK-LABEL: @exact_middle
// CHECK-NEXT: %[[Y:.*]] = "tfl.cast"(%arg0) {{.*}} -> tensor<4xf32>
// CHECK-NEXT: return %[[Y]]
!f = tensor<4xf32>
!short = tensor<4xi16>
!int = tensor<4xi32>
func.func @exact_middle(%x: !short) -> !f {
  %0 = "tfl.cast"(%x) : (!short) -> !int
  %1 = "tfl.cast"(%0) : (!int) -> !f
  return %1 : !f
}

// -----

// An f32 does not hold every i32.
// CHECK-LABEL: @rounding_middle
// CHECK-NEXT: %[[REAL:.*]] = "tfl.cast"(%arg0)
// CHECK-NEXT: "tfl.cast"(%[[REAL]])
!f = tensor<4xf32>
!int = tensor<4xi32>
func.func @rounding_middle(%x: !int) -> !int {
  %0 = "tfl.cast"(%x) : (!int) -> !f
  %1 = "tfl.cast"(%0) : (!f) -> !int
  return %1 : !int
}

// -----

// Round trips through floats and through the other 8-bit type lose nothing.
// CHECK-LABEL: @round_trips
// CHECK-NEXT: "tfl.abs"(%arg0)
!f = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
!unsigned = tensor<4x!quant.uniform<u8:f32, 0.5:128>>
func.func @round_trips(%x: !q) -> !q {
  %0 = "tfl.dequantize"(%x) : (!q) -> !f
  %1 = "tfl.quantize"(%0) {qtype = !q} : (!f) -> !q
  %2 = "tfl.quantize"(%1) {qtype = !unsigned} : (!q) -> !unsigned
  %3 = "tfl.quantize"(%2) {qtype = !q} : (!unsigned) -> !q
  %4 = "tfl.abs"(%3) : (!q) -> !q
  return %4 : !q
}

// -----

// A round trip through a coarser scale rounds.
// CHECK-LABEL: @coarser_scale
// CHECK-NEXT: tfl.quantize
// CHECK-NEXT: tfl.quantize
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
!coarse = tensor<4x!quant.uniform<i8:f32, 2.0>>
func.func @coarser_scale(%x: !q) -> !q {
  %0 = "tfl.quantize"(%x) {qtype = !coarse} : (!q) -> !coarse
  %1 = "tfl.quantize"(%0) {qtype = !q} : (!coarse) -> !q
  %2 = "tfl.abs"(%1) : (!q) -> !q
  return %2 : !q
}
