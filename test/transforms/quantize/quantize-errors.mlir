// The quantizer says why it cannot quantize a model, or a part of one.
// RUN: tac-opt %s -tac-quantize -split-input-file -verify-diagnostics

// expected-error @unknown {{no range is known for any float tensor; run tac-runtime calibrate}}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// expected-error @unknown {{does not apply, since the model's ops are i16; quantize the float model instead}}
!q = tensor<4x!quant.uniform<i16:f32, 0.5>>
func.func @main(%x: !q) -> !q {
  %0 = "tfl.abs"(%x) : (!q) -> !q
  return %0 : !q
}

// -----

// expected-error @unknown {{does not apply, since the model's ops are i32; leave it out}}
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = "tfl.abs"(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

// expected-error @unknown {{its offline memory plan has no room for other tensors}}
module attributes {tfl.metadata = {OfflineMemoryAllocation = ""}} {
  func.func @main() { return }
}

// -----

// expected-warning @unknown {{no sample reached the subgraph 'unreached', so it stays float}}
// expected-remark @unknown {{quantized 1 op; 1 stays float}}
!f = tensor<4xf32>
func.func @main(%x: !f {tfl.tensor = {observed_range = array<f32: -1.0, 1.0>}}) -> !f {
  %0 = "tfl.tanh"(%x) : (!f) -> !f
  return %0 : !f
}
func.func @unreached(%x: !f) -> !f {
  %0 = "tfl.tanh"(%x) : (!f) -> !f
  return %0 : !f
}
