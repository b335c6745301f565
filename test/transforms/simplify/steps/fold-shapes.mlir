// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A fixed shape becomes a constant. The shape of an input that can be resized does not.
// CHECK-LABEL: @shapes
// CHECK-NEXT: %[[FIXED:.*]] = "tfl.pseudo_const"{{.*}}dense<[2, 3]>
// CHECK-NEXT: %[[RESIZABLE:.*]] = "tfl.shape"(%arg1)
// CHECK-NEXT: tfl.add %[[FIXED]], %[[RESIZABLE]]
!f = tensor<2x3xf32>
!two = tensor<2xi32>
func.func @shapes(%fixed: !f {tac.fixed_shape}, %resizable: !f) -> !two {
  %0 = "tfl.shape"(%fixed) : (!f) -> !two
  %1 = "tfl.shape"(%resizable) : (!f) -> !two
  %2 = tfl.add %0, %1 {fused_activation_function = "NONE"} : !two
  return %2 : !two
}

// -----

// If only one size of a computed shape can change, -1 stands for it.
// CHECK-LABEL: @one_dynamic_size
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.pseudo_const"{{.*}}dense<[-1, 1]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.reshape"(%arg0, %[[SHAPE]])
// CHECK-NEXT: return %[[Y]]
!one = tensor<1xi32>
!two = tensor<2xi32>
func.func @one_dynamic_size(%x: tensor<?xf32>) -> tensor<?x1xf32> {
  %unit = arith.constant dense<1> : !one
  %0 = "tfl.shape"(%x) : (tensor<?xf32>) -> !one
  %1 = "tfl.concatenation"(%0, %unit) {axis = 0 : i32, fused_activation_function = "NONE"} : (!one, !one) -> !two
  %2 = "tfl.reshape"(%x, %1) : (tensor<?xf32>, !two) -> tensor<?x1xf32>
  return %2 : tensor<?x1xf32>
}

// -----

// No constant can state two such sizes.
// CHECK-LABEL: @two_dynamic_sizes
// CHECK-NEXT: %[[SHAPE:.*]] = "tfl.shape"(%arg1)
// CHECK-NEXT: "tfl.reshape"(%arg0, %[[SHAPE]])
!any = tensor<?x?xf32>
!two = tensor<2xi32>
func.func @two_dynamic_sizes(%x: tensor<?xf32>, %like: !any) -> !any {
  %0 = "tfl.shape"(%like) : (!any) -> !two
  %1 = "tfl.reshape"(%x, %0) : (tensor<?xf32>, !two) -> !any
  return %1 : !any
}

// -----

// Arithmetic on fixed sizes is folded, and the types that follow from it become static.
// CHECK-LABEL: @static_types
// CHECK-NOT: tfl.shape
// CHECK: %[[FLAT:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<6xf32>
// CHECK-NEXT: "tfl.cumsum"(%[[FLAT]], {{.*}} -> tensor<6xf32>
!f = tensor<2x3xf32>
!one = tensor<1xi32>
!two = tensor<2xi32>
func.func @static_types(%x: !f {tac.fixed_shape}) -> tensor<f32> {
  %axis = arith.constant dense<0> : tensor<i32>
  %0 = "tfl.shape"(%x) : (!f) -> !two
  %1 = "tfl.reduce_prod"(%0, %axis) {keep_dims = true} : (!two, tensor<i32>) -> !one
  %2 = "tfl.reshape"(%x, %1) : (!f, !one) -> tensor<?xf32>
  %3 = "tfl.cumsum"(%2, %axis) : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
  %4 = "tfl.sum"(%3, %axis) {keep_dims = false} : (tensor<?xf32>, tensor<i32>) -> tensor<f32>
  return %4 : tensor<f32>
}
