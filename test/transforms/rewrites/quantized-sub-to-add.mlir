// RUN: tac-opt %s -tac-apply-rewrites=names=quantized_sub_to_add -split-input-file | FileCheck %s

// x - y becomes x + y * -1, and the product has the mirrored zero point.
// CHECK-LABEL: @bytes
// CHECK-NEXT: %[[MINUS_ONE:.*]] = "tfl.pseudo_qconst"{{.*}}dense<-64>{{.*}}<i8:f32, 1.562500e-02>
// CHECK-NEXT: %[[NEGATED:.*]] = tfl.mul(%arg1, %[[MINUS_ONE]]){{.*}} -> tensor<4x!quant.uniform<i8:f32, 5.000000e-01:-11>>
// CHECK-NEXT: tfl.add(%arg0, %[[NEGATED]]) <{fused_activation_function = "RELU"}>
!bytes = tensor<4x!quant.uniform<i8:f32, 0.5:10>>
func.func @bytes(%x: !bytes, %y: !bytes) -> !bytes {
  %0 = tfl.sub %x, %y {fused_activation_function = "RELU"} : !bytes
  return %0 : !bytes
}

// -----

// A 16-bit op stays.
// CHECK-LABEL: @shorts
// CHECK-NEXT: tfl.sub %arg0, %arg1
!shorts = tensor<4x!quant.uniform<i16:f32, 0.5>>
func.func @shorts(%x: !shorts, %y: !shorts) -> !shorts {
  %0 = tfl.sub %x, %y {fused_activation_function = "RELU"} : !shorts
  return %0 : !shorts
}
