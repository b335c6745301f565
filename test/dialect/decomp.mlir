// RUN: tac-opt %s | tac-opt - | FileCheck %s
// RUN: tac-opt %s -o %t.mlirbc && tac-opt %t.mlirbc | FileCheck %s
// RUN: tac-opt %s -canonicalize | FileCheck %s --check-prefix=FOLDED

// CHECK: decomp.func @all<T: [f32, i8], U>(%x: tensor<T>, %bias: tensor = none, %mode: attr = "A", %n: i64 = 2 : i64) -> tensor<T>, list<U>
// CHECK-SAME: attributes {changes_results, custom = "All", layout = [{mode = i8}, {n = i32}]}
decomp.func @all<T: [f32, i8], U>(%x: tensor<T>, %bias: tensor = none, %mode: attr = "A", %n: i64 = 2)
    -> tensor<T>, list<U> attributes {custom = "All", changes_results, layout = [{mode = i8}, {n = i32}]} {
  // CHECK: decomp.op "unpack"(%x) {num = %n : i64, axis = 0 : i64} -> list
  %parts = decomp.op "unpack"(%x) {axis = 0, num = %n : i64} -> list
  // CHECK: decomp.tensor {{\[}}[1, 2]] like %x {shape = [2]}
  %c = decomp.tensor [[1, 2]] like %x {shape = [2]}
  decomp.return %c, %parts : list
}

// FOLDED-LABEL: @folds
// FOLDED-DAG: %[[LENGTH:.*]] = arith.constant 3 : i64
// FOLDED-DAG: %[[LAST:.*]] = arith.constant 7.000000e+00 : f32
// FOLDED-DAG: %[[SAME:.*]] = arith.constant true
// FOLDED-NEXT: decomp.return %x, %[[LENGTH]] : i64, %[[LAST]] : f32, %[[SAME]] : i1
decomp.func @folds(%x: tensor) -> tensor, i64, f32, i1 {
  %concrete = decomp.cast %x : !decomp.tensor to tensor<*xf32>
  %generic = decomp.cast %concrete : tensor<*xf32> to !decomp.tensor
  %two = decomp.constant [5, 6]
  %seven = arith.constant 7 : i64
  %three = decomp.build_list(%two : attr, %seven : i64) -> attr
  %length = decomp.length %three
  %last = decomp.get_element %three, -1 -> f32
  %same = decomp.equal %three, [5.0, 6, 7]
  decomp.return %generic, %length : i64, %last : f32, %same : i1
}
