// RUN: tac-opt %s -tfl-target-annotation=device-specs=gpu | FileCheck %s --check-prefixes=ALL,GPU
// RUN: tac-opt %s -tfl-target-annotation=device-specs=NNAPI,GPU | FileCheck %s --check-prefixes=ALL,NNAPI
// RUN: tac-opt %s -tfl-target-annotation=device-specs=DSP,GPU --config=pixel4 | FileCheck %s --check-prefix=PHONE
// RUN: not tac-opt %s -tfl-target-annotation=device-specs=DSP 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: tac-legacy has no device 'DSP'; {{.*}}CPU, GPU, NNAPI

!q = tensor<2x!quant.uniform<i8:f32, 0.5>>

func.func @main(%x: tensor<2xf32>, %q: !q) {
  // ALL: stablehlo.constant dense<1.000000e+00> : tensor<2xf32>{{$}}
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  // GPU: tfl.add{{.*}}tac.device = "GPU", tac.inference_type = "FLOAT"
  // NNAPI: tfl.add{{.*}}tac.device = "NNAPI"
  // PHONE: tfl.add{{.*}}tac.device = "GPU"
  %0 = tfl.add %x, %one {fused_activation_function = "NONE"} : tensor<2xf32>
  // GPU: tfl.neg{{.*}}tac.device = "CPU"
  %1 = "tfl.neg"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  // GPU: tfl.tanh{{.*}}tac.device = "CPU", tac.inference_type = "QUANTIZED_INT8"
  // PHONE: tfl.tanh{{.*}}tac.device = "DSP"
  %2 = "tfl.tanh"(%q) : (!q) -> !q
  // GPU: tfl.dequantize{{.*}}tac.device = "GPU", tac.inference_type = "QUANTIZED_INT8"
  %3 = "tfl.dequantize"(%2) : (!q) -> tensor<2xf32>
  // ALL: "tfl.relu"(%{{.*}}) {tac.skip_target_annotation} :
  %4 = "tfl.relu"(%3) {tac.skip_target_annotation} : (tensor<2xf32>) -> tensor<2xf32>
  return
}
