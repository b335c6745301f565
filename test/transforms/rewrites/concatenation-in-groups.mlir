// RUN: tac-opt %s -tac-apply-rewrites=names=concatenation_in_groups -split-input-file | FileCheck %s

// Five parts make groups of three and two, and only the last step has the activation.
// CHECK-LABEL: @five
// CHECK-NEXT: %[[FIRST:.*]] = "tfl.concatenation"(%arg0, %arg1, %arg0) {{.*}}"NONE"{{.*}} -> tensor<5xf32>
// CHECK-NEXT: %[[SECOND:.*]] = "tfl.concatenation"(%arg1, %arg0) {{.*}}"NONE"{{.*}} -> tensor<4xf32>
// CHECK-NEXT: "tfl.concatenation"(%[[FIRST]], %[[SECOND]]) {{.*}}"RELU"
!x = tensor<1xf32>
!y = tensor<3xf32>
func.func @five(%x: !x {tac.fixed_shape}, %y: !y {tac.fixed_shape}) -> tensor<9xf32> {
  %0 = "tfl.concatenation"(%x, %y, %x, %y, %x) {axis = -1 : i32, fused_activation_function = "RELU"} : (!x, !y, !x, !y, !x) -> tensor<9xf32>
  return %0 : tensor<9xf32>
}

// -----

// The groups' lengths would change if the input were resized, so the op stays.
// CHECK-LABEL: @resizable
// CHECK-NEXT: "tfl.concatenation"(%arg0, %arg0, %arg0, %arg0)
!x = tensor<1xf32>
func.func @resizable(%x: !x) -> tensor<4xf32> {
  %0 = "tfl.concatenation"(%x, %x, %x, %x) {axis = 0 : i32, fused_activation_function = "NONE"} : (!x, !x, !x, !x) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
