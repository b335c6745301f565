// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A slice of a slice begins at the sum of their offsets.
// CHECK-LABEL: @slices
// CHECK-NEXT: %[[BEGIN:.*]] = "tfl.pseudo_const"{{.*}}dense<3>
// CHECK-NEXT: %[[SIZE:.*]] = "tfl.pseudo_const"{{.*}}dense<2>
// CHECK-NEXT: %[[Y:.*]] = "tfl.slice"(%arg0, %[[BEGIN]], %[[SIZE]])
// CHECK-NEXT: return %[[Y]]
!two = tensor<2xf32>
!four = tensor<4xf32>
!six = tensor<6xf32>
!index = tensor<1xi32>
func.func @slices(%x: !six {tac.fixed_shape}) -> !two {
  %c1 = arith.constant dense<1> : !index
  %c2 = arith.constant dense<2> : !index
  %c4 = arith.constant dense<4> : !index
  %0 = "tfl.slice"(%x, %c2, %c4) : (!six, !index, !index) -> !four
  %1 = "tfl.slice"(%0, %c1, %c2) : (!four, !index, !index) -> !two
  return %1 : !two
}

// -----

// They stay apart if the inner one is needed anyway.
// CHECK-LABEL: @shared_slice
// CHECK: %[[INNER:.*]] = "tfl.slice"(%arg0,
// CHECK-NEXT: "tfl.slice"(%[[INNER]],
!two = tensor<2xf32>
!four = tensor<4xf32>
!six = tensor<6xf32>
!index = tensor<1xi32>
func.func @shared_slice(%x: !six {tac.fixed_shape}) -> (!four, !two) {
  %c2 = arith.constant dense<2> : !index
  %c4 = arith.constant dense<4> : !index
  %0 = "tfl.slice"(%x, %c2, %c4) : (!six, !index, !index) -> !four
  %1 = "tfl.slice"(%0, %c2, %c2) : (!four, !index, !index) -> !two
  return %0, %1 : !four, !two
}

// -----

// A slice of exactly one joined part is that part. One that straddles two parts stays.
// CHECK-LABEL: @part_of_concatenation
// CHECK: %[[STRADDLING:.*]] = "tfl.slice"
// CHECK-NEXT: tfl.pow %arg1, %[[STRADDLING]]
!two = tensor<2xf32>
!four = tensor<4xf32>
!index = tensor<1xi32>
func.func @part_of_concatenation(%x: !two {tac.fixed_shape}, %y: !two {tac.fixed_shape}) -> !two {
  %c1 = arith.constant dense<1> : !index
  %c2 = arith.constant dense<2> : !index
  %0 = "tfl.concatenation"(%x, %y) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !two) -> !four
  %1 = "tfl.slice"(%0, %c2, %c2) : (!four, !index, !index) -> !two
  %2 = "tfl.slice"(%0, %c1, %c2) : (!four, !index, !index) -> !two
  %3 = tfl.pow %1, %2 : !two
  return %3 : !two
}

// -----

// Concatenations along one axis merge.
// CHECK-LABEL: @concatenations
// CHECK-NEXT: %[[Y:.*]] = "tfl.concatenation"(%arg0, %arg1, %arg2)
// CHECK-NEXT: return %[[Y]]
!two = tensor<2xf32>
!four = tensor<4xf32>
!six = tensor<6xf32>
func.func @concatenations(%x: !two, %y: !two, %z: !two) -> !six {
  %0 = "tfl.concatenation"(%y, %z) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !two) -> !four
  %1 = "tfl.concatenation"(%x, %0) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !four) -> !six
  return %1 : !six
}

// -----

