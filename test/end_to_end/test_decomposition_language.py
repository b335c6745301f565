"""Decompositions that a vendor writes: what they can say, how they are chosen, and their errors."""

import json
from fractions import Fraction

import numpy as np
import pytest
from contents import op_kinds
from flatbuffers import flexbuffers
from graphs import chain
from inference import invoke, load
from programs import outputs_of
from runtime_command import Runtime
from systems import device, system

from tac_opt.model_builder import Model, affine, table


def custom(inputs, results, options=b"", dtype="float32", **fields):
    model = Model()
    graph = model.main
    outputs = [
        graph.tensor(shape, dtype, name=f"y{i}", **fields) for i, shape in enumerate(results)
    ]
    operands = [graph.input(shape, dtype, name=f"x{i}", **fields) for i, shape in enumerate(inputs)]
    op = graph.operator("Op", operands, outputs)
    op.customOptions = np.frombuffer(bytes(options), np.uint8)
    graph.returns(*outputs)
    return model


def function(body, parameters="%x: tensor", results="tensor", attributes='custom = "Op"'):
    return (
        f"decomp.func @f<T>({parameters}) -> {results} attributes {{{attributes}}} {{\n{body}\n}}\n"
    )


@pytest.fixture
def expand(tac_opt, tmp_path):
    def run(model, text, *inputs, flags=()):
        (tmp_path / "lib.mlir").write_text(text)
        source = model.save(tmp_path / "m.tflite")
        tac_opt(source, "--decompose=lib.mlir", *flags, "-o", "out.tflite")
        return invoke(load(tmp_path / "out.tflite"), list(inputs))

    return run


X = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4) - 5
MARGINS = [[0, 0], [1, 2], [0, 0], [3, 0]]
POOL = 'padding = "VALID", stride_h = 1, stride_w = 2, filter_height = 2, filter_width = 1'


@pytest.mark.parametrize(
    ("op", "constants", "options", "expected"),
    [
        ("transpose", ["[3, 0, 2, 1]"], "", X.transpose(3, 0, 2, 1)),
        ("reshape", ["[4, -1]"], "", X.reshape(4, 6)),
        ("expand_dims", ["-2"], "", X[..., None, :]),
        ("squeeze", [], "", X[0]),
        ("mean", ["[1, -1]"], "keep_dims = false", X.mean(axis=(1, 3))),
        ("tile", ["[2, 1, 1, 2]"], "", np.tile(X, (2, 1, 1, 2))),
        ("pad", [str(MARGINS)], "", np.pad(X, MARGINS)),
        ("slice", ["[0, 1, 1, 0]", "[1, -1, 2, 3]"], "", X[:, 1:, 1:3, :3]),
        ("gather", ["[[2, 0]]"], "axis = 2", X[:, :, [[2, 0]]]),
        ("broadcast_to", ["[2, 2, 3, 4]"], "", np.concatenate([X, X])),
        ("max_pool_2d", [], POOL, X[:, 1:, ::2]),
        ("mul", ["[[1.0], [2.0], [0.0]]"], "", X * [[1], [2], [0]]),
        ("resize_nearest_neighbor", ["[4, 3]"], "align_corners = false", X.repeat(2, axis=1)),
        ("fully_connected", ["[[1.0, 1.0, 1.0, 1.0]]"], 'weights_format = "DEFAULT", keep_num_dims = false', X.sum(3).reshape(6, 1)),  # noqa: E501
        ("batch_matmul", ["[[1.0], [1.0], [1.0]]"], "adj_x = true", X.sum(2)[..., None]),
    ],
)  # fmt: skip
def test_shapes_are_inferred(expand, op, constants, options, expected):
    lines = [f"%c{i} = decomp.tensor {value}" for i, value in enumerate(constants)]
    operands = "".join(f", %c{i}" for i in range(len(constants)))
    lines += [f'%y = decomp.op "{op}"(%x{operands}) {{{options}}}', "decomp.return %y"]
    model, flags = custom([X.shape], [expected.shape]), ["--input-shape=x0=1x2x3x4"]
    [y] = expand(model, function("\n".join(lines)), X, flags=flags)
    np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_lists_loops_and_calls_with_defaults(expand):
    text = """
    decomp.func @scaled<T>(%x: tensor<T>, %by: f64 = 10) -> tensor<T> {
      %factor = decomp.tensor %by : f64 like %x
      %y = decomp.op "mul"(%x, %factor)
      decomp.return %y
    }
    decomp.func @f(%first: tensor, %rest: list, %weights: attr, %axis: i64 = -1) -> tensor, list
        attributes {custom = "Op"} {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %count = decomp.length %rest : list
      %head = decomp.call @scaled(%first)
      %start = decomp.build_list(%head) -> list
      %all = scf.for %i = %zero to %count step %one iter_args(%xs = %start) -> !decomp.list : i64 {
        %x = decomp.get_element %rest : list, %i : i64 -> tensor
        %weight = decomp.get_element %weights, %i : i64 -> f64
        %y = decomp.call @scaled(%x, %weight : f64)
        %longer = decomp.build_list(%xs : list, %y) -> list
        scf.yield %longer : !decomp.list
      }
      %joined = decomp.op "concatenation"(%all : list) {axis = %axis : i64}
      %along = decomp.tensor 0
      %halves = decomp.op "split"(%along, %joined) {num_splits = 2} -> list
      decomp.return %first, %halves : list
    }"""
    model = custom([[2]] * 3, [[2], [3], [3]], flexbuffers.Dumps({"weights": [2, 0.5]}))
    outputs = expand(model, text, *[np.array([1, 2], np.float32)] * 3)
    assert [list(output) for output in outputs] == [[1, 2], [10, 20, 2], [4, 0.5, 1]]


