// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A product with a constant becomes a fully_connected with the transposed constant.
// CHECK-LABEL: @constant_product
// CHECK: %[[W:.*]] = "tfl.pseudo_const"{{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, %[[W]],
// CHECK-NEXT: return %[[Y]]
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
func.func @constant_product(%x: !f) -> !f {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %0 = "tfl.batch_matmul"(%x, %w) : (!f, !w) -> !f
  return %0 : !f
}

// -----

// A fully_connected cannot transpose its input.
// CHECK-LABEL: @transposed_input
// CHECK: tfl.batch_matmul
!w = tensor<2x2xf32>
func.func @transposed_input(%x: !w) -> !w {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %0 = "tfl.batch_matmul"(%x, %w) {adj_x = true} : (!w, !w) -> !w
  return %0 : !w
}

// -----

// Two reshapes of the batch axes become one, after the product.
// CHECK-LABEL: @regrouped_batches
// CHECK: %[[PRODUCT:.*]] = "tfl.batch_matmul"(%arg0, %arg1)
// CHECK: "tfl.reshape"(%[[PRODUCT]], {{.*}} -> tensor<6x4x4xf32>
!heads = tensor<2x3x4x4xf32>
!flat = tensor<6x4x4xf32>
func.func @regrouped_batches(%x: !heads {tac.fixed_shape}, %y: !heads {tac.fixed_shape}) -> !flat {
  %shape = arith.constant dense<[6, 4, 4]> : tensor<3xi32>
  %0 = "tfl.reshape"(%x, %shape) : (!heads, tensor<3xi32>) -> !flat
  %1 = "tfl.reshape"(%y, %shape) : (!heads, tensor<3xi32>) -> !flat
  %2 = "tfl.batch_matmul"(%0, %1) : (!flat, !flat) -> !flat
  return %2 : !flat
}

// -----

// The reshapes stay if the operands' batches are grouped differently.
// CHECK-LABEL: @different_batches
// CHECK: %[[LEFT:.*]] = "tfl.reshape"(%arg0,
// CHECK-NEXT: %[[RIGHT:.*]] = "tfl.reshape"(%arg1,
// CHECK-NEXT: "tfl.batch_matmul"(%[[LEFT]], %[[RIGHT]])
!heads = tensor<2x3x4x4xf32>
!flat = tensor<6x4x4xf32>
func.func @different_batches(%x: !heads {tac.fixed_shape}, %y: tensor<3x2x4x4xf32> {tac.fixed_shape}) -> !flat {
  %shape = arith.constant dense<[6, 4, 4]> : tensor<3xi32>
  %0 = "tfl.reshape"(%x, %shape) : (!heads, tensor<3xi32>) -> !flat
  %1 = "tfl.reshape"(%y, %shape) : (tensor<3x2x4x4xf32>, tensor<3xi32>) -> !flat
  %2 = "tfl.batch_matmul"(%0, %1) : (!flat, !flat) -> !flat
  return %2 : !flat
}

// -----

// The reshapes go although two of the leading sizes are dynamic.
// CHECK-LABEL: @leading_axes
// CHECK-NOT: tfl.reshape
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, {{.*}}keep_num_dims = true
// CHECK-NEXT: return %[[Y]]
!x = tensor<?x?x2xf32>
!rows = tensor<?x2xf32>
func.func @leading_axes(%x: !x) -> !x {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %flat = arith.constant dense<[-1, 2]> : tensor<2xi32>
  %two = arith.constant dense<2> : tensor<1xi32>
  %first = arith.constant dense<[0, 1]> : tensor<2xi32>
  %shape = "tfl.shape"(%x) : (!x) -> tensor<3xi32>
  %leading = "tfl.gather"(%shape, %first) {axis = 0 : i32} : (tensor<3xi32>, tensor<2xi32>) -> tensor<2xi32>
  %back = "tfl.concatenation"(%leading, %two) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
  %0 = "tfl.reshape"(%x, %flat) : (!x, tensor<2xi32>) -> !rows
  %1 = "tfl.batch_matmul"(%0, %w) : (!rows, tensor<2x2xf32>) -> !rows
  %2 = "tfl.reshape"(%1, %back) : (!rows, tensor<3xi32>) -> !x
  return %2 : !x
}
