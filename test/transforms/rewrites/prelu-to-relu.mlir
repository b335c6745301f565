// RUN: tac-opt %s -tac-apply-rewrites=names=prelu_to_relu -split-input-file | FileCheck %s

// The op becomes relu(x) - relu(-x) * alpha.
// CHECK-LABEL: @floats
// CHECK-NEXT: %[[POSITIVE:.*]] = "tfl.relu"(%arg0)
// CHECK-NEXT: %[[MINUS_ONE:.*]] = "tfl.pseudo_const"{{.*}}dense<-1.000000e+00>
// CHECK-NEXT: %[[NEGATIVE:.*]] = tfl.mul(%arg0, %[[MINUS_ONE]]) <{fused_activation_function = "RELU"}>
// CHECK-NEXT: %[[LEAK:.*]] = tfl.mul %[[NEGATIVE]], %arg1
// CHECK-NEXT: tfl.sub %[[POSITIVE]], %[[LEAK]]
!f = tensor<4xf32>
func.func @floats(%x: !f, %alpha: !f) -> !f {
  %0 = "tfl.prelu"(%x, %alpha) : (!f, !f) -> !f
  return %0 : !f
}

// -----

// A quantized op stays.
// CHECK-LABEL: @quantized
// CHECK-NEXT: tfl.prelu
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !q) -> !q {
  %0 = "tfl.prelu"(%x, %x) : (!q, !q) -> !q
  return %0 : !q
}
