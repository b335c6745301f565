// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// Indices that were widened from i32 are read as they came.
// CHECK-LABEL: @widened_indices
// CHECK-NEXT: "tfl.gather"(%arg0, %arg1)
!int = tensor<4xi32>
!long = tensor<4xi64>
!f = tensor<4xf32>
func.func @widened_indices(%x: !f, %indices: !int) -> !f {
  %0 = "tfl.cast"(%indices) : (!int) -> !long
  %1 = "tfl.gather"(%x, %0) {axis = 0 : i32} : (!f, !long) -> !f
  return %1 : !f
}

// -----

// An i16 times 1000 fits in i32.
// CHECK-LABEL: @product_fits
// CHECK-NOT: i64
// CHECK: tfl.mul {{.*}} : tensor<4xi32>
// CHECK-NOT: i64
!long = tensor<4xi64>
!f = tensor<4xf32>
func.func @product_fits(%x: tensor<4xi16>) -> !f {
  %factor = arith.constant dense<1000> : !long
  %0 = "tfl.cast"(%x) : (tensor<4xi16>) -> !long
  %1 = tfl.mul %0, %factor {fused_activation_function = "NONE"} : !long
  %2 = "tfl.cast"(%1) : (!long) -> !f
  return %2 : !f
}

// -----

// An i32 times 1000 may not.
// CHECK-LABEL: @product_may_overflow
// CHECK: tfl.mul {{.*}} : tensor<4xi64>
!int = tensor<4xi32>
!long = tensor<4xi64>
!f = tensor<4xf32>
func.func @product_may_overflow(%x: !int) -> !f {
  %factor = arith.constant dense<1000> : !long
  %0 = "tfl.cast"(%x) : (!int) -> !long
  %1 = tfl.mul %0, %factor {fused_activation_function = "NONE"} : !long
  %2 = "tfl.cast"(%1) : (!long) -> !f
  return %2 : !f
}

// -----

// An output keeps its type.
// CHECK-LABEL: @output
// CHECK-NEXT: tfl.cast{{.*}} -> tensor<4xi64>
!int = tensor<4xi32>
!long = tensor<4xi64>
func.func @output(%x: !int) -> !long {
  %0 = "tfl.cast"(%x) : (!int) -> !long
  return %0 : !long
}
