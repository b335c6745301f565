"""Simplified models agree with their sources where LiteRT's kernels differ from the mathematics."""

import numpy as np
import pytest
from contents import op_kinds
from resized import results_at

from tac_opt.litert import KERNELS
from tac_opt.model_builder import Model, affine, table

OPTIONS = {"add": "AddOptions", "sub": "SubOptions", "mul": "MulOptions"}


def integers(graph, values):
    return graph.constant(values, "int32")


def transpose(graph, x, order, **result):
    shape = [graph.shape(x)[axis] for axis in order]
    return graph.op("transpose", x, integers(graph, order), shape=shape, **result)


@pytest.fixture
def simplify(tac_opt, tmp_path):
    """Returns the simplified model's kinds of op, after comparing it with the source."""

    def run(model, *flags):
        source, output = model.save(tmp_path / "in.tflite"), tmp_path / "out.tflite"
        tac_opt(source, "--simplify=on", *flags, "-o", output)
        batch, *sizes = model.main.shape(model.main.root.inputs[0])
        compared = 0
        for kernels in KERNELS:
            for shape in ([batch, *sizes], [2 * batch, *sizes]):
                if expected := results_at(source, kernels, shape):
                    for old, new in zip(expected, results_at(output, kernels, shape), strict=True):
                        np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5, strict=True)
                    compared += 1
        assert compared >= len(KERNELS)
        return op_kinds(output)

    return run


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("channels", [7, 20, 32])
@pytest.mark.parametrize("other", [None, "tensor", "scalar", "channels"])
def test_quantized_ops_keep_their_bits_between_transposes(simplify, dtype, channels, other):
    unary = ["quantize", "hard_swish", "logistic", "relu6"]
    for kind in OPTIONS if other else unary:
        model, zero = Model(), 128 if dtype == "uint8" else 0
        graph = model.main

        def like(scale, shift=0, zero=zero):
            return {"dtype": dtype, "quantization": affine(scale, zero + shift)}

        # Round scales give many ties.
        x = graph.input([1, 15, 15, channels], **like(0.02, -3))
        operands = [transpose(graph, x, [0, 3, 1, 2], **like(0.02, -3))]
        if other == "tensor":
            y = graph.input([1, 15, 15, channels], **like(0.05))
            operands.append(transpose(graph, y, [0, 3, 1, 2], **like(0.05)))
        elif other:
            values = 3 * np.arange(channels).reshape(-1, 1, 1) if other == "channels" else 7
            operands.append(graph.constant(values, **like(0.05)))
        result = like(1 / 256, -128) if kind == "logistic" else like(0.04)
        y = graph.op(kind, *operands, options=table(OPTIONS[kind]) if other else None, **result)
        graph.returns(transpose(graph, y, [0, 2, 3, 1], **result))

        simplify(model)
        fixed = [f"--input-shape=t{n}=1x15x15x{channels}" for n in graph.root.inputs]
        stays = kind in ("add", "sub", "quantize") and (channels != 32 or other == "channels")
        assert ("transpose" in simplify(model, *fixed)) == stays


def test_slice_of_a_computed_size_still_follows_the_batch(simplify):
    model = Model()
    graph = model.main
    x = graph.op(
        "fully_connected",
        graph.input([1, 4]),
        graph.constant(np.arange(24).reshape(6, 4)),
        options=table("FullyConnectedOptions"),
        shape=[1, 6],
    )
    sizes = graph.op("shape", x, options=table("ShapeOptions", outType=2), shape=[2], dtype="int32")
    width = graph.op(
        "gather",
        sizes,
        integers(graph, [1]),
        options=table("GatherOptions"),
        shape=[1],
        dtype="int32",
    )
    half = graph.op("floor_div", width, integers(graph, [2]), dtype="int32")
    join = table("ConcatenationOptions")
    size = graph.op(
        "concatenation", integers(graph, [-1]), half, options=join, shape=[2], dtype="int32"
    )
    loose = {"shape": [1, 1], "shapeSignature": [1, -1]}
    y = graph.op("slice", x, integers(graph, [0, 0]), size, **loose)
    graph.returns(graph.op("neg", y, **loose))
    assert simplify(model) == ["fully_connected", "slice", "neg"]


def test_dead_op_fixes_no_size(simplify):
    model = Model()
    graph = model.main
    x = graph.input([1, 6])
    product = {"options": table("BatchMatMulOptions"), "shape": [6, 3]}
    graph.op(
        "batch_matmul", transpose(graph, x, [1, 0]), graph.constant(np.ones([1, 3])), **product
    )
    graph.returns(graph.op("neg", transpose(graph, graph.op("tanh", x), [1, 0])))
    assert "batch_matmul" not in simplify(model)


