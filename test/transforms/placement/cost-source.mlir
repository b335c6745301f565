// An op costs 100 on the host.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-cost-source -split-input-file | FileCheck %s
// RUN: not tac-opt %s -tac-cost-source -split-input-file 2>&1 | FileCheck %s --check-prefix=CONFIG
// CONFIG: tac-cost-source needs {{.*}}--config

// Every op is costed on the host, even one that the NPU takes. Expanding a constant is free.
// CHECK: module attributes {tac.source_us = 2.000000e+02 : f64}
// CHECK-NEXT: @on_the_host
!f = tensor<f32>
func.func @on_the_host(%x: !f) -> !f {
  %half = "tfl.pseudo_const"() {value = dense<1.0> : tensor<f16>} : () -> tensor<f16>
  %w = "tfl.dequantize"(%half) : (tensor<f16>) -> !f
  %0 = tfl.add %x, %w {fused_activation_function = "NONE"} : !f
  %1 = "tfl.abs"(%0) : (!f) -> !f
  return %1 : !f
}

// -----

// The loop counts once, and the op of its condition and that of its body count for each of 3 trips.
// CHECK: module attributes {tac.source_us = 7.000000e+02 : f64}
// CHECK-NEXT: @loop
!f = tensor<f32>
func.func @loop(%x: !f) -> !f {
  %0 = "tfl.while"(%x) ({
  ^bb0(%y: !f):
    %more = func.call @condition(%y) : (!f) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: !f):
    %next = func.call @body(%y) : (!f) -> !f
    "tfl.yield"(%next) : (!f) -> ()
  }) {tac.trips = 3} : (!f) -> !f
  return %0 : !f
}
func.func private @condition(%y: !f) -> tensor<i1> {
  %0 = "tfl.less"(%y, %y) : (!f, !f) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @body(%y: !f) -> !f {
  %0 = "tfl.neg"(%y) : (!f) -> !f
  return %0 : !f
}
