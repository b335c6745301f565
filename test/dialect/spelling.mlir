// TensorFlow's spellings parse, print as TensorFlow prints them, and survive bytecode.
// RUN: tac-opt %s | FileCheck %s
// RUN: tac-opt %s -o %t.mlirbc && tac-opt %t.mlirbc | FileCheck %s

// CHECK-LABEL: @short_forms
func.func @short_forms(%a: tensor<2xf32>, %b: tensor<f32>) {
  // CHECK: tfl.mul %arg0, %arg0 {fused_activation_function = "RELU6"} : tensor<2xf32>
  %0 = "tfl.mul"(%a, %a) {fused_activation_function = "RELU6"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK: tfl.add(%arg0, %arg1) <{fused_activation_function = "NONE"}> {tac.device = "GPU"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %1 = tfl.add(%a, %b) {fused_activation_function = "NONE", tac.device = "GPU"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: tfl.sub(%arg0, %arg1) <{fused_activation_function = "NONE"}> :
  %2 = tfl.sub(%a, %b) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: tfl.pow %arg0, %arg0 : tensor<2xf32>
  %3 = tfl.pow %a, %a : tensor<2xf32>
  // CHECK: tfl.less(%arg0, %arg0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %4 = tfl.less(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return
}

// CHECK-LABEL: @attributes
func.func @attributes(%a: tensor<2xf32>) {
  %pads = arith.constant dense<1> : tensor<1x2xi32>
  // CHECK: mode = #tfl<mirror_pad_attr SYMMETRIC>
  %0 = "tfl.mirror_pad"(%a, %pads) {mode = #tfl<mirror_pad_attr SYMMETRIC>} : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<4xf32>
  // CHECK: custom_option = #tfl<const_bytes : "0x00FF">
  "tfl.custom"(%a) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x00ff">} : (tensor<2xf32>) -> ()
  // CHECK: dim_metadata = <format = SPARSE_CSR, dense_size = 0, segments = [0, 1], indices = [3]>>
  %1 = "tfl.pseudo_sparse_const"() {compressed_data = dense<2.0> : tensor<1xf32>, value = dense<0.0> : tensor<4xf32>, s_param = #tfl.sparsity_parameter<traversal_order = [0], block_map = [], dim_metadata = #tfl.dimension_metadata<format = SPARSE_CSR, dense_size = 0, segments = [0, 1], indices = [3]>>} : () -> tensor<4xf32>
  // CHECK: #tfl.external_buffer<group_name = "w.bin", offset = 16, length = 8, packing = "unpacked">
  %2 = "tfl.external_const"() <{external_buffer = #tfl.external_buffer<group_name = "w.bin", offset = 16, length = 8, packing = "unpacked">}> : () -> tensor<2xf32>
  return
}

// CHECK-LABEL: @tensorflow_types
// CHECK-SAME: tensor<!tf_type.string>, tensor<*x!tf_type.resource<tensor<2xf32>>>, tensor<!tf_type.variant>, tensor<2x!tf_type.quint8>
func.func private @tensorflow_types(tensor<!tf_type.string>, tensor<*x!tf_type.resource<tensor<2xf32>>>, tensor<!tf_type.variant>, tensor<2x!tf_type.quint8>)

// CHECK: tf._input_shapes = [#tf_type.shape<?x4>, #tf_type.shape<>, #tf_type.shape<*>]
func.func private @hints() attributes {tf._input_shapes = [#tf_type.shape<?x4>, #tf_type.shape<>, #tf_type.shape<*>]}

// CHECK-LABEL: @quantized_types
// CHECK-SAME: !quant.any<i4:f32>
// CHECK-SAME: !quant.calibrated<f32<-1.000000e+00:2.000000e+00>>
// CHECK-SAME: !quant.uniform<u8<1:255>:f32, 5.000000e-01:3>
// CHECK-SAME: !quant.uniform<i8:f32:0, {5.000000e-01,2.500000e-01:1}>
// CHECK-SAME: !quant.uniform<i4:f32:{0:1, 1:2}, {{[{][{]}}5.000000e-01, 2.500000e-01}}>
// CHECK-SAME: !tfl.quantized<i64, scales = array<f32: 0.000000e+00, 1.79565359E-6>, zero_points = [0, 0], axis = 3>
func.func private @quantized_types(
    tensor<2x!quant.any<i4:f32>>,
    tensor<2x!quant.calibrated<f32<-1.0:2.0>>>,
    tensor<2x!quant.uniform<u8<1:255>:f32, 0.5:3>>,
    tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25:1}>>,
    tensor<1x4x!quant.uniform<i4:f32:{0:1, 1:2}, {{0.5, 0.25}}>>,
    tensor<2x!tfl.quantized<i64, scales = array<f32: 0.0, 1.79565359E-6>, zero_points = [0, 0], axis = 3>>)

// CHECK-LABEL: @control_edges
func.func @control_edges(%a: tensor<f32>) {
  // CHECK: %[[Y:.*]], %[[DONE:.*]] = tfl.control_node controls "tfl.neg"(%arg0)
  %0, %first = tfl.control_node controls "tfl.neg"(%a) : (tensor<f32>) -> tensor<f32>
  // CHECK: tfl.control_node(%[[DONE]]) controls "tfl.abs"(%[[Y]])
  %1, %second = tfl.control_node(%first) controls "tfl.abs"(%0) : (tensor<f32>) -> tensor<f32>
  return
}
