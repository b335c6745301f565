// RUN: tac-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{has %x out of order; tensors come first, then at most one list, then attributes}}
decomp.func @f(%n: i64, %x: tensor) -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{has %b out of order}}
decomp.func @f(%a: list, %b: list) -> list { decomp.return %a : list }

// -----
// expected-error @+1 {{has %b after an optional tensor}}
decomp.func @f(%a: tensor = none, %b: tensor) -> tensor { decomp.return %b }

// -----
// expected-error @+1 {{has %1, but an attribute goes by its name}}
decomp.func @f(%0: tensor, %1: i64) -> tensor { decomp.return %0 }

// -----
// expected-error @+1 {{has %n with a default that is no 'i64'}}
decomp.func @f(%x: tensor, %n: i64 = "two") -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{uses the undefined type variable U; declare it, as in @f<U>}}
decomp.func @f<T>(%x: tensor<T>) -> tensor<U> { decomp.return %x }

// -----
// expected-error @+1 {{T is declared twice}}
decomp.func @f<T, T>(%x: tensor<T>) -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{names the unknown type 'float32'}}
decomp.func @f<T: [float32]>(%x: tensor<T>) -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{cannot pass a 'i32'; use tensor, list, attr, i1, i64, f32 or f64}}
decomp.func @f(%x: tensor, %n: i32) -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{stands for the unknown builtin 'geluu'; did you mean 'gelu'?}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = "geluu"} { decomp.return %x }

// -----
// expected-error @+1 {{has %alfa, which is not among the options of leaky_relu; did you mean 'alpha'?}}
decomp.func @f(%x: tensor, %alfa: f32) -> tensor attributes {builtin = "leaky_relu"} { decomp.return %x }

// -----
// expected-error @+1 {{cannot stand for every while, which has state or a body}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = "while"} { decomp.return %x }

// -----
// expected-error @+1 {{must stand for one of builtin, custom and composite}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = "neg", custom = "Neg"} { decomp.return %x }

// -----
// expected-error @+1 {{has the unknown attribute 'bultin'; did you mean 'builtin'?}}
decomp.func @f(%x: tensor) -> tensor attributes {bultin = "neg"} { decomp.return %x }

// -----
// expected-error @+1 {{has a faulty 'when': at character 4}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = "neg", when = "1 +"} { decomp.return %x }

// -----
// expected-error @+1 {{has %step, which is not among the fields of its layout}}
decomp.func @f(%x: tensor, %step: i64) -> tensor attributes {custom = "C", layout = [{size = i32}]} { decomp.return %x }

// -----
// expected-error @+1 {{needs one number in each field of its layout}}
decomp.func @f(%x: tensor) -> tensor attributes {custom = "C", layout = [{size = i24}]} { decomp.return %x }

// -----
decomp.func @f(%x: tensor) -> list {
  // expected-error @+1 {{must give the results that its function declares}}
  decomp.return %x
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{calls @g, which this file does not define}}
  %y = decomp.call @g(%x)
  decomp.return %y
}

// -----
decomp.func @g(%x: tensor, %n: i64) -> tensor { decomp.return %x }
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{must give %n a 'i64'}}
  %y = decomp.call @g(%x)
  decomp.return %y
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{names the unknown builtin 'sigmoid'}}
  %y = decomp.op "sigmoid"(%x)
  decomp.return %y
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{has no option 'keepdims'; did you mean 'keep_dims'?}}
  %y = decomp.op "sum"(%x, %x) {keepdims = true}
  decomp.return %y
}

// -----
decomp.func @f(%x: tensor) -> attr {
  // expected-error @+1 {{makes a list of tensors, or an attr of attributes}}
  %y = decomp.build_list(%x) -> attr
  decomp.return %y : attr
}

// -----
// expected-error @+1 {{gives an attribute the type variable T}}
decomp.func @f<T>(%x: tensor<T>, %n: attr<T>) -> tensor { decomp.return %x }

// -----
// expected-error @+1 {{has a layout, which is for a custom op}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = "neg", layout = [{size = i32}]} { decomp.return %x }

// -----
// expected-error @+1 {{stands for an op, and so returns only tensors and lists}}
decomp.func @f(%x: tensor, %n: i64) -> i64 attributes {custom = "C"} { decomp.return %n : i64 }

// -----
// expected-error @+1 {{attribute 'builtin' failed to satisfy constraint: string attribute}}
decomp.func @f(%x: tensor) -> tensor attributes {builtin = 1} { decomp.return %x }

// -----
// expected-error @+1 {{must end in decomp.return}}
decomp.func @f(%x: tensor) -> tensor { %y = decomp.op "neg"(%x) }

// -----
decomp.func @g(%x: tensor) -> tensor { decomp.return %x }
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{gives @g too many arguments}}
  %y = decomp.call @g(%x, %x)
  decomp.return %y
}

// -----
decomp.func @g(%x: tensor) -> tensor { decomp.return %x }
decomp.func @f(%x: tensor) -> list {
  // expected-error @+1 {{must state the results that @g declares}}
  %y = decomp.call @g(%x) -> list
  decomp.return %y : list
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{cannot add a read_variable, which has state or a body}}
  %y = decomp.op "read_variable"(%x)
  decomp.return %y
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{gives either tensors, or one list}}
  %y, %rest = decomp.op "unpack"(%x) -> tensor, list
  decomp.return %y
}

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{the option 'keep_dims' is given twice}}
  %y = decomp.op "sum"(%x, %x) {keep_dims = true, keep_dims = false}
  decomp.return %y
}

// -----
decomp.func @f(%xs: list) -> i64 {
  // expected-error @+1 {{takes a tensor from a list, or an attribute from an attr}}
  %n = decomp.get_element %xs : list, 0 -> i64
  decomp.return %n : i64
}

// The remaining faults can be written only in the generic form.

// -----
decomp.func @f(%x: tensor) -> tensor {
  // expected-error @+1 {{needs a name for each option}}
  %y = "decomp.op"(%x) <{builtin = "sum", option_names = ["keep_dims"], option_literals = {}, operandSegmentSizes = array<i32: 1, 0>}>
      : (!decomp.tensor) -> !decomp.tensor
  decomp.return %y
}

// -----
// expected-error @+1 {{has a type that does not fit its parameters and results}}
"decomp.func"() <{sym_name = "f", function_type = (i64) -> (), type_variables = {}, parameters = [], result_variables = []}> ({
  decomp.return
}) : () -> ()

// -----
// expected-error @+1 {{needs a list of names for each type variable}}
"decomp.func"() <{sym_name = "f", function_type = () -> (), type_variables = {T = 1}, parameters = [], result_variables = []}> ({
  decomp.return
}) : () -> ()

// -----
// expected-error @+1 {{has %n, but each parameter needs a name of its own}}
"decomp.func"() <{sym_name = "f", function_type = (i64, i64) -> (), type_variables = {}, parameters = [{name = "n"}, {name = "n"}], result_variables = []}> ({
^bb0(%a: i64, %b: i64):
  decomp.return
}) : () -> ()