def test_raw_layout_has_the_alignment_of_c(expand):
    options = np.array([(1, -3, 0.5, 200)], np.dtype("?, i4, f8, u1", align=True)).tobytes()[:17]
    layout = "[{flag = i1}, {count = i32}, {rate = f64}, {level = ui8}, {later = i32}]"
    body = """%all = decomp.build_list(%flag : i1, %count : i64, %rate : f32, %level : i64, %later : i64) -> attr
              %y = decomp.tensor %all like %x
              decomp.return %y"""  # noqa: E501
    parameters = "%x: tensor, %level: i64, %rate: f32, %count: i64, %flag: i1, %later: i64 = 9"
    text = function(body, parameters, attributes=f'custom = "Op", layout = {layout}')
    [y] = expand(custom([[1]], [[5]], options), text, np.zeros(1, np.float32))
    assert list(y) == [1, -3, 0.5, 200, 9]


def test_ops_of_the_tfl_dialect_between_casts(expand):
    body = """
      %in = decomp.cast %x : !decomp.tensor to tensor<*xf32>
      %two = arith.constant dense<2.0> : tensor<f32>
      %out = "tfl.pow"(%in, %two) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
      %y = decomp.cast %out : tensor<*xf32> to !decomp.tensor
      decomp.return %y"""
    [y] = expand(custom([X.shape], [X.shape]), function(body), X)
    np.testing.assert_allclose(y, X**2, rtol=1e-6)


def test_quantized_intermediates_and_constants(expand):
    body = """
      %scale, %zero_point, %axis = decomp.quantization %x
      %step = decomp.get_element %scale, 0 -> f64
      %twice = arith.addf %step, %step : f64
      %zero = arith.constant 0 : i64
      %wide = decomp.quantized_type i8, %twice, %zero
      %sum = decomp.op "add"(%x, %x) {result_type = %wide}
      %quarter = decomp.tensor 0.25 like %x
      %own = decomp.element_type %x
      %y = decomp.op "mul"(%sum, %quarter) {result_type = %own}
      decomp.return %y"""
    model = custom([[3]], [[3]], dtype="int8", quantization=affine(4.0, 0))
    [y] = expand(model, function(body), np.array([-128, 10, 126], np.int8))
    assert list(y) == [-64, 5, 63]


