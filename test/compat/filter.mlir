// RUN: echo '{"tac_filters": [{"op_filter": {"op_name_pattern": "^keep", "match_type": "INVERT_MATCH"}},' > %t.json
// RUN: echo '  {"function_filter": {"function_name_pattern": "elsewhere"}}]}' >> %t.json
// RUN: tac-opt %s -tfl-tac-filter=filters=%t.json -verify-diagnostics | FileCheck %s
// RUN: tac-opt %s -tfl-tac-filter=use-test-setting=true 2>&1 | FileCheck %s --check-prefix=BUILT-IN
// RUN: echo '{"tac_filters": [{"op_filter": {"op_name_pattern": "("}}]}' > %t.json
// RUN: not tac-opt %s -tfl-tac-filter=filters=%t.json 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: echo '{"tac_filters": [{"function_filter": {"function_name_pattern": "main"}}]}' > %t.json
// RUN: tac-opt %s -tfl-tac-filter=filters=%t.json 2>&1 | FileCheck %s --check-prefix=FUNCTION

// FUNCTION: filtered by tac filter (0)
// FUNCTION: tfl.abs{{.*}}tac.skip_target_annotation
// FUNCTION: tfl.neg{{.*}}tac.skip_target_annotation
// BAD: tac_filters[0].op_filter.op_name_pattern:
// BUILT-IN: Tac filter (2): filter type: op filter, filter_pattern: "^test_op"
// BUILT-IN: "tfl.abs"(%arg0) :
// BUILT-IN: tfl.neg{{.*}}tac.skip_target_annotation

// expected-remark@below {{Tac filter (0): filter type: function filter SKIP_TARGET_ANNOTATION}}
// expected-remark@below {{Tac filter (0) specified but not applied to any op}}
// expected-remark@below {{Tac filter (1): filter type: op filter, filter_pattern: "^keep"}}
module {
  // expected-remark@below {{all ops filtered by tac filter (1): "tfl.neg"}}
  func.func @main(%x: tensor<1xf32>) {
    // CHECK: "tfl.abs"(%arg0) :
    %0 = "tfl.abs"(%x) : (tensor<1xf32>) -> tensor<1xf32> loc("keep_this")
    // CHECK: tfl.neg{{.*}}tac.skip_target_annotation
    %1 = "tfl.neg"(%x) : (tensor<1xf32>) -> tensor<1xf32> loc("test_op_7")
    return
  }
}
