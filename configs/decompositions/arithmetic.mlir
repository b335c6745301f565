// Elementwise ops in terms of each other.

/// sub(x, y) -> add(x, mul(y, -1))
decomp.func @sub_to_add<T: [f32, i32]>(%a: tensor<T>, %b: tensor<T>,
                                       %fused_activation_function: attr) -> tensor<T>
    attributes {builtin = "sub", when = "not any(x.quantized for x in tensors)"} {
  %minus_one = decomp.tensor -1 like %b
  %negated = decomp.op "mul"(%b, %minus_one)
  %y = decomp.op "add"(%a, %negated) {fused_activation_function = %fused_activation_function}
  decomp.return %y
}

/// squared_difference(x, y) -> mul(sub(x, y), sub(x, y))
decomp.func @squared_difference_to_mul<T: [f32, i32]>(%a: tensor<T>, %b: tensor<T>) -> tensor<T>
    attributes {builtin = "squared_difference", when = "not any(x.quantized for x in tensors)"} {
  %difference = decomp.op "sub"(%a, %b)
  %y = decomp.op "mul"(%difference, %difference)
  decomp.return %y
}

/// add_n(x, y, ...) -> add(add(x, y), ...)
/// In f16 it takes two terms at most, since a partial sum can overflow or cancel.
decomp.func @add_n_to_add<T: [f32, i32]>(%terms: list<T>) -> tensor<T>
    attributes {builtin = "add_n", when = "not any(x.quantized for x in tensors)"} {
  %one = arith.constant 1 : i64
  %count = decomp.length %terms : list
  %is_half = decomp.computes_in_f16
  scf.if %is_half {
    %two = arith.constant 2 : i64
    %is_pair = arith.cmpi sle, %count, %two : i64
    decomp.require %is_pair, "no partial sum, which could overflow or cancel in f16"
  }
  %first = decomp.get_element %terms : list, 0 -> tensor
  %y = scf.for %i = %one to %count step %one iter_args(%sum = %first) -> !decomp.tensor : i64 {
    %term = decomp.get_element %terms : list, %i : i64 -> tensor
    %next = decomp.op "add"(%sum, %term)
    scf.yield %next : !decomp.tensor
  }
  decomp.return %y
}
