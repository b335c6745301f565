// MediaPipe's custom ops as builtins.

// Its options are the start of LiteRT's TfLiteTransposeConvParams, where padding 1 is SAME and 2 is
// VALID. The builtin takes its result's shape as a constant, which cannot be open.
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
  %shape = decomp.tensor %sizes
  %y = decomp.op "transpose_conv"(%shape, %filter, %x, %bias)
      {padding = %mode, stride_h = %stride_h : i64, stride_w = %stride_w : i64}
  decomp.return %y
}
