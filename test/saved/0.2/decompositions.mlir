decomp.func @distance<T: [f32]>(%a: tensor<T>, %b: tensor<T>) -> tensor<T>
    attributes {builtin = "squared_difference"} {
  %gap = decomp.op "sub"(%a, %b)
  %y = decomp.op "mul"(%gap, %gap)
  decomp.return %y
}
