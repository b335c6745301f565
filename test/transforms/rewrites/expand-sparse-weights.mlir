// RUN: tac-opt %s -tac-apply-rewrites=names=expand_sparse_weights | FileCheck %s

// CHECK-NOT: densify
// CHECK: %[[DENSE:.*]] = "tfl.pseudo_const"{{.*}}dense<[0.000000e+00, 0.000000e+00, 0.000000e+00, 2.000000e+00]>
// CHECK-NEXT: tfl.mul{{.*}}%arg0, %[[DENSE]]
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sparse = "tfl.pseudo_sparse_const"() {compressed_data = dense<2.0> : tensor<1xf32>, value = dense<0.0> : tensor<4xf32>, s_param = #tfl.sparsity_parameter<traversal_order = [0], block_map = [], dim_metadata = #tfl.dimension_metadata<format = SPARSE_CSR, dense_size = 0, segments = [0, 1], indices = [3]>>} : () -> tensor<4xf32>
  %weights = "tfl.densify"(%sparse) : (tensor<4xf32>) -> tensor<4xf32>
  %0 = tfl.mul %x, %weights {fused_activation_function = "NONE"} : tensor<4xf32>
  return %0 : tensor<4xf32>
}
