// One type covers every value that is written to a variable, in any subgraph.
// RUN: tac-opt %s -tac-quantize -verify-diagnostics | FileCheck %s
// expected-remark @unknown {{quantized 4 ops; 2 stay float: 1 assign_variable (not all the uses of its variable are known), 1 read_variable (not all the uses of its variable are known)}}

!f = tensor<2xf32>
!r = tensor<!tf_type.resource>
#narrow = {observed_range = array<f32: -2.0, 7.9375>}

// CHECK-LABEL: @main
// CHECK: %[[PAST:.*]] = "tfl.read_variable"{{.*}} -> tensor<2x[[TYPE:!quant.uniform<i8:f32, 6.250000e-02>]]>
// CHECK: "tfl.assign_variable"{{.*}}, tensor<2x[[TYPE]]>) -> ()
// CHECK: tfl.add{{[ (]}}%[[PAST]],
// CHECK: "tfl.read_variable"{{.*}} -> tensor<2xf32>
// CHECK: "tfl.assign_variable"{{.*}}, tensor<2xf32>) -> ()
func.func @main(%x: !f {tfl.tensor = #narrow}) -> (!f, !f) {
  "tfl.call_once"() {session_init_function = "init"} : () -> ()
  %last = "tfl.var_handle"() {shared_name = "last"} : () -> !r
  %0 = "tfl.read_variable"(%last) {tfl.results = [#narrow]} : (!r) -> !f
  "tfl.assign_variable"(%last, %x) : (!r, !f) -> ()
  %1 = tfl.add %0, %x {fused_activation_function = "NONE", tfl.results = [{observed_range = array<f32: -16.0, 15.875>}]} : !f

  %shared = "tfl.var_handle"() {shared_name = "shared"} : () -> !r
  %2 = "tfl.read_variable"(%shared) {tfl.results = [#narrow]} : (!r) -> !f
  "tfl.assign_variable"(%shared, %1) : (!r, !f) -> ()
  "tfl.custom"(%shared) {custom_code = "Mine"} : (!r) -> ()
  return %1, %2 : !f, !f
}

// CHECK-LABEL: @init
// CHECK: "tfl.pseudo_qconst"{{.*}}dense<[-128, 16]>{{.*}} -> tensor<2x[[TYPE]]>
func.func private @init() {
  %last = "tfl.var_handle"() {shared_name = "last"} : () -> !r
  %0 = "tfl.pseudo_const"() {value = dense<[-8.0, 1.0]> : !f} : () -> !f
  "tfl.assign_variable"(%last, %0) : (!r, !f) -> ()
  return
}
