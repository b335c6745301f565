// RUN: tac-opt %s -tac-normalize -split-input-file -verify-diagnostics | FileCheck %s

// A loop's regions become functions. Constants are copied in, and other values are carried round.
// CHECK-LABEL: @loop
// CHECK: %[[R:.*]]:2 = "tfl.while"(%arg0, %arg1)
// CHECK: func.call @while_cond(
// CHECK: func.call @while_body(
// CHECK: return %[[R]]#0
// CHECK: func.func private @while_cond(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<i1>
// CHECK: func.func private @while_body(%arg0: tensor<f32>, %arg1: tensor<f32>) -> (tensor<f32>, tensor<f32>)
// CHECK-NEXT: arith.constant
// CHECK-NEXT: %[[NEXT:.*]] = tfl.pow
// CHECK-NEXT: return %[[NEXT]], %arg1
!f = tensor<f32>
func.func @loop(%x: !f, %limit: !f) -> !f {
  %two = arith.constant dense<2.0> : !f
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: !f):
    %c = tfl.less(%a, %limit) : (!f, !f) -> tensor<i1>
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !f):
    %b = tfl.pow %a, %two : !f
    "tfl.yield"(%b) : (!f) -> ()
  }) : (!f) -> !f
  return %0 : !f
}

// -----

// CHECK-LABEL: @branch
// CHECK-NEXT: "tf.If"(%arg0, %arg1, %arg2) <{else_branch = @if_else, then_branch = @if_then}>
// CHECK: @if_else
// CHECK-NEXT: return %arg1
!f = tensor<f32>
func.func @branch(%c: tensor<i1>, %x: !f, %y: !f) -> !f {
  %0 = "tfl.if"(%c) ({
    "tfl.yield"(%x) : (!f) -> ()
  }, {
    "tfl.yield"(%y) : (!f) -> ()
  }) : (tensor<i1>) -> !f
  return %0 : !f
}

// -----

// CHECK: tfl.signatures = [{function = @facts, input_names = ["image"], inputs = array<i32: 0>, key = "serve", output_names = ["scores"], outputs = array<i32: 0>}]
// CHECK-NEXT: @facts(%arg0: tensor<f32> {{.*}}tfl.tensor = {max = array<f32: 6.000000e+00>, min = array<f32: -1.000000e+00>, name = "in"}
// CHECK-NEXT: %[[V:.*]] = "tfl.pseudo_variable"() :
// CHECK-NEXT: "tfl.neg"(%arg0) {tfl.control_id = 1 : i32}
// CHECK-NEXT: "tfl.abs"(%[[V]]) {tfl.control_after = array<i32: 1>, tfl.control_id = 2 : i32}
// CHECK-NEXT: custom_code = "NumericVerify"{{.*}}tfl.results = [{name = "out"}]
!f = tensor<f32>
func.func @facts(%x: !f {tf_saved_model.index_path = ["image"]}) -> (!f {tf_saved_model.index_path = ["scores"]})
    attributes {tf.entry_function = {inputs = "in", outputs = "out"}, tf_saved_model.exported_names = ["serve"]} {
  %v = "tfl.pseudo_const"() {value = dense<0.0> : !f, tfl.is_variable} : () -> !f
  %ranged = "quantfork.stats"(%x) {layerStats = dense<[-1.0, 6.0]> : tensor<2xf32>} : (!f) -> !f
  %0, %first = tfl.control_node controls "tfl.neg"(%ranged) : (!f) -> !f
  %1, %second = tfl.control_node(%first) controls "tfl.abs"(%v) : (!f) -> !f
  %2 = "tfl.NumericVerify"(%0, %1) {tolerance = 5.0 : f32} : (!f, !f) -> !f
  return %2 : !f
}

// -----

func.func @odd_stats(%x: tensor<f32>) {
  // expected-error @below {{hold pairs of f32 values}}
  %0 = "quantfork.stats"(%x) {layerStats = dense<1.0> : tensor<3xf32>} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// A constant in the place of a recurrent op's state is a variable of that op's own.
// CHECK-LABEL: @state
// CHECK: %[[STATE:.*]] = "tfl.pseudo_variable"
// CHECK-NEXT: "tfl.rnn"(%arg0, %arg0, %arg0, %cst, %[[STATE]])
!f = tensor<1x1xf32>
func.func @state(%x: !f) -> !f {
  %zero = arith.constant dense<0.0> : !f
  // expected-warning @below {{tfl.rnn has no option 'asymetric', so it is ignored}}
  %0 = "tfl.rnn"(%x, %x, %x, %zero, %zero) {fused_activation_function = "TANH", asymetric = true} : (!f, !f, !f, !f, !f) -> !f
  return %0 : !f
}

// -----

func.func @stray_token(%x: tensor<f32>) -> !tfl.control {
  // expected-error @below {{has a token that something other than a control node uses}}
  %0, %done = tfl.control_node controls "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %done : !tfl.control
}
