// Of twelve ranges that look like masks, the first ten get a warning, and the rest are counted.
// RUN: tac-opt %s -tac-quantize 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK-COUNT-10: warning: {{.*}} looks like a mask
// CHECK-NEXT: warning: {{.*}} warnings about the ranges of 2 more tensors are not shown
!f = tensor<4xf32>
#mask = [{observed_range = array<f32: -10000.0, 0.0>}]
func.func @main(%0: !f {tfl.tensor = {observed_range = array<f32: -1.0, 1.0>}}) -> !f {
  %1 = "tfl.abs"(%0) {tfl.results = #mask} : (!f) -> !f
  %2 = "tfl.abs"(%1) {tfl.results = #mask} : (!f) -> !f
  %3 = "tfl.abs"(%2) {tfl.results = #mask} : (!f) -> !f
  %4 = "tfl.abs"(%3) {tfl.results = #mask} : (!f) -> !f
  %5 = "tfl.abs"(%4) {tfl.results = #mask} : (!f) -> !f
  %6 = "tfl.abs"(%5) {tfl.results = #mask} : (!f) -> !f
  %7 = "tfl.abs"(%6) {tfl.results = #mask} : (!f) -> !f
  %8 = "tfl.abs"(%7) {tfl.results = #mask} : (!f) -> !f
  %9 = "tfl.abs"(%8) {tfl.results = #mask} : (!f) -> !f
  %10 = "tfl.abs"(%9) {tfl.results = #mask} : (!f) -> !f
  %11 = "tfl.abs"(%10) {tfl.results = #mask} : (!f) -> !f
  %12 = "tfl.abs"(%11) {tfl.results = #mask} : (!f) -> !f
  return %12 : !f
}
