// RUN: tac-opt %s --config=%inputs/npu.json -tac-annotate | FileCheck %s
// RUN: not tac-opt %s -tac-annotate 2>&1 | FileCheck %s --check-prefix=NO-CONFIG
// NO-CONFIG: tac-annotate needs a system; pass --config

!f = tensor<2xf32>

// CHECK-LABEL: @main
func.func @main(%x: !f) -> !f {
  // CHECK: "tfl.neg"{{.*}} {tac.supported = ["CPU", "NPU"]}
  %0 = "tfl.neg"(%x) : (!f) -> !f
  // CHECK: "tfl.abs"{{.*}} {tac.supported = ["CPU"], tac.unsupported = {NPU = "abs is not supported"}}
  %1 = "tfl.abs"(%0) : (!f) -> !f
  // CHECK: NPU = "custom op 'Mine' is not supported"
  %2 = "tfl.custom"(%1) {custom_code = "Mine"} : (!f) -> !f

  %stored = "tfl.pseudo_const"() {value = dense<1> : tensor<2xi8>} : () -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %w = "tfl.dequantize"(%stored) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> !f
  // CHECK: tfl.add {{.*}}NPU = "operand 1 is a constant behind a dequantize: type i8 of operand 0 is not among f16"
  %3 = tfl.add %2, %w {fused_activation_function = "NONE"} : !f

  // CHECK: }) {tac.supported = ["CPU"], tac.unsupported = {NPU = "its body holds a cos: cos is not supported"}}
  %4 = "tfl.while"(%3) ({
  ^bb0(%a: !f):
    %c = func.call @cond(%a) : (!f) -> tensor<2xi1>
    "tfl.yield"(%c) : (tensor<2xi1>) -> ()
  }, {
  ^bb0(%a: !f):
    %b = func.call @body(%a) : (!f) -> !f
    "tfl.yield"(%b) : (!f) -> ()
  }) : (!f) -> !f
  return %4 : !f
}

func.func @cond(%x: !f) -> tensor<2xi1> {
  %0 = tfl.less(%x, %x) : (!f, !f) -> tensor<2xi1>
  return %0 : tensor<2xi1>
}

func.func @body(%x: !f) -> !f {
  %0 = "tfl.cos"(%x) : (!f) -> !f
  return %0 : !f
}
