#loc2 = loc("t1")
#loc3 = loc("t15")
#loc5 = loc("t0")
#loc6 = loc("t3")
module attributes {tfl.description = "Holds what MLIR has no builtin form for", tfl.metadata = [{data = #tfl<const_bytes : "0x6B657074">, name = "note"}], tfl.schema_version = 3 : i32, tfl.signatures = [{function = @main, input_names = ["input0", "input1"], inputs = array<i32: 0, 1>, key = "serve", output_names = ["output0", "output1"], outputs = array<i32: 0, 1>}]} {
  func.func @main(%arg0: tensor<4xf32> loc("t1"), %arg1: tensor<?x!tf_type.string> loc("t15")) -> (tensor<4xf32>, tensor<1xf32>) {
    %0 = "tfl.neg"(%arg0) {tfl.version = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32> loc(#loc4)
    %1 = "tfl.pseudo_const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32> loc(#loc5)
    %2:2 = "tfl.while"(%1, %0) ({
    ^bb0(%arg2: tensor<1xi32> loc("t3"), %arg3: tensor<4xf32> loc("t3")):
      %15 = func.call @condition(%arg2, %arg3) : (tensor<1xi32>, tensor<4xf32>) -> tensor<1xi1> loc(#loc6)
      "tfl.yield"(%15) : (tensor<1xi1>) -> () loc(#loc6)
    }, {
    ^bb0(%arg2: tensor<1xi32> loc("t3"), %arg3: tensor<4xf32> loc("t3")):
      %15:2 = func.call @body(%arg2, %arg3) : (tensor<1xi32>, tensor<4xf32>) -> (tensor<1xi32>, tensor<4xf32>) loc(#loc6)
      "tfl.yield"(%15#0, %15#1) : (tensor<1xi32>, tensor<4xf32>) -> () loc(#loc6)
    }) {tfl.results = [{}, {name = "t4"}], tfl.version = 1 : i32} : (tensor<1xi32>, tensor<4xf32>) -> (tensor<1xi32>, tensor<4xf32>) loc(#loc6)
    %3 = "tfl.abs"(%2#1) {tfl.version = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32> loc(#loc7)
    %4 = "tfl.var_handle"() <{shared_name = "total"}> {tfl.version = 1 : i32} : () -> tensor<!tf_type.resource> loc(#loc8)
    %5 = "tfl.read_variable"(%4) {tfl.version = 1 : i32} : (tensor<!tf_type.resource>) -> tensor<2xf32> loc(#loc9)
    %6 = "tfl.pseudo_sparse_qconst"() <{compressed_data = dense<[97, 98]> : tensor<2xi8>, qtype = tensor<1x4x!quant.uniform<i8:f32, 5.000000e-01>>, s_param = #tfl.sparsity_parameter<traversal_order = [0, 1], block_map = [], dim_metadata = <format = DENSE, dense_size = 1, segments = [], indices = []>, <format = SPARSE_CSR, dense_size = 0, segments = dense<[0, 2]> : tensor<2xi32>, indices = dense<[1, 3]> : tensor<2xi32>>>}> : () -> tensor<1x4x!quant.uniform<i8:f32, 5.000000e-01>> loc(#loc10)
    %7 = "tfl.pseudo_qconst"() <{qtype = tensor<2x4x!quant.any<i4:f32>>, value = dense_resource<buffer0> : tensor<2x4xi4>}> {tfl.results = [{block_scales = {data = dense<1.000000e+00> : tensor<2x2xf16>, name = "t6", type = tensor<2x2xf16>}, block_size = 2 : i32}]} : () -> tensor<2x4x!quant.any<i4:f32>> loc(#loc11)
    %8 = "tfl.pseudo_qconst"() <{qtype = tensor<2x!tfl.quantized<i64, scales = array<f32: 9.99999997E-7, 9.99999968E-21>, zero_points = [0, 0], axis = 0>>, value = dense<[1, 2]> : tensor<2xi64>}> : () -> tensor<2x!tfl.quantized<i64, scales = array<f32: 9.99999997E-7, 9.99999968E-21>, zero_points = [0, 0], axis = 0>> loc(#loc12)
    %9 = "tfl.pseudo_qconst"() <{qtype = tensor<2x!quant.uniform<i8:f32:0, {0.10000000149011612,0.20000000298023224}>>, value = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2x!quant.uniform<i8:f32:0, {0.10000000149011612,0.20000000298023224}>> loc(#loc13)
    %10 = "tfl.pseudo_const"() <{value = dense_resource<buffer1> : tensor<64xf32>}> : () -> tensor<64xf32> loc(#loc14)
    %11 = "tfl.external_const"() <{external_buffer = #tfl.external_buffer<group_name = "weights.bin", offset = 64, length = 16, packing = "", id = 2147483649>}> : () -> tensor<4xf32> loc(#loc15)
    %12 = "tfl.pseudo_variable"() : () -> tensor<2xf32> loc(#loc16)
    %13 = "tfl.no_value"() <{value}> : () -> none loc(#loc)
    %14 = "tfl.custom"(%6, %7, %8, %9, %10, %11, %12, %13, %arg1, %5) <{custom_code = "Reader", custom_option = #tfl<const_bytes : "0x010203">}> {tfl.version = 1 : i32} : (tensor<1x4x!quant.uniform<i8:f32, 5.000000e-01>>, tensor<2x4x!quant.any<i4:f32>>, tensor<2x!tfl.quantized<i64, scales = array<f32: 9.99999997E-7, 9.99999968E-21>, zero_points = [0, 0], axis = 0>>, tensor<2x!quant.uniform<i8:f32:0, {0.10000000149011612,0.20000000298023224}>>, tensor<64xf32>, tensor<4xf32>, tensor<2xf32>, none, tensor<?x!tf_type.string>, tensor<2xf32>) -> tensor<1xf32> loc(#loc17)
    return %3, %14 : tensor<4xf32>, tensor<1xf32> loc(#loc1)
  } loc(#loc1)
  func.func @condition(%arg0: tensor<1xi32> loc("t0"), %arg1: tensor<4xf32> loc("t1")) -> tensor<1xi1> {
    %0 = "tfl.pseudo_const"() <{value = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32> loc(#loc4)
    %1 = tfl.less(%arg0, %0) {tfl.version = 1 : i32} : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1> loc(#loc6)
    return %1 : tensor<1xi1> loc(#loc18)
  } loc(#loc18)
  func.func @body(%arg0: tensor<1xi32> loc("t0"), %arg1: tensor<4xf32> loc("t1")) -> (tensor<1xi32>, tensor<4xf32>) {
    %0 = "tfl.pseudo_const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32> loc(#loc4)
    %1 = tfl.add %arg0, %0 {fused_activation_function = "NONE", pot_scale_int16 = false, tfl.version = 1 : i32} : tensor<1xi32> loc(#loc6)
    %2 = "tfl.square"(%arg1) {tfl.version = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32> loc(#loc20)
    %3 = "tfl.pseudo_const"() <{value = dense<1.500000e+00> : tensor<1xf32>}> : () -> tensor<1xf32> loc(#loc7)
    %4 = tfl.mul(%2, %3) <{fused_activation_function = "NONE"}> {tfl.version = 1 : i32} : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32> loc(#loc21)
    return %1, %4 : tensor<1xi32>, tensor<4xf32> loc(#loc19)
  } loc(#loc19)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("main")
#loc4 = loc("t2")
#loc7 = loc("t5")
#loc8 = loc("t7")
#loc9 = loc("t16")
#loc10 = loc("t8")
#loc11 = loc("t9")
#loc12 = loc("t10")
#loc13 = loc("t11")
#loc14 = loc("t12")
#loc15 = loc("t13")
#loc16 = loc("t14")
#loc17 = loc("t17")
#loc18 = loc("condition")
#loc19 = loc("body")
#loc20 = loc("t4")
#loc21 = loc("t6")

{-#
  dialect_resources: {
    builtin: {
      buffer0: "0x0100000061626364",
      buffer1: "0x01000000000000000000803F0000004000004040000080400000A0400000C0400000E0400000004100001041000020410000304100004041000050410000604100007041000080410000884100009041000098410000A0410000A8410000B0410000B8410000C0410000C8410000D0410000D8410000E0410000E8410000F0410000F84100000042000004420000084200000C4200001042000014420000184200001C4200002042000024420000284200002C4200003042000034420000384200003C4200004042000044420000484200004C4200005042000054420000584200005C4200006042000064420000684200006C4200007042000074420000784200007C42"
    }
  }
#-}
