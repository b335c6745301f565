// A partition keeps its ops if its device names no compiler.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-outline -tac-compile-partitions | FileCheck %s
// RUN: not tac-opt %s -tac-outline -tac-compile-partitions 2>&1 | FileCheck %s --check-prefix=NO-CONFIG
// NO-CONFIG: tac-compile-partitions needs a system; pass --config

// CHECK-LABEL: func.func private @func_0_NPU_FLOAT
// CHECK-NEXT: "tfl.neg"(%arg0)
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.neg"(%x) {tac.device = "NPU"} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
