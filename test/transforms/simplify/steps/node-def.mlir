// RUN: tac-opt %s -tac-simplify -split-input-file | FileCheck %s

// A Flex op's options are a FlexBuffer of its name and its NodeDef. Each here has one attribute.
// An attribute becomes the builtin's option. An op whose options cannot be read stays.
// CHECK-LABEL: @reduction
// CHECK-NEXT: "tfl.sum"(%arg0, %arg1) <{keep_dims = true}>
// CHECK-NEXT: custom_code = "FlexSum"
#keep_dims = #tfl<const_bytes : "0x0353756D00112A0F0A096B6565705F64696D7312022801000218141414042801">
#truncated = #tfl<const_bytes : "0x0353756D00112A0F">
!f = tensor<2x2x2xf32>
!sum = tensor<2x2x1xf32>
func.func @reduction(%x: !f, %axis: tensor<i32>) -> (!sum, !sum) {
  %0 = "tfl.custom"(%x, %axis) {custom_code = "FlexSum", custom_option = #keep_dims} : (!f, tensor<i32>) -> !sum
  %1 = "tfl.custom"(%x, %axis) {custom_code = "FlexSum", custom_option = #truncated} : (!f, tensor<i32>) -> !sum
  return %0, %1 : !sum, !sum
}

// -----

// BiasAdd is an add only if its channels come last.
// CHECK-LABEL: @data_format
// CHECK-NEXT: %[[SUM:.*]] = tfl.add(%arg0, %arg1)
// CHECK-NEXT: "tfl.custom"(%[[SUM]], %arg1)
#nhwc = #tfl<const_bytes : "0x074269617341646400172A150A0B646174615F666F726D6174120612044E4857430002221A1414042801">
#nchw = #tfl<const_bytes : "0x074269617341646400172A150A0B646174615F666F726D6174120612044E4348570002221A1414042801">
!f = tensor<2x2x2xf32>
!bias = tensor<2xf32>
func.func @data_format(%x: !f, %bias: !bias) -> !f {
  %0 = "tfl.custom"(%x, %bias) {custom_code = "FlexBiasAdd", custom_option = #nhwc} : (!f, !bias) -> !f
  %1 = "tfl.custom"(%0, %bias) {custom_code = "FlexBiasAdd", custom_option = #nchw} : (!f, !bias) -> !f
  return %1 : !f
}