def test_rescale_rounds_once(expand):
    factors = [Fraction(1, 2), Fraction(3), Fraction(805306367, 2**42), Fraction(5, 2**31), 0]
    limits = np.array([2**28, 2**26, 2**31 - 1, 2**31 - 1, 2**31 - 1])
    values = np.random.default_rng(0).integers(-limits, limits, (2000, 5)).astype(np.int32)
    values[:3] = limits, -limits, np.ones(5)
    body = f"%y = decomp.rescale %x by [{', '.join(f'{float(f):.17e}' for f in factors)}]"
    model = custom([values.shape], [values.shape], dtype="int32")
    [y] = expand(model, function(f"{body}\ndecomp.return %y"), values)
    expected = [
        [(2 * int(v) * f + 1) // 2 for v, f in zip(row, factors, strict=True)] for row in values
    ]
    assert y.tolist() == expected


def test_constants_are_converted_to_their_type(expand):
    body = """
      %two = decomp.tensor dense<2> : tensor<1xi32> like %x
      %keeps = decomp.tensor [true, false]
      %y = decomp.op "select_v2"(%keeps, %x, %two)
      decomp.return %y"""
    [y] = expand(custom([[2]], [[2]]), function(body), np.array([5, 6], np.float32))
    assert list(y) == [5, 2]


def test_scales_that_no_kernel_takes_are_refused(expand, tac_opt, tmp_path):
    model = custom([[2]], [[2]], dtype="int8", quantization=affine(0.5, -8))
    text = function(
        '%c = decomp.tensor 1.0 like %x\n%y = decomp.op "maximum"(%x, %c)\ndecomp.return %y'
    )
    assert list(expand(model, text, np.array([-100, 9], np.int8))[0]) == [-6, 9]
    for wrong in (text.replace("1.0", "0.3"), text.replace('"maximum"(%x, %c)', '"logistic"(%x)')):
        (tmp_path / "lib.mlir").write_text(wrong)
        assert "no kernel computes this" in tac_opt.fails("m.tflite", "--decompose=lib.mlir")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"shapeSignature": [-1, 2]}, "it fixes the dynamic dimension of tensor<?x2xf32>"),
        ({"dtype": "int8", "quantization": affine([1, 2], 0, 1)}, "give it a result_type"),
    ],
)
def test_reshape_loses_neither_an_dynamic_size_nor_an_axis_of_scales(
    tac_opt, tmp_path, fields, message
):
    body = '%c = decomp.tensor [1, 2]\n%y = decomp.op "reshape"(%x, %c)\ndecomp.return %y'
    (tmp_path / "lib.mlir").write_text(function(body))
    model = custom([[1, 2]], [[1, 2]], **fields).save(tmp_path / "m.tflite")
    assert message in tac_opt.fails(model, "--decompose=lib.mlir")


