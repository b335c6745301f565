// A range that one scale would ruin gets a warning, and its ops stay float.
// RUN: tac-opt %s -tac-quantize -split-input-file -o %t.mlir 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK: warning: {{.*}}is not finite, so the ops around it stay float
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @infinite(%x: !f {tfl.tensor = {observed_range = array<f32: 0.0, 3.0e38>}}) -> !f {
  %0 = "tfl.abs"(%x) {tfl.results = [{observed_range = array<f32: 0.0, 1.0>}]} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}looks like a mask of large negative values
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @mask(%x: !f {tfl.tensor = {observed_range = array<f32: -10000.0, 0.0>}}) -> !f {
  %0 = "tfl.abs"(%x) {tfl.results = [{observed_range = array<f32: 0.0, 10000.0>}]} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}is too small for any scale that the kernels take
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @tiny(%x: !f {tfl.tensor = {observed_range = array<f32: 0.0, 1.0e-20>}}) -> !f {
  %0 = "tfl.abs"(%x) {tfl.results = [{observed_range = array<f32: 0.0, 1.0>}]} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}grows so far over a stream that one scale would round away its values from fresh state
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @stream(%x: !f {tfl.tensor = {observed_range = array<f32: 0.0, 100.0>, fresh_magnitude = 1.0 : f32}}) -> !f {
  %0 = "tfl.abs"(%x) {tfl.results = [{observed_range = array<f32: 0.0, 100.0>}]} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}comes too near zero for the op that follows
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @singular(%x: !f {tfl.tensor = {observed_range = array<f32: 0.01, 100.0>}}) -> !f {
  %0 = "tfl.rsqrt"(%x) {tfl.results = [{observed_range = array<f32: 0.1, 10.0>}]} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}is too wide for the exponential that follows
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @logits(%x: !f {tfl.tensor = {observed_range = array<f32: -500.0, 500.0>}}) -> !f {
  %0 = "tfl.softmax"(%x) {beta = 1.0 : f32} : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK: warning: it adds a mask to much smaller values
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @masked(%x: !f {tfl.tensor = {observed_range = array<f32: -1.0, 1.0>}},
                  %mask: !f {tfl.tensor = {observed_range = array<f32: -100.0, 0.0>}}) -> !f {
  %0 = tfl.add %x, %mask {fused_activation_function = "NONE", tfl.results = [{observed_range = array<f32: -101.0, 1.0>}]} : !f
  return %0 : !f
}

// -----

// CHECK: warning: {{.*}}would round away its input 'small'
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @joined(%x: !f {tfl.tensor = {observed_range = array<f32: 0.0, 1.0>}} loc("small"),
                  %y: !f {tfl.tensor = {observed_range = array<f32: 0.0, 100.0>}}) -> tensor<2x4xf32> {
  %0 = "tfl.pack"(%x, %y) {axis = 0 : i32, values_count = 2 : i32, tfl.results = [{observed_range = array<f32: 0.0, 100.0>}]}
      : (!f, !f) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

// CHECK: warning: {{.*}}would round away its part 'small'
// CHECK: remark: quantized 0 ops
!f = tensor<4xf32>
func.func @part(%x: tensor<2x4xf32> {tfl.tensor = {observed_range = array<f32: 0.0, 100.0>}}) -> !f {
  %0, %1 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32, tfl.results = [{observed_range = array<f32: 0.0, 1.0>}, {observed_range = array<f32: 0.0, 100.0>}]}
      : (tensor<2x4xf32>) -> (!f, !f) loc("small")
  return %0 : !f
}

// -----

// A tensor that was always zero is quantized all the same.
// CHECK: warning: it was nearly zero in every calibration sample, so its scale is a guess
// CHECK: remark: quantized 1 op
!f = tensor<4xf32>
func.func @zero(%x: !f {tfl.tensor = {observed_range = array<f32: -1.0, 0.0>}}) -> !f {
  %0 = "tfl.relu"(%x) {tfl.results = [{observed_range = array<f32: 0.0, 0.0>}]} : (!f) -> !f
  return %0 : !f
}
