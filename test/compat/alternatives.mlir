// RUN: tac-opt %s -split-input-file -tfl-get-alternative-subgraph=device-specs=GPU | FileCheck %s
// RUN: not tac-opt %s -split-input-file -tfl-get-alternative-subgraph 2>&1 | FileCheck %s --check-prefix=NONE

// NONE: no device is named

!t = tensor<3xf32>

// CHECK: @func_0_CPU_FLOAT
// CHECK-NEXT: tfl.sub
// CHECK: @func_1_CPU_FLOAT
// CHECK: private @func_0_GPU_FLOAT{{.*}}tac.device = "GPU"
// CHECK: tfl.mul{{.*}}tac.device = "GPU"
// CHECK: tfl.add{{.*}}"RELU", tac.device = "GPU"
// CHECK-NOT: @func_1_GPU
func.func private @func_0_CPU_FLOAT(%x: !t, %y: !t) -> !t attributes {tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "func_0"} {
  %0 = tfl.sub %x, %y {fused_activation_function = "RELU"} : !t
  return %0 : !t
}
func.func private @func_1_CPU_FLOAT(%x: !t) -> !t attributes {tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "func_1"} {
  %0 = "tfl.neg"(%x) : (!t) -> !t
  return %0 : !t
}

// -----

!q = tensor<3x!quant.uniform<i8:f32, 0.5:3>>
!positive = tensor<3x!quant.uniform<i8:f32, 0.5:-128>>

// Floats pass straight on, except where a range stands for a ReLU.
// CHECK-LABEL: @net_CPU_QUANTIZED_INT8
// CHECK-NOT: @net_GPU_QUANTIZED_INT8
// CHECK: private @net_GPU_FLOAT
// CHECK-NEXT: %[[X:.*]] = "tfl.dequantize"(%arg0)
// CHECK-NEXT: %[[SUM:.*]] = tfl.add %[[X]], %[[X]]
// CHECK-NEXT: tfl.mul %[[SUM]], %[[X]]
// CHECK-NEXT: tfl.quantize
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.tanh
// CHECK-NEXT: tfl.quantize
// CHECK-NEXT: return
// CHECK: private @net_CPU_FLOAT
func.func private @net_CPU_QUANTIZED_INT8(%x: !q) -> !q attributes {tac.device = "CPU", tac.inference_type = "QUANTIZED_INT8", tac.interface_name = "net"} {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE"} : !q
  %1 = tfl.mul(%0, %x) {fused_activation_function = "NONE"} : (!q, !q) -> !positive
  %2 = "tfl.tanh"(%1) : (!positive) -> !q
  return %2 : !q
}