def test_float_range_adds_up_its_rounding_errors(simplify):
    model = Model()
    graph = model.main
    steps = graph.op("range", *map(graph.constant, (0, 6, 0.3)), shape=[20])
    indices = graph.op("cast", steps, dtype="int32")
    options = table("GatherOptions", axis=1)
    graph.returns(graph.op("gather", graph.input([1, 8]), indices, options=options, shape=[1, 20]))
    assert "range" not in simplify(model)


@pytest.mark.parametrize(
    ("kind", "indices", "shape"),
    [
        ("tile", [1, 2], [2, 6]),
        ("reverse_v2", [-1], [2, 3]),
        *((kind, [0], [3]) for kind in ("sum", "mean", "reduce_max")),
        *((kind, [-1], [2]) for kind in ("reduce_min", "reduce_prod")),
    ],
)
def test_folded_constants_are_those_of_the_kernels(simplify, kind, indices, shape):
    model = Model()
    graph = model.main
    values = graph.constant([[1.5, -2, 3], [4, 0.5, -6]])
    options = table("ReducerOptions") if len(shape) == 1 else None
    folded = graph.op(kind, values, integers(graph, indices), options=options, shape=shape)
    graph.returns(graph.op("mul", graph.input([1, *shape]), folded, options=table("MulOptions")))
    assert simplify(model) == ["mul"]


@pytest.mark.parametrize(("threshold", "kinds"), [(0, 1), (1e-6, 3)])
def test_selection_is_a_leaky_relu_only_with_its_kink_at_zero(simplify, threshold, kinds):
    model = Model()
    graph = model.main
    x = graph.input([1, 40])
    is_positive = graph.op("greater", x, graph.constant(threshold), dtype="bool")
    scaled = graph.op("mul", x, graph.constant(0.1), options=table("MulOptions"))
    graph.returns(graph.op("select_v2", is_positive, x, scaled))
    assert len(simplify(model)) == kinds


def test_activation_joins_a_transposed_convolution(simplify):
    model = Model()
    graph = model.main
    weights = graph.constant(np.random.default_rng(0).normal(0, 0.3, [4, 3, 3, 4]))
    operands = integers(graph, [1, 8, 8, 4]), weights, graph.input([1, 4, 4, 4])
    options = table("TransposeConvOptions", strideH=2, strideW=2)
    y = graph.op("transpose_conv", *operands, options=options, shape=[1, 8, 8, 4])
    y = graph.op("add", y, graph.constant([1, 2, 3, 4]), options=table("AddOptions"))
    graph.returns(graph.op("relu", y))
    assert simplify(model) == ["transpose_conv"]


@pytest.mark.parametrize("is_resizable", [False, True])
def test_softmax_is_not_given_rows_that_can_be_empty(tac_opt, tmp_path, is_resizable):
    model = Model()
    graph = model.main
    bounds = (integers(graph, values) for values in ([0, 1], [0, 0], [1, 1]))
    options = table("StridedSliceOptions", endMask=3)
    x = graph.op("strided_slice", graph.input([1, 5]), *bounds, options=options, shape=[1, 4])
    powers, options = graph.op("exp", x), table("ReducerOptions", keepDims=True)
    total = graph.op("sum", powers, integers(graph, [1]), options=options, shape=[1, 1])
    graph.returns(graph.op("div", powers, total, options=table("DivOptions")))
    flags = [] if is_resizable else ["--input-shape=t0=1x5"]
    output = tmp_path / "out.tflite"
    tac_opt(model.save(tmp_path / "in.tflite"), "--simplify=on", *flags, "-o", output)
    assert ("softmax" in op_kinds(output)) != is_resizable
    if is_resizable:
        assert results_at(output, "optimized", [1, 1])[0].shape == (1, 0)


@pytest.mark.parametrize("change", ["add", "sum", "negation", "scale"])
def test_sign_of_a_zero_stays_where_it_decides_an_angle(simplify, change):
    model = Model()
    graph = model.main

    def binary(kind, a, b):
        return graph.op(kind, a, b, options=table(OPTIONS[kind]))

    x = graph.input([40, 1])
    # These have the signs of the inputs.
    zeros = binary("mul", x, graph.constant(0))
    if change == "add":
        y = binary("add", zeros, graph.constant(0))
    elif change == "sum":
        zeros = graph.op("reshape", zeros, integers(graph, [-1, 1]))
        options = table("ReducerOptions", keepDims=True)
        y = graph.op("sum", zeros, integers(graph, [1]), options=options)
    elif change == "negation":
        y = binary("add", zeros, binary("sub", graph.constant(0), graph.op("abs", zeros)))
    else:
        options = table("FullyConnectedOptions")
        y = graph.op("fully_connected", zeros, graph.constant([[1]]), -1, options=options)
        y = binary("mul", y, graph.constant(-2))
    graph.returns(graph.op("atan2", y, binary("sub", graph.constant(-4), x)))
    simplify(model)
