// In each case the ops before the expected error are valid, and differ little from the invalid one.
// RUN: tac-opt %s -split-input-file -verify-diagnostics

// A result has the inferred sizes, or leaves them dynamic.
func.func @sizes(%x: tensor<2x3xf32>) {
  %0 = "tfl.abs"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tfl.abs"(%x) : (tensor<2x3xf32>) -> tensor<?x3xf32>
  %2 = "tfl.abs"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
  // expected-error @below {{'tfl.abs' op gives 'tensor<2x3xf32>', not 'tensor<3x2xf32>'}}
  // expected-error @below {{failed to infer}}
  %3 = "tfl.abs"(%x) : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

// The values of constant operands count.
func.func @constants(%x: tensor<2x3xf32>, %unknown: tensor<2xi32>) {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = "tfl.transpose"(%x, %unknown) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // expected-error @below {{gives 'tensor<3x2xf32>', not 'tensor<2x3xf32>'}}
  // expected-error @below {{failed to infer}}
  %2 = "tfl.transpose"(%x, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

// -----

// Operands must broadcast. A dynamic size might.
func.func @broadcast(%x: tensor<3xf32>, %one: tensor<1xf32>, %any: tensor<?xf32>, %two: tensor<2xf32>) {
  %0 = tfl.pow(%x, %one) : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  %1 = tfl.pow(%x, %any) : (tensor<3xf32>, tensor<?xf32>) -> tensor<3xf32>
  // expected-error @below {{cannot run on operands of these shapes and values}}
  // expected-error @below {{failed to infer}}
  %2 = tfl.pow(%x, %two) : (tensor<3xf32>, tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

// Floats do not become integers. Widths and quantized types are not checked.
func.func @floats(%x: tensor<2xf32>) {
  %0 = "tfl.abs"(%x) : (tensor<2xf32>) -> tensor<2xf16>
  %1 = "tfl.abs"(%x) : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  // expected-error @below {{gives elements of type 'f32', not 'i32'}}
  // expected-error @below {{failed to infer}}
  %2 = "tfl.abs"(%x) : (tensor<2xf32>) -> tensor<2xi32>
  return
}

// -----

// A comparison gives booleans, and no other integers.
func.func @booleans(%x: tensor<2xi32>) {
  %0 = tfl.less(%x, %x) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
  // expected-error @below {{gives elements of type 'i1', not 'i32'}}
  // expected-error @below {{failed to infer}}
  %1 = tfl.less(%x, %x) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

// An op with a version comes from a file, where shapes may be stale.
func.func @imported(%x: tensor<2xf32>) {
  %0 = "tfl.abs"(%x) {tfl.version = 1 : i32} : (tensor<2xf32>) -> tensor<5xf32>
  // expected-error @below {{gives 'tensor<2xf32>', not 'tensor<5xf32>'}}
  // expected-error @below {{failed to infer}}
  %1 = "tfl.abs"(%x) : (tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

// Of a convolution's result, only the rank is checked.
func.func @convolution(%x: tensor<1x4x4x1xf32>, %w: tensor<1x1x1x1xf32>, %b: tensor<1xf32>) {
  %0 = "tfl.conv_2d"(%x, %w, %b) {padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>) -> tensor<1x9x9x1xf32>
  // expected-error @below {{gives 'tensor<1x4x4x1xf32>', not 'tensor<4x4xf32>'}}
  // expected-error @below {{failed to infer}}
  %1 = "tfl.conv_2d"(%x, %w, %b) {padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE"}
      : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>) -> tensor<4x4xf32>
  return
}

// -----

// A reshape keeps the number of elements. With no target shape, its result type is trusted.
func.func @reshape(%x: tensor<2x3xf32>) {
  %0 = "tfl.reshape"(%x) {new_shape = [6]} : (tensor<2x3xf32>) -> tensor<6xf32>
  %1 = "tfl.reshape"(%x) : (tensor<2x3xf32>) -> tensor<6xf32>
  // expected-error @below {{cannot run on operands of these shapes and values}}
  // expected-error @below {{failed to infer}}
  %2 = "tfl.reshape"(%x) {new_shape = [5]} : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}
