// RUN: tac-opt %s -tfl-get-op-cost -tfl-compute-cost | FileCheck %s

!t = tensor<10x4xf32>
!q = tensor<10x4x!quant.uniform<i8:f32, 0.5>>

// (40 + 2 * 12 * 10 + 30) * 0.2, and nothing for the rest.
// CHECK: @on_gpu{{.*}}tac.cost = 6.200000e+01 : f32
func.func @on_gpu(%x: !t, %w: tensor<3x4xf32>, %b: tensor<3xf32>, %q: !q) attributes {tac.device = "GPU"} {
  // CHECK: tfl.add{{.*}}tac.cost = 8.000000e+00
  %0 = tfl.add %x, %x {fused_activation_function = "NONE", tac.device = "GPU"} : !t
  // CHECK: tfl.fully_connected{{.*}}tac.cost = 5.400000e+01
  %1 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT", tac.device = "GPU"} : (!t, tensor<3x4xf32>, tensor<3xf32>) -> tensor<10x3xf32>
  // CHECK: tfl.tanh{{.*}}tac.cost = 0.000000e+00
  %2 = "tfl.tanh"(%x) {tac.device = "GPU"} : (!t) -> !t
  // CHECK: tfl.dequantize{{.*}}tac.cost = 1.000000e+06
  %3 = "tfl.dequantize"(%q) {tac.device = "GPU"} : (!q) -> !t
  return
}

func.func @elsewhere(%x: !t, %q: !q, %open: tensor<?xf32>) {
  // CHECK: tfl.mul{{.*}}tac.cost = 1.200000e+01
  %0 = tfl.mul %q, %q {fused_activation_function = "NONE", tac.device = "CPU"} : !q
  // CHECK: tfl.mul{{.*}}tac.cost = 1.000000e+04
  %1 = tfl.mul %open, %open {fused_activation_function = "NONE", tac.device = "CPU"} : tensor<?xf32>
  // CHECK: tfl.pack{{.*}}tac.cost = 8.000000e+00
  %2 = "tfl.pack"(%x, %x) {axis = 0 : i32, values_count = 2 : i32, tac.device = "NNAPI"} : (!t, !t) -> tensor<2x10x4xf32>
  // CHECK: tfl.neg{{.*}}tac.cost = 2.000000e+05
  %3 = "tfl.neg"(%x) {tac.device = "NNAPI"} : (!t) -> !t
  // CHECK: "tfl.abs"(%arg0) :
  %4 = "tfl.abs"(%x) : (!t) -> !t
  return
}