// They stay apart if one op would have more than the five operands that XNNPACK takes.
// CHECK-LABEL: @too_many_operands
// CHECK-NEXT: %[[INNER:.*]] = "tfl.concatenation"(%arg0, %arg0, %arg0)
// CHECK-NEXT: "tfl.concatenation"(%[[INNER]], %arg0, %arg0, %arg0)
!two = tensor<2xf32>
!six = tensor<6xf32>
func.func @too_many_operands(%x: !two) -> tensor<12xf32> {
  %0 = "tfl.concatenation"(%x, %x, %x) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !two, !two) -> !six
  %1 = "tfl.concatenation"(%0, %x, %x, %x) {axis = 0 : i32, fused_activation_function = "NONE"} : (!six, !two, !two, !two) -> tensor<12xf32>
  return %1 : tensor<12xf32>
}

// -----

// Joining the parts of a split gives its input, but only in their own order.
// CHECK-LABEL: @rejoined_split
// CHECK: %[[PARTS:.*]]:2 = "tfl.split"
// CHECK-NEXT: %[[SWAPPED:.*]] = "tfl.concatenation"(%[[PARTS]]#1, %[[PARTS]]#0)
// CHECK-NEXT: tfl.pow %arg0, %[[SWAPPED]]
!two = tensor<2xf32>
!four = tensor<4xf32>
func.func @rejoined_split(%x: !four) -> !four {
  %axis = arith.constant dense<0> : tensor<i32>
  %0:2 = "tfl.split"(%axis, %x) {num_splits = 2 : i32} : (tensor<i32>, !four) -> (!two, !two)
  %1 = "tfl.concatenation"(%0#0, %0#1) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !two) -> !four
  %2 = "tfl.concatenation"(%0#1, %0#0) {axis = 0 : i32, fused_activation_function = "NONE"} : (!two, !two) -> !four
  %3 = tfl.pow %1, %2 : !four
  return %3 : !four
}

// -----

// A pack undoes an unpack, but only along the same axis.
// CHECK-LABEL: @repacked
// CHECK-NEXT: tfl.unpack
// CHECK-NEXT: %[[COLUMNS:.*]] = "tfl.pack"{{.*}}axis = 1
// CHECK-NEXT: tfl.pow %arg0, %[[COLUMNS]]
!two = tensor<2xf32>
!square = tensor<2x2xf32>
func.func @repacked(%x: !square) -> !square {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (!square) -> (!two, !two)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = 0 : i32, values_count = 2 : i32} : (!two, !two) -> !square
  %2 = "tfl.pack"(%0#0, %0#1) {axis = 1 : i32, values_count = 2 : i32} : (!two, !two) -> !square
  %3 = tfl.pow %1, %2 : !square
  return %3 : !square
}

// -----

// The amounts of two pads add up.
// CHECK-LABEL: @pads
// CHECK-NEXT: %[[BOTH:.*]] = "tfl.pseudo_const"{{.*}}[1, 3]]>
// CHECK-NEXT: %[[Y:.*]] = "tfl.pad"(%arg0, %[[BOTH]])
// CHECK-NEXT: return %[[Y]]
!two = tensor<2xf32>
!four = tensor<4xf32>
!six = tensor<6xf32>
!amounts = tensor<1x2xi32>
func.func @pads(%x: !two) -> !six {
  %around = arith.constant dense<1> : !amounts
  %after = arith.constant dense<[[0, 2]]> : !amounts
  %0 = "tfl.pad"(%x, %around) : (!two, !amounts) -> !four
  %1 = "tfl.pad"(%0, %after) : (!four, !amounts) -> !six
  return %1 : !six
}

// -----

// Pads with different values stay apart.
// CHECK-LABEL: @different_fills
// CHECK: %[[INNER:.*]] = "tfl.padv2"(%arg0,
// CHECK-NEXT: "tfl.pad"(%[[INNER]],
!two = tensor<2xf32>
!four = tensor<4xf32>
!six = tensor<6xf32>
!amounts = tensor<1x2xi32>
func.func @different_fills(%x: !two) -> !six {
  %around = arith.constant dense<1> : !amounts
  %fill = arith.constant dense<7.0> : tensor<f32>
  %0 = "tfl.padv2"(%x, %around, %fill) : (!two, !amounts, tensor<f32>) -> !four
  %1 = "tfl.pad"(%0, %around) : (!four, !amounts) -> !six
  return %1 : !six
}
