// Quantized ops in plain i32 arithmetic. The runtime's kernels round in several ways, so a result
// may be one step from theirs.

/// fully_connected(x, filter) on int8 -> plain i32 arithmetic
decomp.func @fully_connected_in_integers<T: [i8], B: [i32]>(
    %x: tensor<T>, %filter: tensor<T>, %bias: tensor<B> = none,
    %fused_activation_function: attr) -> tensor<T>
    attributes {builtin = "fully_connected", changes_results,
                when = "result.type == 'i8' and all(x.quantized for x in tensors) and not (input.per_axis or filter.blockwise or filter.sparse or any(filter.zero_points) or filter.quantized_dimension) and weights_format == 'DEFAULT' and fused_activation_function not in ['TANH', 'SIGN_BIT']"} {
  %result = decomp.result 0

  // Each row of the input, less its zero point, meets each row of the filter.
  %one = arith.constant 1 : i64
  %any = arith.constant -1 : i64
  %filter_shape = decomp.shape %filter
  %depth = decomp.get_element %filter_shape, 1 -> i64
  %row_sizes = decomp.build_list(%any : i64, %one : i64, %depth : i64) -> attr
  %row_shape = decomp.tensor %row_sizes
  %x_scale, %x_zero, %x_axis = decomp.quantization %x
  %x_offset = decomp.tensor %x_zero
  %stored = decomp.raw_data %x
  %centred = decomp.op "sub"(%stored, %x_offset)
  %rows = decomp.op "reshape"(%centred, %row_shape)
  %weights = decomp.raw_data %filter
  %products = decomp.op "mul"(%rows, %weights)
  %last_axis = decomp.tensor [2]
  %dots = decomp.op "sum"(%products, %last_axis) {keep_dims = false}

  %has_bias = decomp.is_present %bias
  %sums = scf.if %has_bias -> !decomp.tensor {
    %offsets = decomp.raw_data %bias
    %biased = decomp.op "add"(%dots, %offsets)
    scf.yield %biased : !decomp.tensor
  } else {
    scf.yield %dots : !decomp.tensor
  }

  %factor = decomp.scale_factor %x, %filter, %result
  %steps = decomp.rescale %sums by %factor
  %y_scale, %y_zero, %y_axis = decomp.quantization %result
  %y_offset = decomp.tensor %y_zero
  %shifted = decomp.op "add"(%steps, %y_offset)
  %least, %most = decomp.activation_range %fused_activation_function in %result
  %floor = decomp.tensor %least : i64
  %ceiling = decomp.tensor %most : i64
  %raised = decomp.op "maximum"(%shifted, %floor)
  %clamped = decomp.op "minimum"(%raised, %ceiling)

  %result_sizes = decomp.shape %result
  %result_shape = decomp.tensor %result_sizes
  %shaped = decomp.op "reshape"(%clamped, %result_shape)
  %y = decomp.from_raw %shaped like %result
  decomp.return %y
}
