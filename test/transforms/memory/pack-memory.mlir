// RUN: tac-opt %s --config=cortex-m -tac-pack-memory | FileCheck %s
// RUN: tac-opt %s --config=ethos-u-mcu -tac-pack-memory | FileCheck %s --check-prefix=NPU

// The input is read again, so `abs` needs memory of its own. The later results share.
// CHECK: "OfflineMemoryAllocation"
// CHECK: @main(%arg0: tensor<8xf32> {tfl.tensor = {arena_offset = [[INPUT:[0-9]+]] : i32}}
// CHECK-NEXT: "tfl.abs"{{.*}}arena_offset = [[#%u,OTHER:]]
// CHECK-NEXT: "tfl.neg"{{.*}}arena_offset = [[#OTHER]]
// CHECK-NEXT: tfl.add{{.*}}arena_offset = [[INPUT]]
// NPU: @main
// NPU-NOT: arena_offset
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tfl.abs"(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = "tfl.neg"(%0) : (tensor<8xf32>) -> tensor<8xf32>
  %2 = tfl.add %x, %1 {fused_activation_function = "NONE"} : tensor<8xf32>
  return %2 : tensor<8xf32>
}
