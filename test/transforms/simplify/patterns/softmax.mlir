// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// exp(x - m) / sum(exp(x - m)) is softmax(x), and the maximum is no longer needed.
// CHECK-LABEL: @quotient
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%arg0) <{beta = 1.000000e+00 : f32}>
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @quotient(%x: !f {tac.fixed_shape}) -> !f {
  %last = arith.constant dense<1> : !axes
  %m = "tfl.reduce_max"(%x, %last) {keep_dims = true} : (!f, !axes) -> !column
  %0 = "tfl.sub"(%x, %m) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  %1 = "tfl.exp"(%0) : (!f) -> !f
  %2 = "tfl.sum"(%1, %last) {keep_dims = true} : (!f, !axes) -> !column
  %3 = "tfl.div"(%1, %2) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  return %3 : !f
}

// -----

// The softmax op works along the last axis only.
// CHECK-LABEL: @first_axis
// CHECK-NOT: tfl.softmax
// CHECK: tfl.div
!f = tensor<2x3xf32>
!axes = tensor<1xi32>
func.func @first_axis(%x: !f {tac.fixed_shape}) -> !f {
  %first = arith.constant dense<0> : !axes
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %first) {keep_dims = true} : (!f, !axes) -> tensor<1x3xf32>
  %2 = "tfl.div"(%0, %1) {fused_activation_function = "NONE"} : (!f, tensor<1x3xf32>) -> !f
  return %2 : !f
}

// -----

// Several last axes are flattened into one.
// CHECK-LABEL: @two_axes
// CHECK: %[[FLAT:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<6xf32>
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%[[FLAT]])
// CHECK: "tfl.reshape"(%[[Y]], {{.*}} -> tensor<2x3xf32>
!f = tensor<2x3xf32>
func.func @two_axes(%x: !f {tac.fixed_shape}) -> !f {
  %both = arith.constant dense<[0, 1]> : tensor<2xi32>
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %both) {keep_dims = true} : (!f, tensor<2xi32>) -> tensor<1x1xf32>
  %2 = "tfl.div"(%0, %1) {fused_activation_function = "NONE"} : (!f, tensor<1x1xf32>) -> !f
  return %2 : !f
}

// -----

// exp(x) * (1 / sum(exp(x))) is softmax(x).
// CHECK-LABEL: @product
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%arg0)
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @product(%x: !f {tac.fixed_shape}) -> !f {
  %last = arith.constant dense<1> : !axes
  %one = arith.constant dense<1.0> : tensor<f32>
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %last) {keep_dims = true} : (!f, !axes) -> !column
  %2 = "tfl.div"(%one, %1) {fused_activation_function = "NONE"} : (tensor<f32>, !column) -> !column
  %3 = "tfl.mul"(%0, %2) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  return %3 : !f
}

// -----

// With another numerator, it is not.
// CHECK-LABEL: @scaled_product
// CHECK-NOT: tfl.softmax
// CHECK: tfl.mul
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @scaled_product(%x: !f {tac.fixed_shape}) -> !f {
  %last = arith.constant dense<1> : !axes
  %two = arith.constant dense<2.0> : tensor<f32>
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %last) {keep_dims = true} : (!f, !axes) -> !column
  %2 = "tfl.div"(%two, %1) {fused_activation_function = "NONE"} : (tensor<f32>, !column) -> !column
  %3 = "tfl.mul"(%0, %2) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  return %3 : !f
}

// -----

// exp(x - (log(sum(exp(x - m))) + m)) is softmax(x).
// CHECK-LABEL: @log_sum_exp
// CHECK-NEXT: %[[Y:.*]] = "tfl.softmax"(%arg0)
// CHECK-NEXT: return %[[Y]]
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @log_sum_exp(%x: !f {tac.fixed_shape}, %m: !column {tac.fixed_shape}) -> !f {
  %last = arith.constant dense<1> : !axes
  %0 = "tfl.sub"(%x, %m) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  %1 = "tfl.exp"(%0) : (!f) -> !f
  %2 = "tfl.sum"(%1, %last) {keep_dims = true} : (!f, !axes) -> !column
  %3 = "tfl.log"(%2) : (!column) -> !column
  %4 = tfl.add %3, %m {fused_activation_function = "NONE"} : !column
  %5 = "tfl.sub"(%x, %4) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  %6 = "tfl.exp"(%5) : (!f) -> !f
  return %6 : !f
}

// -----

// The shift that is added must be one that was subtracted.
// CHECK-LABEL: @unmatched_shift
// CHECK-NOT: tfl.softmax
// CHECK: tfl.log
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @unmatched_shift(%x: !f {tac.fixed_shape}, %m: !column {tac.fixed_shape}) -> !f {
  %last = arith.constant dense<1> : !axes
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %last) {keep_dims = true} : (!f, !axes) -> !column
  %2 = "tfl.log"(%1) : (!column) -> !column
  %3 = tfl.add %2, %m {fused_activation_function = "NONE"} : !column
  %4 = "tfl.sub"(%x, %3) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  %5 = "tfl.exp"(%4) : (!f) -> !f
  return %5 : !f
}

// -----

// A resized input could leave the rows empty, and LiteRT's built-in softmax crashes on those.
// CHECK-LABEL: @resizable_rows
// CHECK-NOT: tfl.softmax
// CHECK: tfl.div
!f = tensor<2x3xf32>
!column = tensor<2x1xf32>
!axes = tensor<1xi32>
func.func @resizable_rows(%x: !f) -> !f {
  %last = arith.constant dense<1> : !axes
  %0 = "tfl.exp"(%x) : (!f) -> !f
  %1 = "tfl.sum"(%0, %last) {keep_dims = true} : (!f, !axes) -> !column
  %2 = "tfl.div"(%0, %1) {fused_activation_function = "NONE"} : (!f, !column) -> !f
  return %2 : !f
}
