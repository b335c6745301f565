// The solver records the plan's cost and its lower bound, and places no op.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-enumerate -tac-solve | FileCheck %s --implicit-check-not=tac.device
// RUN: not tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-solve 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-enumerate -cse -tac-solve 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: tac-solve must come directly after tac-enumerate

// A move, a launch, the op and a move back cost 10 + 20 + 1 + 10.
// CHECK: module attributes {tac.lower_bound_us = 4.100000e+01 : f64, tac.total_us = 4.100000e+01 : f64}
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // This gives -cse something to remove.
  %unused = arith.constant dense<0.0> : tensor<f32>
  %0 = "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
