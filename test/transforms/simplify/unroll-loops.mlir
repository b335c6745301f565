// RUN: tac-opt %s -tac-normalize -tac-unroll-loops -split-input-file -verify-diagnostics | FileCheck %s

// Two trips give two copies of the body, which share its weights. The loop's functions go.
// CHECK-LABEL: @counted
// CHECK: %[[W:.*]] = arith.constant dense<3.000000e+00>
// CHECK: %[[FIRST:.*]] = tfl.pow %arg0, %[[W]]
// CHECK-NEXT: tfl.add
// CHECK-NEXT: %[[SECOND:.*]] = tfl.pow %[[FIRST]], %[[W]]
// CHECK-NEXT: return %[[SECOND]]
// CHECK-NOT: func.func private
!i = tensor<i32>
!f = tensor<f32>
func.func @counted(%x: !f) -> !f {
  %start = arith.constant dense<0> : !i
  %0:2 = "tfl.while"(%start, %x) ({
  ^bb0(%i: !i, %y: !f):
    %end = arith.constant dense<2> : !i
    %more = "tfl.less"(%i, %end) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %y: !f):
    %one = arith.constant dense<1> : !i
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !i
    %w = arith.constant dense<3.0> : !f
    %z = tfl.pow %y, %w : !f
    "tfl.yield"(%next, %z) : (!i, !f) -> ()
  }) : (!i, !f) -> (!i, !f)
  return %0#1 : !f
}

// -----

// The loop stays if its trip count depends on an input.
// CHECK-LABEL: @uncounted
// CHECK: tfl.while
!i = tensor<i32>
!f = tensor<f32>
func.func @uncounted(%x: !f, %start: !i) -> !f {
  %0:2 = "tfl.while"(%start, %x) ({
  ^bb0(%i: !i, %y: !f):
    %end = arith.constant dense<2> : !i
    %more = "tfl.less"(%i, %end) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %y: !f):
    %one = arith.constant dense<1> : !i
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !i
    %z = "tfl.sin"(%y) : (!f) -> !f
    "tfl.yield"(%next, %z) : (!i, !f) -> ()
  }) : (!i, !f) -> (!i, !f)
  return %0#1 : !f
}

// -----

// It stays if it would give more than 10,000 ops.
// CHECK-LABEL: @too_long
// CHECK: tfl.while
!i = tensor<i32>
!f = tensor<f32>
func.func @too_long(%x: !f) -> !f {
  %start = arith.constant dense<0> : !i
  %0:2 = "tfl.while"(%start, %x) ({
  ^bb0(%i: !i, %y: !f):
    %end = arith.constant dense<5001> : !i
    %more = "tfl.less"(%i, %end) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %y: !f):
    %one = arith.constant dense<1> : !i
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !i
    %z = "tfl.sin"(%y) : (!f) -> !f
    "tfl.yield"(%next, %z) : (!i, !f) -> ()
  }) : (!i, !f) -> (!i, !f)
  return %0#1 : !f
}

// -----

// It stays if its body may have side effects.
// CHECK-LABEL: @side_effects
// CHECK: tfl.while
!i = tensor<i32>
!f = tensor<f32>
func.func @side_effects(%x: !f) -> !f {
  %start = arith.constant dense<0> : !i
  %0:2 = "tfl.while"(%start, %x) ({
  ^bb0(%i: !i, %y: !f):
    %end = arith.constant dense<2> : !i
    %more = "tfl.less"(%i, %end) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %y: !f):
    %one = arith.constant dense<1> : !i
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !i
    %z = "tfl.custom"(%y) {custom_code = "Log"} : (!f) -> !f
    "tfl.yield"(%next, %z) : (!i, !f) -> ()
  }) : (!i, !f) -> (!i, !f)
  return %0#1 : !f
}

// -----

// expected-error @unknown {{run -tac-normalize and -tac-inline-calls before -tac-unroll-loops}}
func.func private @callee() { return }
func.func @main() {
  call @callee() : () -> ()
  return
}

// -----

// It stays if its body passes one variable on as another, since LiteRT then shares their memory.
// CHECK-LABEL: @previous_value
// CHECK: tfl.while
!i = tensor<i32>
!f = tensor<f32>
func.func @previous_value(%x: !f, %y: !f) -> !f {
  %start = arith.constant dense<0> : !i
  %0:3 = "tfl.while"(%start, %x, %y) ({
  ^bb0(%i: !i, %current: !f, %previous: !f):
    %end = arith.constant dense<2> : !i
    %more = "tfl.less"(%i, %end) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %current: !f, %previous: !f):
    %one = arith.constant dense<1> : !i
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : !i
    %sum = tfl.add %current, %previous {fused_activation_function = "NONE"} : !f
    "tfl.yield"(%next, %sum, %current) : (!i, !f, !f) -> ()
  }) : (!i, !f, !f) -> (!i, !f, !f)
  return %0#1 : !f
}
