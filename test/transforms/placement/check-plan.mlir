// An op costs 100 on the CPU and 1 on the NPU, a launch 20 and a move 10.
// RUN: tac-opt %s --config=%inputs/limits.json -tac-check-plan -split-input-file -verify-diagnostics

// A valid plan.
!f = tensor<4xf32>
module attributes {tac.total_us = 142.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.abs"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.neg"(%1) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t2")
    %3 = "tfl.cos"(%2) {tac.device = "CPU", tac.partition = 1} : (!f) -> !f loc("t3")
    return %3 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{the ops, moves and launches cost 142.0000 us, not 141.0000 us}}
module attributes {tac.total_us = 141.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.abs"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.neg"(%1) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t2")
    %3 = "tfl.cos"(%2) {tac.device = "CPU", tac.partition = 1} : (!f) -> !f loc("t3")
    return %3 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{the abs 't2' is on NPU, but is refused there (needs a result that is no output}}
module attributes {tac.total_us = 42.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.abs"(%1) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t2")
    return %2 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{the tanh 't2' is on NPU, but }}
module attributes {tac.total_us = 42.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.tanh"(%1) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t2")
    return %2 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{the neg 't3' is on NPU, but it follows the cos 't2', where the device stops}}
module attributes {tac.total_us = 242.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "CPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.cos"(%1) {tac.device = "CPU", tac.partition = 0} : (!f) -> !f loc("t2")
    %3 = "tfl.neg"(%2) {tac.device = "NPU", tac.partition = 1} : (!f) -> !f loc("t3")
    %4 = "tfl.neg"(%3) {tac.device = "NPU", tac.partition = 1} : (!f) -> !f loc("t4")
    return %4 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{NPU holds 16 bytes of weights, over its max_weight_bytes of 8}}
module attributes {tac.total_us = 42.0} {
  func.func @main(%0: !f) -> !f {
    %w = "tfl.pseudo_const"() {value = dense<1.0> : !f} : () -> !f
    %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = tfl.add %1, %w {fused_activation_function = "NONE", tac.device = "NPU", tac.partition = 0} : !f
    return %2 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{NPU has a partition of 1 op, under its min_partition_ops of 2}}
module attributes {tac.total_us = 41.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    return %1 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{NPU has more partitions than its max_partitions of 1}}
module attributes {tac.total_us = 184.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t1")
    %2 = "tfl.neg"(%1) {tac.device = "NPU", tac.partition = 0} : (!f) -> !f loc("t2")
    %3 = "tfl.neg"(%2) {tac.device = "CPU", tac.partition = 1} : (!f) -> !f loc("t3")
    %4 = "tfl.neg"(%3) {tac.device = "NPU", tac.partition = 2} : (!f) -> !f loc("t4")
    %5 = "tfl.neg"(%4) {tac.device = "NPU", tac.partition = 2} : (!f) -> !f loc("t5")
    return %5 : !f
  }
}

// -----

!f = tensor<4xf32>
// expected-error @below {{the neg 't1' is on no device of the system}}
module attributes {tac.total_us = 100.0} {
  func.func @main(%0: !f) -> !f {
    %1 = "tfl.neg"(%0) {tac.device = "DSP", tac.partition = 0} : (!f) -> !f loc("t1")
    return %1 : !f
  }
}
