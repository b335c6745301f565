// RUN: tac-opt %s -split-input-file -verify-diagnostics

func.func @conv_2d(%x: tensor<1x2x2x1xf32>, %w: tensor<1x1xf32>) {
  // expected-error @below {{filter has rank 4}}
  %0 = "tfl.conv_2d"(%x, %w) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<1x2x2x1xf32>, tensor<1x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

// -----

func.func @operand_count(%x: tensor<f32>) {
  // expected-error @below {{requires a single operand}}
  %0 = "tfl.neg"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @absent_data(%x: none) {
  // expected-error @below {{operand #0 must be tensor}}
  %0 = "tfl.neg"(%x) : (none) -> tensor<f32>
  return
}

// -----

func.func @activation(%x: tensor<f32>) {
  // expected-error @below {{one of NONE, RELU}}
  %0 = tfl.add %x, %x {fused_activation_function = "GELU"} : tensor<f32>
  return
}

// -----

func.func @pack(%x: tensor<f32>) {
  // expected-error @below {{values_count is the number of operands}}
  %0 = "tfl.pack"(%x) {axis = 0 : i32, values_count = 2 : i32} : (tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @short_value() {
  // expected-error @below {{holds 2 elements, too few}}
  %0 = "tfl.pseudo_const"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<3xf32>
  return
}

// -----

func.func @narrow_value() {
  // expected-error @below {{whose width is not the result's}}
  %0 = "tfl.pseudo_const"() {value = dense<1> : tensor<2xi8>} : () -> tensor<2xi32>
  return
}

// -----

func.func @odd_type() {
  // expected-error @below {{an element type that no .tflite file can hold}}
  %0 = "tfl.pseudo_const"() {value = dense<1> : tensor<2xi7>} : () -> tensor<2xi7>
  return
}

// -----

func.func @elided() {
  // expected-error @below {{names a resource that has no data}}
  %0 = "tfl.pseudo_const"() {value = dense_resource<gone> : tensor<2xf32>} : () -> tensor<2xf32>
  return
}

// -----

func.func @bytes() {
  // expected-error @below {{pairs of hexadecimal digits}}
  "tfl.custom"() {custom_code = "A", custom_option = #tfl<const_bytes : "0xF">} : () -> ()
  return
}

// -----

func.func @facts(%x: tensor<f32>) {
  // expected-error @below {{unknown or mistyped key "min"}}
  %0 = "tfl.neg"(%x) {tfl.results = [{min = 1}]} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @facts_count(%x: tensor<f32>) {
  // expected-error @below {{must list one dictionary per tensor}}
  %0 = "tfl.neg"(%x) {tfl.results = [{}, {}]} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @detached(%x: tensor<f32>) {
  // expected-error @below {{a detached tensor needs a tensor type}}
  %0 = "tfl.neg"(%x) {tfl.intermediates = [{name = "a"}]} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @version(%x: tensor<f32>) {
  // expected-error @below {{"tfl.version" must be an i32}}
  %0 = "tfl.neg"(%x) {tfl.version = "2"} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @loop(%x: tensor<i1>) {
  // expected-error @below {{the body must end by yielding 1 value}}
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: tensor<i1>):
    "tfl.yield"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>):
    "tfl.yield"() : () -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @short_resource() {
  // expected-error @below {{holds 4 bytes, too few}}
  %0 = "tfl.pseudo_const"() {value = dense_resource<w> : tensor<2xf32>} : () -> tensor<2xf32>
  return
}
{-# dialect_resources: {builtin: {w: "0x0100000000000000"}} #-}

// -----

// expected-error @below {{signature "a" must name arguments and results of a function}}
module attributes {tfl.signatures = [{key = "a", function = @main, input_names = ["x"], inputs = array<i32: 0>, output_names = [], outputs = array<i32>}]} {
  func.func @main() { return }
}

// -----

// expected-error @below {{a metadata entry must hold bytes}}
module attributes {tfl.metadata = [{name = "a", data = 1}]} {}

// -----

func.func @loop_results(%x: tensor<i1>) {
  // expected-error @below {{has 1 operand but 0 results}}
  "tfl.while"(%x) ({
  ^bb0(%a: tensor<i1>):
    "tfl.yield"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>):
    "tfl.yield"(%a) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> ()
  return
}

// -----

func.func @loop_arguments(%x: tensor<i1>) {
  // expected-error @below {{each region must take 1 argument}}
  %0 = "tfl.while"(%x) ({
    "tfl.yield"(%x) : (tensor<i1>) -> ()
  }, {
    "tfl.yield"(%x) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @branch(%x: tensor<i1>) {
  // expected-error @below {{each branch must end by yielding 1 value}}
  %0 = "tfl.if"(%x) ({
    "tfl.yield"(%x) : (tensor<i1>) -> ()
  }, {
    "tfl.yield"() : () -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @empty_control_node() {
  // expected-error @below {{must hold one op and yield its results}}
  %done = "tfl.control_node"() ({
    "tfl.yield"() : () -> ()
  }) : () -> !tfl.control
  return
}

// -----

func.func @short_form(%x: tensor<f32>) {
  // expected-error @below {{attribute 'fused_activation_function' failed to satisfy constraint}}
  %0 = tfl.add %x, %x {fused_activation_function = 1} : tensor<f32>
  return
}

// -----

// expected-error @below {{segments and indices must be lists of integers, or elements of type ui8, ui16 or i32}}
#floats = #tfl.dimension_metadata<format = SPARSE_CSR, dense_size = 0, segments = dense<0.0> : tensor<2xf32>, indices = [3]>

// -----

// expected-error @below {{a metadata entry must be a dictionary}}
module attributes {tfl.metadata = ["a"]} {}

// -----

// expected-error @below {{a metadata entry lacks the key "name"}}
module attributes {tfl.metadata = [{data = "a"}]} {}