LOOP = """%zero = arith.constant 0 : i64
%one = arith.constant 1 : i64
%end = arith.constant 99999999999 : i64
scf.for %i = %zero to %end step %one : i64 {}
%y = decomp.op "neg"(%x)"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('%y = decomp.op "neg"(%x', "lib.mlir:2:24: expected ')'"),
        ("%y = decomp.call @f(%x)", "lib.mlir:2:6: this call of @f recurses"),
        ('%y = decomp.op "shape"(%x)', "lib.mlir:3:1: it gives tensor<1xi32> for result 0, where the op has tensor<4xf32>"),  # noqa: E501
        ('%y = decomp.op "pack"(%x, %x) {axis = 0, values_count = 2}', "it gives tensor<2x4xf32>"),
        ('%c = decomp.tensor [1.0, 2.0]\n%y = decomp.op "add"(%x, %c)', "lib.mlir:3:6: cannot infer the result shape of this add of tensor<4xf32>, tensor<2xf32>"),  # noqa: E501
        ('%c = decomp.tensor 1\n%y = decomp.op "add"(%x, %c)', "add cannot mix the types"),
        ('%y = decomp.op "cast"(%x)', "give it a result_type"),
        ('%y = decomp.op "softmax"(%x)', "requires attribute 'beta'"),
        ('%y = decomp.op "add"(%x, %x) {fused_activation_function = 1}', "add cannot have 1 as"),
        ("%s = decomp.shape %x\n%n = decomp.get_element %s, 1 -> i64\n%y = decomp.tensor %n : i64", "lib.mlir:3:6: decomp.get_element does not fold at compile time, given [[4]]"),  # noqa: E501
        ("%c = decomp.cast %x : !decomp.tensor to tensor<*xi8>\n%y = decomp.tensor 1", "decomp.cast does not fold"),  # noqa: E501
        ("%y = decomp.result 0", "decomp.result gives a type and a shape, but no data"),
        ("%y = decomp.tensor [[1], [2, 3]]", "is not a number, or lists of numbers of one length"),
        ("%y = decomp.tensor 300 {type = i8}", "i8 cannot hold 300"),
        ("%y = decomp.raw_data %x", "tensor<4xf32> is not quantized"),
        ('%c = decomp.tensor [7, 3]\n%y = decomp.op "reshape"(%x, %c)', "cannot infer"),
        ('%c = decomp.tensor [1]\n%y = decomp.op "sum"(%x, %c) {keep_dims = true}', "cannot infer"),
        ('%c = decomp.tensor [0.0]\n%y = decomp.op "transpose"(%x, %c)', "its positions"),
        ("%y = decomp.tensor 1 {shape = [-1]}", "cannot have the dynamic dimension"),
        (LOOP, "over a million steps"),
        ('%no = arith.constant false\ndecomp.require %no, "luck"\n%y = decomp.tensor 1', "fits no op, as with the Op 'y0': lib.mlir:3:1: it needs luck"),  # noqa: E501
    ],
)  # fmt: skip
def test_errors_name_the_line(tac_opt, tmp_path, body, message):
    (tmp_path / "lib.mlir").write_text(function(f"{body}\ndecomp.return %y"))
    custom([[4]], [[4]]).save(tmp_path / "m.tflite")
    assert message in tac_opt.fails("m.tflite", "--decompose=lib.mlir", "-o", "out.tflite")


NEGATE = '%m = decomp.tensor -1 like %x\n%y = decomp.op "mul"(%x, %m)\ndecomp.return %y'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (function(NEGATE, attributes='custom = "Other"'), "stands for no op of this model"),
        (function(NEGATE, "%x: tensor, %n: i64"), "has no option n, and %n has no default"),
        (function(NEGATE, "%x: tensor, %w: tensor"), "the op has no operand for %w"),
        (function(NEGATE, "%x: tensor<T>").replace("@f<T>", "@f<T: [i8]>"), "T would be f32"),
        (
            function(NEGATE, attributes='custom = "Op", when = "result.rank > 1"'),
            "result.rank is 1",
        ),
        (
            function(NEGATE, attributes='builtin = "neg", when = "filter"'),
            "no operand or attribute",
        ),
        (function(NEGATE, attributes=""), "no function stands for an op"),
        (function(NEGATE).replace("@f", "@sub_to_add"), "already a rewrite called 'sub_to_add'"),
        ("func.func @f() { return }", "holds only decomp.func"),
    ],
)
def test_files_that_do_not_fit(tac_opt, tmp_path, text, message):
    (tmp_path / "lib.mlir").write_text(text)
    custom([[4]], [[4]]).save(tmp_path / "m.tflite")
    assert message in tac_opt.fails("m.tflite", "--decompose=lib.mlir", "-o", "out.tflite")


def npu(tmp_path, text, cost_us=1, **target):
    (tmp_path / "lib.mlir").write_text(text)
    own = device("NPU", ["mul"], cost_us)
    own["target"] |= {"decompositions": ["lib.mlir"], **target}
    return system(own)


def rows(plan):
    return [(op["op"], op["device"], op.get("rewrite")) for op in plan["subgraphs"][0]["ops"]]


@pytest.mark.parametrize(
    ("cost_us", "flags", "expected"),
    [
        (1, [], ("mul", "NPU", "f")),
        (500, [], ("custom", "CPU", None)),
        (1, ["--disable-rewrite=f"], ("custom", "CPU", None)),
        (500, ["--decompose=f"], ("mul", "CPU", "f")),
    ],
)
def test_the_solver_takes_it_where_it_pays(tac_opt, tmp_path, cost_us, flags, expected):
    model = custom([[4]], [[4]]).save(tmp_path / "m.tflite")
    assert rows(tac_opt.plan(model, npu(tmp_path, function(NEGATE), cost_us), *flags)) == [expected]


def test_a_fault_found_while_planning_fails_the_compile(tac_opt, tmp_path):
    config = npu(tmp_path, function('%y = decomp.op "shape"(%x)\ndecomp.return %y'))
    model = custom([[4]], [[4]]).save(tmp_path / "m.tflite")
    message = tac_opt.fails(model, tac_opt.config(config), "-o", "out.tflite")
    assert "lib.mlir:3:1: it gives tensor<1xi32>" in message
    assert "(in @f, for the Op 'y0')" in message


def test_paths_stay_relative_to_the_target_that_names_them(tac_opt, tmp_path):
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/base.json").write_text(
        json.dumps(npu(tmp_path / "vendor", function(NEGATE)))
    )
    model = custom([[4]], [[4]]).save(tmp_path / "m.tflite")
    assert rows(tac_opt.plan(model, {"extends": "vendor/base.json"})) == [("mul", "NPU", "f")]


@pytest.mark.parametrize(
    ("cost_us", "expected"), [(1, ["mul"]), (500, ["stablehlo_composite", "add"])]
)
def test_composite_is_replaced_with_its_body_where_that_pays(tac_opt, tmp_path, cost_us, expected):
    model = Model()
    body = model.subgraph("double")
    x = body.input([4])
    body.returns(body.op("add", x, x, options=table("AddOptions")))
    options = table("StableHLOCompositeOptions", name="acme.scale", decompositionSubgraphIndex=1)
    options.compositeAttributes = np.frombuffer(flexbuffers.Dumps({"by": 2.0}), np.uint8)
    model.main.returns(model.main.op("stablehlo_composite", model.main.input([4]), options=options))
    text = function(
        NEGATE.replace("-1", "%by : f32"),
        "%x: tensor, %by: f32",
        attributes='composite = "acme.scale"',
    )
    source = model.save(tmp_path / "m.tflite")
    tac_opt.plan(source, npu(tmp_path, text, cost_us))
    assert op_kinds(tmp_path / "placed.tflite") == expected
    np.testing.assert_array_equal(outputs_of(tmp_path / "placed.tflite"), outputs_of(source))


def test_verify_checks_a_decomposition_against_its_op(tmp_path):
    runtime = Runtime(tmp_path)
    chain("abs", "neg").save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", np.ones((2, 8, 8, 8)))
    right = function(NEGATE, attributes='builtin = "neg"')
    (tmp_path / "right.mlir").write_text(right)
    (tmp_path / "wrong.mlir").write_text(right.replace("-1", "-1.1"))
    assert "exact" in runtime("verify", "m.tflite", "--decompose=right.mlir", "--min-snr=99").stdout
    result = runtime.attempt(
        "verify", "m.tflite", "d.npy", "--decompose=wrong.mlir", "--min-snr=99"
    )
    assert (result.returncode, "SNR of 20.0 dB" in result.stderr) == (1, True)
    assert "on 2 samples" in result.stdout
    assert "20.0  neg 'neg1'" in result.stdout
