// What fuzzed configs, ranges and decompositions are tried on: one op for each built-in decomposition.
!image = tensor<1x4x4x2xf32>
!row = tensor<1x4xf32>
!bytes = tensor<1x4x!quant.uniform<i8:f32, 0.05:-3>>
!weights = tensor<4x4x!quant.uniform<i8:f32, 0.01>>

func.func @main(%x: !image) -> (!row, !bytes) {
  %none = "tfl.no_value"() {value} : () -> none
  %filter = arith.constant dense<0.125> : tensor<2x3x3x2xf32>
  %slopes = arith.constant dense<[0.25, -0.5]> : tensor<2xf32>
  %matrix = arith.constant dense<0.0625> : tensor<4x32xf32>
  %shape = arith.constant dense<[1, 32]> : tensor<2xi32>
  %stored = "tfl.pseudo_qconst"() {qtype = !weights, value = dense<7> : tensor<4x4xi8>} : () -> !weights
  %0 = "tfl.conv_2d"(%x, %filter, %slopes) {padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32,
      dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "RELU"}
      : (!image, tensor<2x3x3x2xf32>, tensor<2xf32>) -> !image loc("stem")
  %1 = "tfl.gelu"(%0) : (!image) -> !image loc("gelu")
  %2 = "tfl.hard_swish"(%1) : (!image) -> !image loc("swish")
  %3 = "tfl.leaky_relu"(%2) {alpha = 0.2 : f32} : (!image) -> !image loc("leaky")
  %4 = "tfl.prelu"(%3, %slopes) : (!image, tensor<2xf32>) -> !image loc("prelu")
  %5 = "tfl.sub"(%4, %x) {fused_activation_function = "NONE"} : (!image, !image) -> !image loc("less")
  %6 = "tfl.squared_difference"(%5, %0) : (!image, !image) -> !image loc("distance")
  %7 = "tfl.add_n"(%6, %1, %2) : (!image, !image, !image) -> !image loc("sum")
  %8 = "tfl.reshape"(%7, %shape) : (!image, tensor<2xi32>) -> tensor<1x32xf32> loc("flat")
  %9 = "tfl.fully_connected"(%8, %matrix, %none) {fused_activation_function = "NONE",
      weights_format = "DEFAULT", keep_num_dims = false}
      : (tensor<1x32xf32>, tensor<4x32xf32>, none) -> !row loc("dense")
  %10 = "tfl.log_softmax"(%9) : (!row) -> !row loc("scores")
  %11 = "tfl.quantize"(%9) {qtype = !bytes} : (!row) -> !bytes loc("rounded")
  %12 = "tfl.fully_connected"(%11, %stored, %none) {fused_activation_function = "NONE",
      weights_format = "DEFAULT", keep_num_dims = false} : (!bytes, !weights, none) -> !bytes loc("head")
  return %10, %12 : !row, !bytes
}
