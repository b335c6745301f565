// RUN: tac-opt %s -tfl-device-transform-gpu | FileCheck %s --check-prefixes=BOTH,GPU
// RUN: tac-opt %s -tfl-device-transform-nnapi | FileCheck %s --check-prefixes=BOTH,NNAPI

// BOTH-LABEL: @pack_on_the_last_axis
// GPU: "tfl.concatenation"{{.*}}axis = 3{{.*}} -> tensor<1x1x3x2xf32>
// NNAPI: "tfl.concatenation"{{.*}}axis = 1{{.*}} -> tensor<3x2xf32>
func.func @pack_on_the_last_axis(%x: tensor<3xf32>) -> tensor<3x2xf32> {
  %0 = "tfl.pack"(%x, %x) {axis = -1 : i32, values_count = 2 : i32} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// BOTH-LABEL: @weights_stay_constant
// GPU: %[[W:.*]] = "tfl.pseudo_const"{{.*}} -> tensor<5x1x1x6xf32>
// GPU: "tfl.conv_2d"(%{{.*}}, %[[W]], {{.*}}(tensor<1x1x2x6xf32>,
// NNAPI: tfl.fully_connected
func.func @weights_stay_constant(%x: tensor<2x2x3xf32>) -> tensor<2x5xf32> {
  %w = arith.constant dense<1.0> : tensor<5x6xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x2x3xf32>, tensor<5x6xf32>, none) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}

// BOTH-LABEL: @mean_that_rescales
// GPU: tfl.mean
// NNAPI: "tfl.average_pool_2d"{{.*}}filter_height = 3 : i32, filter_width = 5
// NNAPI: tfl.reshape
// NNAPI: tfl.quantize
func.func @mean_that_rescales(%x: tensor<?x3x5x8x!quant.uniform<i8:f32, 0.5>>) -> tensor<?x8x!quant.uniform<i8:f32, 0.25>> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<?x3x5x8x!quant.uniform<i8:f32, 0.5>>, tensor<2xi32>) -> tensor<?x8x!quant.uniform<i8:f32, 0.25>>
  return %0 : tensor<?x8x!quant.uniform<i8:f32, 0.25>>
}

// BOTH-LABEL: @unknown_rank
// BOTH-NEXT: tfl.pack
func.func @unknown_rank(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tfl.pack"(%x, %x) {axis = 0 : i32, values_count = 2 : i32} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
