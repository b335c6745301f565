// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// The last two axes stay neighbours, so they are merged and the transpose has rank 4.
// CHECK-LABEL: @neighbours
// CHECK-DAG: %[[SPLIT:.*]] = "tfl.reshape"(%arg0, {{.*}} -> tensor<2x3x4x30xf32>
// CHECK-DAG: %[[ORDER:.*]] = "tfl.pseudo_const"{{.*}}dense<[0, 2, 1, 3]>
// CHECK: "tfl.transpose"(%[[SPLIT]], %[[ORDER]]) {{.*}} -> tensor<2x4x3x30xf32>
!flat = tensor<720xf32>
!high = tensor<2x3x4x5x6xf32>
!one = tensor<1xi32>
!five = tensor<5xi32>
func.func @neighbours(%x: !flat) -> !flat {
  %split = arith.constant dense<[2, 3, 4, 5, 6]> : !five
  %order = arith.constant dense<[0, 2, 1, 3, 4]> : !five
  %flat = arith.constant dense<720> : !one
  %0 = "tfl.reshape"(%x, %split) : (!flat, !five) -> !high
  %1 = "tfl.transpose"(%0, %order) : (!high, !five) -> tensor<2x4x3x5x6xf32>
  %2 = "tfl.reshape"(%1, %flat) : (tensor<2x4x3x5x6xf32>, !one) -> !flat
  return %2 : !flat
}

// -----

// No two axes stay in order, so none can be merged.
// CHECK-LABEL: @no_neighbours
// CHECK: tfl.transpose{{.*}} -> tensor<6x5x4x3x2xf32>
!flat = tensor<720xf32>
!high = tensor<2x3x4x5x6xf32>
!one = tensor<1xi32>
!five = tensor<5xi32>
func.func @no_neighbours(%x: !flat) -> !flat {
  %split = arith.constant dense<[2, 3, 4, 5, 6]> : !five
  %order = arith.constant dense<[4, 3, 2, 1, 0]> : !five
  %flat = arith.constant dense<720> : !one
  %0 = "tfl.reshape"(%x, %split) : (!flat, !five) -> !high
  %1 = "tfl.transpose"(%0, %order) : (!high, !five) -> tensor<6x5x4x3x2xf32>
  %2 = "tfl.reshape"(%1, %flat) : (tensor<6x5x4x3x2xf32>, !one) -> !flat
  return %2 : !flat
}

// -----

// Without a reshape after the transpose, a lower rank would take one more op.
// CHECK-LABEL: @no_reshape_after
// CHECK: %[[Y:.*]] = "tfl.transpose"{{.*}} -> tensor<2x4x3x5x6xf32>
// CHECK-NEXT: return %[[Y]]
!flat = tensor<720xf32>
!high = tensor<2x3x4x5x6xf32>
!five = tensor<5xi32>
func.func @no_reshape_after(%x: !flat) -> tensor<2x4x3x5x6xf32> {
  %split = arith.constant dense<[2, 3, 4, 5, 6]> : !five
  %order = arith.constant dense<[0, 2, 1, 3, 4]> : !five
  %0 = "tfl.reshape"(%x, %split) : (!flat, !five) -> !high
  %1 = "tfl.transpose"(%0, %order) : (!high, !five) -> tensor<2x4x3x5x6xf32>
  return %1 : tensor<2x4x3x5x6xf32>
}
