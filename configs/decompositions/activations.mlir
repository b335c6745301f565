// Float activations in plainer arithmetic. Each is right to within rounding, in f32 and f16.

// The highest power's coefficient comes first.
decomp.func @polynomial<T>(%x: tensor<T>, %coefficients: attr) -> tensor<T> {
  %one = arith.constant 1 : i64
  %count = decomp.length %coefficients
  %first = decomp.get_element %coefficients, 0 -> f64
  %start = decomp.tensor %first : f64 like %x
  %y = scf.for %i = %one to %count step %one iter_args(%sum = %start) -> !decomp.tensor : i64 {
    %coefficient = decomp.get_element %coefficients, %i : i64 -> f64
    %term = decomp.tensor %coefficient : f64 like %x
    %product = decomp.op "mul"(%x, %sum)
    %next = decomp.op "add"(%product, %term)
    scf.yield %next : !decomp.tensor
  }
  decomp.return %y
}

// x * logistic(x * p(x^2)). For the approximate form this is its tanh formula. For the exact one, p
// is a minimax fit to the logit of the normal distribution, which leaves an error under 1e-7. That p
// is written in x^2 / 16, because its coefficients in x^2 are too small for f16. The leading
// coefficient is positive, so an overflow keeps the sign of the logit.
//
// With AVX-512, XNNPACK's logistic gives NaN for logits above 1e26, which the exact form reaches at
// x = 500. So the coefficients are those of p / 128, and the logit is clamped to [-128, 128].
/// gelu(x) -> mul(x, logistic(a polynomial in x)), exact or approximate
decomp.func @gelu_to_logistic<T: [f32]>(%x: tensor<T>, %approximate: i1 = false) -> tensor<T>
    attributes {builtin = "gelu"} {
  %slope = scf.if %approximate -> !decomp.tensor {
    %two = decomp.constant [5.574595021e-4, 1.246694627e-2]
    %square = decomp.op "mul"(%x, %x)
    %line = decomp.call @polynomial(%square, %two : attr)
    scf.yield %line : !decomp.tensor
  } else {
    %seven = decomp.constant [4.743213212e-4, -2.189691163e-3, 4.068488505e-3, -3.537797238e-3,
                              -1.318173446e-4, 9.083477727e-3, 1.246694520e-2]
    %quarter = decomp.tensor 0.25 like %x
    %scaled = decomp.op "mul"(%x, %quarter)
    %square = decomp.op "mul"(%scaled, %scaled)
    %curve = decomp.call @polynomial(%square, %seven : attr)
    scf.yield %curve : !decomp.tensor
  }
  %clamped = decomp.op "mul"(%x, %slope) {fused_activation_function = "RELU_N1_TO_1"}
  %limit = decomp.tensor 128 like %x
  %logit = decomp.op "mul"(%clamped, %limit)
  %gate = decomp.op "logistic"(%logit)
  %y = decomp.op "mul"(%x, %gate)
  decomp.return %y
}

/// hard_swish(x) -> x * relu6(x + 3) / 6
decomp.func @hard_swish_to_mul<T: [f32]>(%x: tensor<T>) -> tensor<T>
    attributes {builtin = "hard_swish"} {
  %three = decomp.tensor 3 like %x
  %sixth = decomp.tensor 0.16666666666666666 like %x
  %clipped = decomp.op "add"(%x, %three) {fused_activation_function = "RELU6"}
  %gate = decomp.op "mul"(%clipped, %sixth)
  %y = decomp.op "mul"(%x, %gate)
  decomp.return %y
}

/// relu_0_to_1(x) -> minimum(relu(x), 1)
decomp.func @relu_0_to_1_to_minimum<T: [f32]>(%x: tensor<T>) -> tensor<T>
    attributes {builtin = "relu_0_to_1"} {
  %one = decomp.tensor 1 like %x
  %positive = decomp.op "relu"(%x)
  %y = decomp.op "minimum"(%positive, %one)
  decomp.return %y
}

