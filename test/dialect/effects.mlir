// Generic passes may merge and delete ops only where no state is changed by that.
// RUN: tac-opt %s -split-input-file -cse | FileCheck %s
// RUN: tac-opt %s -split-input-file -canonicalize -cse -canonicalize | FileCheck %s

// CHECK-LABEL: @unused
func.func @unused(%shape: tensor<1xi32>) {
  // CHECK-NOT: tfl.neg
  %0 = "tfl.neg"(%shape) : (tensor<1xi32>) -> tensor<1xi32>
  // CHECK-COUNT-2: tfl.random_uniform
  %1 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  %2 = "tfl.random_uniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  // CHECK-COUNT-2: tfl.pseudo_variable
  %3 = "tfl.pseudo_variable"() : () -> tensor<2xf32>
  %4 = "tfl.pseudo_variable"() : () -> tensor<2xf32>
  // CHECK-COUNT-2: tfl.pseudo_empty
  %5 = "tfl.pseudo_empty"() : () -> tensor<64xi8>
  %6 = "tfl.pseudo_empty"() : () -> tensor<64xi8>
  // CHECK: tfl.custom
  "tfl.custom"(%3, %4, %5, %6) {custom_code = "Mine"}
      : (tensor<2xf32>, tensor<2xf32>, tensor<64xi8>, tensor<64xi8>) -> ()
  return
}

// -----

// Reads of a variable tensor merge, but not across an op that may update it.
// CHECK-LABEL: @variable_tensor
// CHECK: %[[FIRST:.*]] = "tfl.abs"
// CHECK-COUNT-2: tfl.rnn
// CHECK-NEXT: %[[SECOND:.*]] = "tfl.abs"
// CHECK-NEXT: tfl.custom
// CHECK-NEXT: %[[THIRD:.*]] = "tfl.abs"
// CHECK-NEXT: return %[[FIRST]], %[[FIRST]], %[[SECOND]], %[[THIRD]]
!f = tensor<1x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
func.func @variable_tensor(%x: !f, %w: !w, %b: !b) -> (!f, !f, !f, !f) {
  %state = "tfl.pseudo_variable"() : () -> !f
  %0 = "tfl.abs"(%state) : (!f) -> !f
  %1 = "tfl.abs"(%state) : (!f) -> !f
  %y = "tfl.rnn"(%x, %w, %w, %b, %state) {fused_activation_function = "NONE"} : (!f, !w, !w, !b, !f) -> !f
  %z = "tfl.rnn"(%x, %w, %w, %b, %state) {fused_activation_function = "NONE"} : (!f, !w, !w, !b, !f) -> !f
  %2 = "tfl.abs"(%state) : (!f) -> !f
  "tfl.custom"(%state) {custom_code = "Mine"} : (!f) -> ()
  %3 = "tfl.abs"(%state) : (!f) -> !f
  return %0, %1, %2, %3 : !f, !f, !f, !f
}

// -----

// So it is with an argument that is a variable, and with TensorFlow's spelling of one. An op whose
// result is a variable writes it, even if nothing here reads it.
// CHECK-LABEL: @other_variable_tensors
// CHECK-COUNT-2: tfl.pseudo_const
// CHECK-COUNT-2: tfl.abs
// CHECK-NEXT: tfl.custom
// CHECK-COUNT-2: tfl.abs
// CHECK-NEXT: tfl.neg
!f = tensor<2xf32>
func.func @other_variable_tensors(%x: !f {tfl.tensor = {is_variable}}) -> (!f, !f, !f, !f) {
  %a = "tfl.pseudo_const"() {value = dense<0.0> : !f, tfl.is_variable = true} : () -> !f
  %b = "tfl.pseudo_const"() {value = dense<0.0> : !f, tfl.is_variable = true} : () -> !f
  %0 = "tfl.abs"(%x) : (!f) -> !f
  %1 = "tfl.abs"(%a) : (!f) -> !f
  "tfl.custom"(%x, %a, %b) {custom_code = "Mine"} : (!f, !f, !f) -> ()
  %2 = "tfl.abs"(%x) : (!f) -> !f
  %3 = "tfl.abs"(%a) : (!f) -> !f
  %4 = "tfl.neg"(%0) {tfl.results = [{is_variable}]} : (!f) -> !f
  return %0, %1, %2, %3 : !f, !f, !f, !f
}

// -----

// A write through one handle is seen through another, and a body may write too.
// CHECK-LABEL: @resource
// CHECK: %[[FIRST:.*]] = "tfl.read_variable"
// CHECK-NEXT: tfl.assign_variable
// CHECK-NEXT: %[[SECOND:.*]] = "tfl.read_variable"
// CHECK-NEXT: tfl.call_once
// CHECK-NEXT: %[[THIRD:.*]] = "tfl.read_variable"
// CHECK-NEXT: tfl.while
// CHECK: tfl.assign_variable
// CHECK: %[[FOURTH:.*]] = "tfl.read_variable"
// CHECK-NEXT: return %[[FIRST]], %[[FIRST]], %[[SECOND]], %[[THIRD]], %[[FOURTH]]
!f = tensor<2xf32>
!h = tensor<!tf_type.resource>
func.func @resource(%x: !f, %go: tensor<i1>) -> (!f, !f, !f, !f, !f) {
  %a = "tfl.var_handle"() {shared_name = "v"} : () -> !h
  %b = "tfl.var_handle"() {shared_name = "v"} : () -> !h
  %0 = "tfl.read_variable"(%a) : (!h) -> !f
  %1 = "tfl.read_variable"(%a) : (!h) -> !f
  "tfl.assign_variable"(%b, %x) : (!h, !f) -> ()
  %2 = "tfl.read_variable"(%a) : (!h) -> !f
  "tfl.call_once"() {session_init_function = "init"} : () -> ()
  %3 = "tfl.read_variable"(%a) : (!h) -> !f
  %unused = "tfl.while"(%go) ({
  ^bb0(%flag: tensor<i1>):
    "tfl.yield"(%flag) : (tensor<i1>) -> ()
  }, {
  ^bb0(%flag: tensor<i1>):
    "tfl.assign_variable"(%b, %0) : (!h, !f) -> ()
    %stop = "tfl.logical_not"(%flag) : (tensor<i1>) -> tensor<i1>
    "tfl.yield"(%stop) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  %4 = "tfl.read_variable"(%a) : (!h) -> !f
  return %0, %1, %2, %3, %4 : !f, !f, !f, !f, !f
}
func.func @init() {
  return
}

// -----

// CHECK-LABEL: @table
// CHECK: tfl.hashtable_size
// CHECK-NEXT: tfl.hashtable_find
// CHECK-NEXT: tfl.hashtable_import
// CHECK-NEXT: tfl.hashtable_size
// CHECK-NEXT: tfl.hashtable_find
!i = tensor<1xi64>
!h = tensor<1x!tf_type.resource>
func.func @table(%keys: !i) -> (!i, !i, !i, !i) {
  %t = "tfl.hashtable"() {table_id = 1 : i32, key_dtype = i64, value_dtype = i64} : () -> !h
  %0 = "tfl.hashtable_size"(%t) : (!h) -> !i
  %1 = "tfl.hashtable_find"(%t, %keys, %keys) : (!h, !i, !i) -> !i
  "tfl.hashtable_import"(%t, %keys, %keys) : (!h, !i, !i) -> ()
  %2 = "tfl.hashtable_size"(%t) : (!h) -> !i
  %3 = "tfl.hashtable_find"(%t, %keys, %keys) : (!h, !i, !i) -> !i
  return %0, %1, %2, %3 : !i, !i, !i, !i
}
