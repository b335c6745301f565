// Schemes that need no ranges convert only the constants.
// RUN: tac-opt %s -tac-quantize=scheme=fp16 -verify-diagnostics | FileCheck %s --check-prefix=HALF
// RUN: tac-opt %s -tac-quantize=scheme=dynamic -verify-diagnostics | FileCheck %s --check-prefix=DYNAMIC

// HALF: %[[STORED:.*]] = "tfl.pseudo_const"{{.*}} -> tensor<32x32xf16>
// HALF-NEXT: %[[W:.*]] = "tfl.dequantize"(%[[STORED]])
// HALF-NEXT: "tfl.fully_connected"(%arg0, %[[W]])

// DYNAMIC: %[[W:.*]] = "tfl.pseudo_qconst"{{.*}} -> tensor<32x32x!quant.uniform<i8
// DYNAMIC-NEXT: "tfl.fully_connected"(%arg0, %[[W]])

// expected-remark @unknown {{converted 1 constant}}
func.func @main(%x: tensor<1x32xf32>) -> tensor<1x32xf32> {
  %w = arith.constant dense<0.5> : tensor<32x32xf32>
  %0 = "tfl.fully_connected"(%x, %w) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
      : (tensor<1x32xf32>, tensor<32x32xf32>) -> tensor<1x32xf32>
  return %0 : tensor<1x32xf32>
}
