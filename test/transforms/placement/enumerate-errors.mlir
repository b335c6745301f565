// The problem cannot be built from stale annotations, or from a function that is no subgraph.
// RUN: tac-opt %s --config=%inputs/npu.json -tac-enumerate -split-input-file -verify-diagnostics

func.func @other_config(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{tac.offers is not for this config; run tac-annotate again}}
  %0 = "tfl.abs"(%x) {tac.supported = ["CPU"], tac.offers = [{device = "DSP", rewrite = "add_n_to_add", ops = ["add"], cost_us = 1.0}]}
      : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// expected-error @below {{a subgraph is one block, and this function has more}}
func.func @two_blocks() {
  return
^second:
  return
}

// -----

// expected-error @below {{the module holds no function}}
module {}
