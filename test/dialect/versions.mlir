// An op that states no version gets the one that LiteRT's converter writes.
// RUN: tac-opt %s -o %t.tflite
// RUN: tac-opt %t.tflite --evaluate=op.version | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5>
!wide = !quant.uniform<i16:f32, 0.5>

func.func @main(%mask: tensor<2xi1>, %q: tensor<2x!q>, %deepMask: tensor<1x1x1x1x2xi1>,
                %deep: tensor<1x1x1x1x2xf32>, %f: tensor<2xf32>, %i: tensor<2xi32>,
                %row: tensor<1x2xf32>, %oneRow: tensor<1x2x!q>, %twoRows: tensor<2x2x!q>,
                %image: tensor<1x1x1x1x!wide>, %filter: tensor<1x1x1x1x!q>, %bias: tensor<1xi64>,
                %long: tensor<i64>, %k: tensor<i32>, %short: tensor<2x!wide>) {
  %none = "tfl.no_value"() {value} : () -> none

  // The converter reads the type of the condition, and not that of the branches.
  // CHECK: "op":"select"{{.*}}"values":[1]
  "tfl.select"(%mask, %q, %q) : (tensor<2xi1>, tensor<2x!q>, tensor<2x!q>) -> tensor<2x!q>
  // CHECK-NEXT: "op":"select"{{.*}}"values":[3]
  "tfl.select"(%deepMask, %deep, %deep) : (tensor<1x1x1x1x2xi1>, tensor<1x1x1x1x2xf32>, tensor<1x1x1x1x2xf32>) -> tensor<1x1x1x1x2xf32>

  // One scale for one row counts as a scale for each channel.
  // CHECK-NEXT: "op":"fully_connected"{{.*}}"values":[12]
  "tfl.fully_connected"(%row, %oneRow, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x2xf32>, tensor<1x2x!q>, none) -> tensor<1x1xf32>
  // CHECK-NEXT: "op":"fully_connected"{{.*}}"values":[3]
  "tfl.fully_connected"(%row, %twoRows, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x2xf32>, tensor<2x2x!q>, none) -> tensor<1x2xf32>

  // No rule covers 16-bit data with 8-bit weights here.
  // CHECK-NEXT: "op":"depthwise_conv_2d"{{.*}}"values":[1]
  "tfl.depthwise_conv_2d"(%image, %filter, %bias) {depth_multiplier = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<1x1x1x1x!wide>, tensor<1x1x1x1x!q>, tensor<1xi64>) -> tensor<1x1x1x1x!wide>

  // CHECK-NEXT: "op":"floor_div"{{.*}}"values":[2]
  "tfl.floor_div"(%f, %f) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: "op":"sign"{{.*}}"values":[2]
  "tfl.sign"(%i) : (tensor<2xi32>) -> tensor<2xi32>
  // CHECK-NEXT: "op":"where"{{.*}}"values":[2]
  "tfl.where"(%f) : (tensor<2xf32>) -> tensor<?x1xi64>
  // CHECK-NEXT: "op":"range"{{.*}}"values":[2]
  "tfl.range"(%long, %long, %long) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  // CHECK-NEXT: "op":"topk_v2"{{.*}}"values":[3]
  "tfl.topk_v2"(%short, %k) : (tensor<2x!wide>, tensor<i32>) -> (tensor<?x!wide>, tensor<?xi32>)
  // CHECK-NEXT: "op":"gather_nd"{{.*}}"values":[5]
  "tfl.gather_nd"(%mask, %i) : (tensor<2xi1>, tensor<2xi32>) -> tensor<i1>
  return
}