/// relu_n1_to_1(x) -> mul(x, 1), with that activation fused
decomp.func @relu_n1_to_1_to_mul<T: [f32]>(%x: tensor<T>) -> tensor<T>
    attributes {builtin = "relu_n1_to_1"} {
  %one = decomp.tensor 1 like %x
  %y = decomp.op "mul"(%x, %one) {fused_activation_function = "RELU_N1_TO_1"}
  decomp.return %y
}

/// leaky_relu(x) -> maximum(x, mul(x, alpha)), or minimum
decomp.func @leaky_relu_to_maximum<T: [f32]>(%x: tensor<T>, %alpha: f32) -> tensor<T>
    attributes {builtin = "leaky_relu"} {
  %is_flat = decomp.equal %alpha : f32, 0
  %y = scf.if %is_flat -> !decomp.tensor {
    // The general form would multiply an infinity by zero.
    %unit = decomp.tensor 1 like %x
    %positive = decomp.op "mul"(%x, %unit) {fused_activation_function = "RELU"}
    scf.yield %positive : !decomp.tensor
  } else {
    %slope = decomp.tensor %alpha : f32 like %x
    %scaled = decomp.op "mul"(%x, %slope)
    %one = arith.constant 1.0 : f32
    %is_steep = arith.cmpf ogt, %alpha, %one : f32
    %chosen = scf.if %is_steep -> !decomp.tensor {
      %least = decomp.op "minimum"(%x, %scaled)
      scf.yield %least : !decomp.tensor
    } else {
      %most = decomp.op "maximum"(%x, %scaled)
      scf.yield %most : !decomp.tensor
    }
    scf.yield %chosen : !decomp.tensor
  }
  decomp.return %y
}

// The shorter x - relu(x) is not a number where x is infinite.
/// prelu(x, alpha) -> relu(x) - alpha * relu(-x)
decomp.func @prelu_to_relu<T: [f32]>(%x: tensor<T>, %alpha: tensor<T>) -> tensor<T>
    attributes {builtin = "prelu"} {
  %positive = decomp.op "relu"(%x)
  %minus_one = decomp.tensor -1 like %x
  %negative = decomp.op "mul"(%x, %minus_one) {fused_activation_function = "RELU"}
  %leak = decomp.op "mul"(%negative, %alpha)
  %y = decomp.op "sub"(%positive, %leak)
  decomp.return %y
}

// The log of a softmax would be infinite wherever that underflows.
/// log_softmax(x) -> y - log(sum(exp(y))), where y is x - reduce_max(x)
/// In f16 the row must have a fixed length of at most 64, since `exp` does not reach 0.
decomp.func @log_softmax_to_sum<T: [f32]>(%x: tensor<T>) -> tensor<T>
    attributes {builtin = "log_softmax", when = "input.rank >= 1"} {
  %one = arith.constant 1 : i64
  %shape = decomp.shape %x
  // An exponential in f16 may stop at 2^-15 instead of 0, and that adds up over a masked row.
  %is_half = decomp.computes_in_f16
  scf.if %is_half {
    %length = decomp.get_element %shape, -1 -> i64
    %longest = arith.constant 64 : i64
    %is_short = arith.cmpi ule, %length, %longest : i64
    decomp.require %is_short, "a row of at most 64 values in f16"
  }
  %rank = decomp.length %shape
  %last = arith.subi %rank, %one : i64
  %axes = decomp.tensor %last : i64 {shape = [1]}
  %most = decomp.op "reduce_max"(%x, %axes) {keep_dims = true}
  %shifted = decomp.op "sub"(%x, %most)
  %powers = decomp.op "exp"(%shifted)
  %total = decomp.op "sum"(%powers, %axes) {keep_dims = true}
  %offset = decomp.op "log"(%total)
  %y = decomp.op "sub"(%shifted, %offset)
  decomp.return %y
}
