// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// An op on constants is evaluated.
// CHECK-LABEL: @evaluate
// CHECK-NEXT: %[[SUM:.*]] = "tfl.pseudo_const"{{.*}}dense<[4.000000e+00, 6.000000e+00]>
// CHECK-NEXT: tfl.pow %arg0, %[[SUM]]
!f = tensor<2xf32>
func.func @evaluate(%x: !f) -> !f {
  %a = arith.constant dense<[1.0, 2.0]> : !f
  %b = arith.constant dense<[3.0, 4.0]> : !f
  %0 = tfl.add %a, %b {fused_activation_function = "NONE"} : !f
  %1 = tfl.pow %x, %0 : !f
  return %1 : !f
}

// -----

// An output does not become a constant.
// CHECK-LABEL: @output
// CHECK: %[[Y:.*]] = "tfl.neg"
// CHECK-NEXT: return %[[Y]]
!f = tensor<2xf32>
func.func @output() -> !f {
  %a = arith.constant dense<[1.0, 2.0]> : !f
  %0 = "tfl.neg"(%a) : (!f) -> !f
  return %0 : !f
}

// -----

// A broadcast is not expanded, since the file would grow.
// CHECK-LABEL: @larger_result
// CHECK: tfl.broadcast_to
!large = tensor<256xf32>
func.func @larger_result(%x: !large) -> !large {
  %a = arith.constant dense<2.0> : tensor<f32>
  %shape = arith.constant dense<256> : tensor<1xi32>
  %0 = "tfl.broadcast_to"(%a, %shape) : (tensor<f32>, tensor<1xi32>) -> !large
  %1 = tfl.pow %x, %0 : !large
  return %1 : !large
}

// -----

// Weights in fp16 are transposed as they are stored.
// CHECK-LABEL: @transpose_halves
// CHECK-NEXT: %[[HALVES:.*]] = "tfl.pseudo_const"{{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]> : tensor<2x2xf16>
// CHECK-NEXT: %[[WEIGHTS:.*]] = "tfl.dequantize"(%[[HALVES]])
// CHECK-NEXT: tfl.pow %arg0, %[[WEIGHTS]]
!square = tensor<2x2xf32>
func.func @transpose_halves(%x: !square) -> !square {
  %halves = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.dequantize"(%halves) : (tensor<2x2xf16>) -> !square
  %1 = "tfl.transpose"(%0, %swap) : (!square, tensor<2xi32>) -> !square
  %2 = tfl.pow %x, %1 : !square
  return %2 : !square
}

// -----

// Arithmetic on them stays, since its result would be stored as f32.
// CHECK-LABEL: @negate_halves
// CHECK: tfl.dequantize
// CHECK-NEXT: tfl.neg
!large = tensor<256xf32>
func.func @negate_halves(%x: !large) -> !large {
  %halves = arith.constant dense<3.0> : tensor<256xf16>
  %0 = "tfl.dequantize"(%halves) : (tensor<256xf16>) -> !large
  %1 = "tfl.neg"(%0) : (!large) -> !large
  %2 = tfl.pow %x, %1 : !large
  return %2 : !large
}

// -----

// Weights that another op reads are not copied.
// CHECK-LABEL: @shared_weights
// CHECK: tfl.transpose
!weights = tensor<16x16xf32>
func.func @shared_weights() -> !weights {
  %w = arith.constant dense<3.0> : !weights
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%w, %swap) : (!weights, tensor<2xi32>) -> !weights
  %1 = tfl.pow %w, %0 : !weights
  return %1 : !weights
}

// -----

// XNNPACK would not write an output that is a dequantized constant.
// CHECK-LABEL: @dequantized_output
// CHECK: tfl.transpose
!q = !quant.uniform<i8:f32, 0.5>
func.func @dequantized_output() -> tensor<2x2xf32> {
  %c = "tfl.pseudo_qconst"() {qtype = tensor<2x2x!q>, value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> tensor<2x2x!q>
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%c, %order) : (tensor<2x2x!q>, tensor<2xi32>) -> tensor<2x2x!q>
  %1 = "tfl.dequantize"(%0) : (tensor<2x2x!q>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
