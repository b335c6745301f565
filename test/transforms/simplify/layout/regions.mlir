// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Moving any one of these ops saves no transpose, but moving all three saves both.
// CHECK-LABEL: @branches
// CHECK-NEXT: %[[SIN:.*]] = "tfl.sin"(%arg0)
// CHECK-NEXT: %[[COS:.*]] = "tfl.cos"(%arg0)
// CHECK-NEXT: %[[Y:.*]] = tfl.mul %[[SIN]], %[[COS]]
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @branches(%x: !wide) -> !wide {
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.sin"(%0) : (!tall) -> !tall
  %2 = "tfl.cos"(%0) : (!tall) -> !tall
  %3 = tfl.mul %1, %2 {fused_activation_function = "NONE"} : !tall
  %4 = "tfl.transpose"(%3, %swap) : (!tall, !two) -> !wide
  return %4 : !wide
}

// -----

// The cut may lie inside a region: two transposes become one after the add, and the mul stays.
// CHECK-LABEL: @cut_inside
// CHECK: %[[SUM:.*]] = tfl.add %arg0, %arg1
// CHECK: %[[TALL:.*]] = "tfl.transpose"(%[[SUM]],
// CHECK-NEXT: %[[Y:.*]] = tfl.mul %[[TALL]], %arg2
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @cut_inside(%x: !wide, %y: !wide, %z: !tall) -> !tall {
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = "tfl.transpose"(%y, %swap) : (!wide, !two) -> !tall
  %2 = tfl.add %0, %1 {fused_activation_function = "NONE"} : !tall
  %3 = tfl.mul %2, %z {fused_activation_function = "NONE"} : !tall
  return %3 : !tall
}

// -----

// Moving the add would turn one transpose into two.
// CHECK-LABEL: @more_transposes
// CHECK: %[[TALL:.*]] = "tfl.transpose"(%arg0,
// CHECK-NEXT: %[[Y:.*]] = tfl.add %[[TALL]], %arg1
// CHECK-NEXT: return %[[Y]]
!wide = tensor<2x3xf32>
!tall = tensor<3x2xf32>
!two = tensor<2xi32>
func.func @more_transposes(%x: !wide, %y: !tall) -> !tall {
  %swap = arith.constant dense<[1, 0]> : !two
  %0 = "tfl.transpose"(%x, %swap) : (!wide, !two) -> !tall
  %1 = tfl.add %0, %y {fused_activation_function = "NONE"} : !tall
  return %1 : !tall
}

// -----

// Moving this add would save a transpose, but copy the whole broadcast result.
// CHECK-LABEL: @more_elements
// CHECK: %[[LEFT:.*]] = "tfl.transpose"(%arg0,
// CHECK-NEXT: %[[RIGHT:.*]] = "tfl.transpose"(%arg1,
// CHECK-NEXT: %[[Y:.*]] = tfl.add(%[[LEFT]], %[[RIGHT]])
// CHECK-NEXT: return %[[Y]]
func.func @more_elements(%x: tensor<64x1x8xf32>, %y: tensor<1x64x8xf32>) -> tensor<8x64x64xf32> {
  %order = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  %0 = "tfl.transpose"(%x, %order) : (tensor<64x1x8xf32>, tensor<3xi32>) -> tensor<8x64x1xf32>
  %1 = "tfl.transpose"(%y, %order) : (tensor<1x64x8xf32>, tensor<3xi32>) -> tensor<8x1x64xf32>
  %2 = "tfl.add"(%0, %1) {fused_activation_function = "NONE"} : (tensor<8x64x1xf32>, tensor<8x1x64xf32>) -> tensor<8x64x64xf32>
  return %2 : tensor<8x64x64xf32>
}
