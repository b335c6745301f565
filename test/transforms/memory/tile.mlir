// RUN: tac-opt %s --config=cortex-m --input-shape=x=1x16x4x1 -tac-tile=peak=7000 | FileCheck %s
// RUN: tac-opt %s --config=litert-cpu -tac-tile | FileCheck %s --check-prefix=RESIZABLE
// RUN: not tac-opt %s -tac-tile 2>&1 | FileCheck %s --check-prefix=ALONE

// Each half has a halo of one row, which is cropped from its result.
// CHECK: "tfl.slice"(%arg0, {{.*}} -> tensor<1x9x4x1xf32>
// CHECK-NEXT: "tfl.conv_2d"(%{{[0-9]+}}, %[[WIDEN:[0-9]+]], {{.*}} -> tensor<1x9x4x32xf32>
// CHECK-NEXT: "tfl.conv_2d"{{.*}} -> tensor<1x9x4x1xf32>
// CHECK: "tfl.slice"{{.*}} -> tensor<1x8x4x1xf32>
// CHECK: "tfl.conv_2d"(%{{[0-9]+}}, %[[WIDEN]],
// CHECK: "tfl.concatenation"{{.*}} -> tensor<1x16x4x1xf32> loc(#[[NAME:loc[0-9]*]])
// CHECK: #[[NAME]] = loc("y")
// RESIZABLE: @main
// RESIZABLE-NOT: tfl.slice
// ALONE: tac-tile needs a system
func.func @main(%x: tensor<1x16x4x1xf32> loc("x")) -> tensor<1x16x4x1xf32> {
  %widen = "tfl.pseudo_const"() {value = dense<1.0> : tensor<32x1x1x1xf32>} : () -> tensor<32x1x1x1xf32>
  %narrow = "tfl.pseudo_const"() {value = dense<2.0> : tensor<1x3x3x32xf32>} : () -> tensor<1x3x3x32xf32>
  %b32 = "tfl.pseudo_const"() {value = dense<0.0> : tensor<32xf32>} : () -> tensor<32xf32>
  %b1 = "tfl.pseudo_const"() {value = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = "tfl.conv_2d"(%x, %widen, %b32) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "RELU", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}
      : (tensor<1x16x4x1xf32>, tensor<32x1x1x1xf32>, tensor<32xf32>) -> tensor<1x16x4x32xf32>
  %1 = "tfl.conv_2d"(%0, %narrow, %b1) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}
      : (tensor<1x16x4x32xf32>, tensor<1x3x3x32xf32>, tensor<1xf32>) -> tensor<1x16x4x1xf32> loc("y")
  return %1 : tensor<1x16x4x1xf32>
}
