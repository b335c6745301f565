// MediaPipe's custom ops as builtins.

// The shape of a transposed convolution's result, computed from its input's as the model runs.
decomp.func @upsampled_shape(%x: tensor, %result: tensor, %stride_h: i64, %stride_w: i64) -> tensor {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %factors = decomp.build_list(%one : i64, %stride_h : i64, %stride_w : i64, %zero : i64) -> attr
  // What the filter and the padding add is the same at every size.
  %before = decomp.stored_shape %x
  %after = decomp.stored_shape %result
  %none = decomp.constant []
  %offsets = scf.for %i = %zero to %four step %one iter_args(%list = %none) -> !decomp.attr : i64 {
    %factor = decomp.get_element %factors, %i : i64 -> i64
    %old = decomp.get_element %before, %i : i64 -> i64
    %new = decomp.get_element %after, %i : i64 -> i64
    %scaled = arith.muli %old, %factor : i64
    %offset = arith.subi %new, %scaled : i64
    %longer = decomp.build_list(%list : attr, %offset : i64) -> attr
    scf.yield %longer : !decomp.attr
  }
  %factor_tensor = decomp.tensor %factors
  %offset_tensor = decomp.tensor %offsets
  %sizes = decomp.op "shape"(%x)
  %product = decomp.op "mul"(%sizes, %factor_tensor)
  %shape = decomp.op "add"(%product, %offset_tensor)
  decomp.return %shape
}

// Its options are the start of LiteRT's TfLiteTransposeConvParams, where padding 1 is SAME and 2 is
// VALID. The builtin takes its result's shape as an operand, which is a constant if no size can change.
/// MediaPipe's Convolution2DTransposeBias(x) -> transpose_conv(x)
/// The result's shape is computed as the model runs, unless `--input-shape` makes it constant.
decomp.func @transpose_bias_to_transpose_conv<T: [f32]>(
    %x: tensor<T>, %filter: tensor<T>, %bias: tensor<T>,
    %padding: i64, %stride_w: i64, %stride_h: i64) -> tensor<T>
    attributes {custom = "Convolution2DTransposeBias",
                layout = [{padding = i32}, {stride_w = i32}, {stride_h = i32}],
                when = "result.rank == operands[1].rank == 4 and not result.dynamic"} {
  %is_same = decomp.equal %padding : i64, 1
  %is_valid = decomp.equal %padding : i64, 2
  %is_known = arith.ori %is_same, %is_valid : i1
  decomp.require %is_known, "a padding of SAME or VALID"
  %same = decomp.constant "SAME"
  %valid = decomp.constant "VALID"
  %mode = arith.select %is_same, %same, %valid : !decomp.attr

  %result = decomp.result 0
  %sizes = decomp.shape %result
  %is_fixed = decomp.has_fixed_shape %x
  %shape = scf.if %is_fixed -> !decomp.tensor {
    %constant = decomp.tensor %sizes
    scf.yield %constant : !decomp.tensor
  } else {
    %computed = decomp.call @upsampled_shape(%x, %result, %stride_h : i64, %stride_w : i64)
    scf.yield %computed : !decomp.tensor
  }
  %y = decomp.op "transpose_conv"(%shape, %filter, %x, %bias)
      {padding = %mode, stride_h = %stride_h : i64, stride_w = %stride_w : i64,
       result_shape = %sizes}
  decomp.return %y
}
