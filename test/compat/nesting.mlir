// RUN: tac-opt %s -pass-pipeline='builtin.module(func.func(tfl-target-annotation{device-specs=GPU},tfl-device-transform-gpu,tfl-get-op-cost),tfl-raise-target-subgraphs)' | FileCheck %s
// RUN: not tac-opt %s -pass-pipeline='builtin.module(func.func(tfl-pick-subgraphs))' 2>&1 | FileCheck %s --check-prefix=NESTED

// NESTED: tfl-pick-subgraphs runs on a whole module

// The sum joins the relu, since the host op between them depends on neither.
// CHECK-LABEL: @main
// CHECK-NEXT: %[[HOST:.*]] = call @func_0_CPU_FLOAT(%arg1)
// CHECK-NEXT: call @func_1_GPU_FLOAT(%arg0, %[[HOST]])
// CHECK-NEXT: return
// CHECK: tfl.add{{.*}}tac.cost
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tfl.relu"(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tfl.neg"(%b) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = tfl.add %0, %1 {fused_activation_function = "NONE"} : tensor<4xf32>
  return %2 : tensor<4xf32>
}
