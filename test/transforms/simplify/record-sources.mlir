// RUN: tac-opt %s -tac-simplify=record-sources | FileCheck %s
// RUN: tac-opt %s -tac-simplify | FileCheck %s --check-prefix=OFF --implicit-check-not=tac.source_ops

// The module lists every op of the source. A merged op lists those whose work it does.
// CHECK: module attributes {tac.source_ops = [{{.*}}name = "dead"}, {{.*}}name = "sum"}, {{.*}}name = "clamp"}]}
// CHECK: tfl.add {{.*}}tac.source_ops = [{builtin = "add", kind = "add", name = "sum"}, {builtin = "relu", kind = "relu", name = "clamp"}]
// CHECK-NEXT: return
// OFF: tfl.add {{.*}}"RELU"
!f = tensor<4xf32>
func.func @main(%x: !f) -> !f {
  %0 = "tfl.abs"(%x) : (!f) -> !f loc("dead")
  %1 = tfl.add %x, %x {fused_activation_function = "NONE"} : !f loc("sum")
  %2 = "tfl.relu"(%1) : (!f) -> !f loc("clamp")
  return %2 : !f
}
