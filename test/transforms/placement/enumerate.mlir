// Each op gets one implementation for each device and rewrite that can run it.
// An op costs 100 on the CPU and 1 on the NPU.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate -tac-enumerate=show | FileCheck %s
// RUN: not tac-opt %s -tac-enumerate 2>&1 | FileCheck %s --check-prefix=NO-CONFIG
// NO-CONFIG: tac-enumerate needs a system; pass --config

!f = tensor<4xf32>
func.func @main(%x: !f) -> !f {
  // CHECK: tfl.neg{{.*}}tac.implementations = ["CPU: 100.0 us", "NPU: 1.0 us"]
  %0 = "tfl.neg"(%x) : (!f) -> !f
  // CHECK: tfl.abs{{.*}}tac.implementations = ["CPU: 100.0 us"]
  %1 = "tfl.abs"(%0) : (!f) -> !f
  // CHECK: tfl.add_n{{.*}}tac.implementations = ["CPU: 100.0 us", "NPU, add_n_to_add: 2.0 us"]
  %2 = "tfl.add_n"(%x, %0, %1) : (!f, !f, !f) -> !f
  return %2 : !f
}
