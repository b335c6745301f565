// A fused LSTM gets an int16 cell with room for twice its range, and a hidden state of its result's type.
// RUN: tac-opt %s -tac-quantize -verify-diagnostics | FileCheck %s
// expected-remark @unknown {{quantized 1 op; 2 stay float: 1 unidirectional_sequence_lstm (calibration has not recorded the range of its cell), 1 unidirectional_sequence_lstm (on the TFLite Micro kernels, an LSTM has no peepholes)}}

// CHECK-LABEL: @main
// CHECK: %[[HIDDEN:.*]] = "tfl.pseudo_variable"() : () -> tensor<1x2x[[TYPE:!quant.uniform<i8:f32, 7.812500e-03>]]>
// CHECK: %[[CELL:.*]] = "tfl.pseudo_variable"() : () -> tensor<1x2x!quant.uniform<i16:f32, 2.44140625E-4>>
// CHECK: "tfl.unidirectional_sequence_lstm"({{.*}}%[[HIDDEN]], %[[CELL]],
// CHECK-SAME: tfl.intermediates = [{{.*}}type = tensor<0x[[TYPE]]>}]
// CHECK-SAME: tensor<2x!quant.uniform<i32:f32,
// CHECK-SAME: -> tensor<1x4x2x[[TYPE]]>
// CHECK-COUNT-2: "tfl.unidirectional_sequence_lstm"{{.*}}tac.stays_float{{.*}} -> tensor<1x4x2xf32>
!x = tensor<1x4x2xf32>
!w = tensor<2x2xf32>
!b = tensor<2xf32>
!s = tensor<1x2xf32>
#result = {observed_range = array<f32: -1.0, 0.9921875>}
#cell = {observed_range = array<f32: -3.0, 2.0>}
func.func @main(%x: !x {tfl.tensor = {observed_range = array<f32: -8.0, 7.9375>}}) -> !x {
  %w = "tfl.pseudo_const"() {value = dense<[[0.5, -0.25], [0.125, 1.0]]> : !w} : () -> !w
  %b = "tfl.pseudo_const"() {value = dense<[0.5, -0.25]> : !b} : () -> !b
  %n = "tfl.no_value"() {value} : () -> none
  %h0 = "tfl.pseudo_variable"() : () -> !s
  %c0 = "tfl.pseudo_variable"() {tfl.results = [#cell]} : () -> !s
  %0 = "tfl.unidirectional_sequence_lstm"(%x, %w, %w, %w, %w, %w, %w, %w, %w, %n, %n, %n, %b, %b, %b, %b, %n, %n, %h0, %c0)
      {fused_activation_function = "TANH", time_major = false, tfl.results = [#result]}
      : (!x, !w, !w, !w, !w, !w, !w, !w, !w, none, none, none, !b, !b, !b, !b, none, none, !s, !s) -> !x
  %h1 = "tfl.pseudo_variable"() : () -> !s
  %c1 = "tfl.pseudo_variable"() : () -> !s
  %1 = "tfl.unidirectional_sequence_lstm"(%0, %w, %w, %w, %w, %w, %w, %w, %w, %n, %n, %n, %b, %b, %b, %b, %n, %n, %h1, %c1)
      {fused_activation_function = "TANH", time_major = false, tfl.results = [#result]}
      : (!x, !w, !w, !w, !w, !w, !w, !w, !w, none, none, none, !b, !b, !b, !b, none, none, !s, !s) -> !x
  %h2 = "tfl.pseudo_variable"() : () -> !s
  %c2 = "tfl.pseudo_variable"() {tfl.results = [#cell]} : () -> !s
  %2 = "tfl.unidirectional_sequence_lstm"(%1, %w, %w, %w, %w, %w, %w, %w, %w, %b, %b, %b, %b, %b, %b, %b, %n, %n, %h2, %c2)
      {fused_activation_function = "TANH", time_major = false, tfl.results = [#result]}
      : (!x, !w, !w, !w, !w, !w, !w, !w, !w, !b, !b, !b, !b, !b, !b, !b, none, none, !s, !s) -> !x
  return %2 : !x
}
