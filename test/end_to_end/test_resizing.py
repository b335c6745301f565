"""Rewritten models give their source's results when an application resizes their inputs."""

import random

import numpy as np
import pytest
from contents import op_kinds
from programs import F32, I8, Program, quantized
from resized import (
    IMAGE,
    NONE,
    compare_when_resized,
    dense,
    mean,
    reshape,
    results_at,
    rows,
    strided,
)

from tac_opt.litert import KERNELS
from tac_opt.model_builder import Model


@pytest.fixture
def p():
    return Program()


@pytest.fixture
def check(tac_opt, tmp_path, p):
    """Whether the rewrite applies must be as stated. With fixed inputs it always must."""

    def run(rewrite, outputs, shape, applies, steps=0):
        (tmp_path / "in.mlir").write_text(p.text(outputs))
        before, after = tmp_path / "before.tflite", tmp_path / "after.tflite"
        tac_opt("in.mlir", "-o", before)
        if not applies:
            assert "--input-shape" in tac_opt.fails(before, f"--decompose={rewrite}")
            (tmp_path / "in.mlir").write_text(p.text(outputs, fixed=True))
            tac_opt("in.mlir", f"--decompose={rewrite}", "-o", after)
            return
        tac_opt(before, f"--decompose={rewrite}", "-o", after)
        assert len(compare_when_resized(before, after, shape, steps)) > 1

    return run


@pytest.mark.parametrize(
    ("axes", "shape", "result", "applies"),
    [
        ([1, 2], [1, 1, 1, 8], [1, 8], False),
        ([0, 1, 2], [1, 1, 1, 8], [8], True),
        ([], [1, 1, 1, 8], [8], False),
    ],
)
def test_squeeze_of_an_input(p, check, axes, shape, result, applies):
    y = p.op("squeeze", [p.input(shape)], result, squeeze_dims=axes)
    check("squeeze_to_reshape", [y], shape, applies)


@pytest.mark.parametrize("source", ["rows", "input"])
def test_expand_dims(p, check, source):
    x = rows(p) if source == "rows" else p.input(IMAGE)
    y = p.op("expand_dims", [x, p.constant(0)], [1, *IMAGE])
    check("expand_dims_to_reshape", [y], IMAGE, source == "rows")


def test_the_batch_is_followed_through_a_transpose(p, check):
    x = p.op("transpose", [rows(p), p.constant([1, 2, 0, 3])], [4, 6, 1, 8])
    parts = p.ops("unpack", [x], [[6, 1, 8]] * 4, F32, axis=0, num=4)
    check("unpack_to_slices", parts, IMAGE, True)


@pytest.mark.parametrize("axis", [0, 1, 3, 4])
def test_pack(p, check, axis):
    shape = [*IMAGE[:axis], 2, *IMAGE[axis:]]
    y = p.op("pack", [rows(p), p.input(IMAGE)], shape, axis=axis, values_count=2)
    check("pack_to_concatenation", [y], IMAGE, True)


@pytest.mark.parametrize("rewrite", ["unpack_to_split", "unpack_to_slices"])
@pytest.mark.parametrize(("shape", "applies"), [([1, 2], True), ([1, 2, 4], False)])
def test_unpack(p, check, rewrite, shape, applies):
    parts = p.ops("unpack", [p.input(shape)], [[1, *shape[2:]]] * 2, F32, axis=1, num=2)
    check(rewrite, parts, shape, applies)


@pytest.mark.parametrize(("count", "axis", "applies"), [(2, 3, False), (1, 0, True)])
def test_split(p, check, count, axis, applies):
    operands = [p.constant(axis), p.input(IMAGE)]
    parts = p.ops("split", operands, [[1, 4, 6, 8 // count]] * count, F32, num_splits=count)
    check("split_to_slices", parts, IMAGE, applies)


def test_split_v_fixes_its_own_axis(p, check):
    operands = [p.input(IMAGE), p.constant([3, 5]), p.constant(3)]
    parts = p.ops("split_v", operands, [[1, 4, 6, 3], [1, 4, 6, 5]], F32, num_splits=2)
    check("split_to_slices", parts, IMAGE, True)


def test_a_later_op_fixes_a_size(p, check):
    x = p.input(IMAGE)
    parts = p.ops("split", [p.constant(3), x], [[1, 4, 6, 4]] * 2, F32, num_splits=2)
    check("split_to_slices", [*parts, dense(p, x, [1, 4, 6, 4])], IMAGE, True)


def test_a_constant_element_count_fixes_no_size(p, check):
    x = p.input(IMAGE)
    outputs = [mean(p, x, [1, 2], [1, 8]), reshape(p, x, [192], [192])]
    check("mean_to_average_pool", outputs, IMAGE, False)


@pytest.mark.parametrize(
    ("start", "stop", "masks", "shape", "applies"),
    [
        ([0, 0, 0, 0], [0, 0, 0, 1], {"begin": 7, "end": 7}, [1, 4, 6, 1], False),
        ([0, 0, 0, 0], [1, 1, 1, 1], {}, [1, 1, 1, 1], True),
        ([0, 0, 0, 0], [0, 0, 0, 1], {"end": 7, "shrink": 8}, [1, 4, 6], False),
        ([0, 0, 0, 0], [0, 1, 1, 1], {"end": 1, "shrink": 14}, [1], True),
        ([0, -1, 0, 0], [0, 0, 0, 0], {"end": 15}, [1, 1, 6, 8], False),
        ([0, 0, 0, 0], [0, 3, 0, 0], {"end": 13}, [1, 3, 6, 8], False),
    ],
)
def test_strided_slice(p, check, start, stop, masks, shape, applies):
    y = strided(p, p.input(IMAGE), start, stop, shape, **masks)
    check("strided_slice_to_slice", [y], IMAGE, applies)


@pytest.mark.parametrize("sizes", [[-1, 3], [1, 3], [-1, -1]])
def test_slice_to_rank_4(p, check, sizes):
    y = p.op("slice", [rows(p, [1, 4]), p.constant([0, 1]), p.constant(sizes)], [1, 3])
    check("slice_to_rank_4", [y], [1, 4], True)


@pytest.mark.parametrize("axis", [0, 1])
def test_concatenation_to_rank_4(p, check, axis):
    x = rows(p, [1, 4])
    y = p.op("concatenation", [x, x], [[2, 4], [1, 8]][axis], axis=axis, **NONE)
    check("concatenation_to_rank_4", [y], [1, 4], True)


@pytest.mark.parametrize("seed", range(12))
def test_collapse_with_the_batch_on_any_axis(p, check, seed):
    rng, shape = random.Random(seed), [2, 3, 2, 4]
    position = seed % 5
    stated = [*shape[:position], -1, *shape[position:]]
    x = reshape(p, p.input([1, 48]), stated, [abs(n) for n in stated])
    order = rng.sample(range(5), 5)
    moved = [abs(stated[axis]) for axis in order]
    x = p.op("transpose", [x, p.constant(order)], moved)
    axis = rng.choice([a for a, source in enumerate(order) if source != position])
    count = moved.pop(axis)
    parts = p.ops("unpack", [x], [moved] * count, F32, axis=axis, num=count)
    check("collapse_to_rank_4", parts, [1, 48], True)


def test_upsampling_by_pack_needs_no_size(p, check):
    x = p.input(IMAGE)
    y = p.op("pack", [x, x], [1, 4, 6, 2, 8], axis=3, values_count=2)
    check("collapse_to_rank_4", [reshape(p, y, [1, 4, 12, 8], [1, 4, 12, 8])], IMAGE, True)


def test_align_ranks(p, check):
    x = rows(p, [1, 4])
    y = p.op("mul", [x, p.constant(np.arange(3).reshape(3, 1, 1), F32)], [3, 1, 4], **NONE)
    check("align_ranks", [y], [1, 4], True)


@pytest.mark.parametrize(
    ("shape", "result", "applies"),
    [
        ([1, 8], [1, 4], True),
        ([1, 6, 8], [6, 4], True),
        ([1, 6, 8], [1, 6, 4], False),
        (IMAGE, [1, 4, 6, 4], True),
    ],
)
def test_fully_connected(p, check, shape, result, applies):
    check("fully_connected_to_conv", [dense(p, p.input(shape), result)], shape, applies)


@pytest.mark.parametrize(
    "rewrite",
    [
        "add_zero_bias",
        "quantized_fully_connected_to_conv",
        "fully_connected_in_integers",
        "quantized_to_float",
    ],
)
def test_quantized_fully_connected(p, check, rewrite):
    y = dense(p, p.input([1, 8], I8), [1, 4], I8, quantized("i8", 0.004))
    check(rewrite, [y], [1, 8], True, steps=1)


@pytest.mark.parametrize(("keeps", "shape"), [(True, [1, 1, 1, 8]), (False, [1, 8])])
def test_pool_of_fixed_height_and_width(p, check, keeps, shape):
    check("mean_to_average_pool", [mean(p, rows(p), [1, 2], shape, keeps=keeps)], IMAGE, True)


@pytest.mark.parametrize(
    ("source", "axes", "shape", "applies"),
    [
        ("input", [1, 2], [1, 8], True),
        ("input", [3], [1, 4, 6], False),
        ("rows", [3], [1, 4, 6], True),
        ("rows", [0, 3], [4, 6], True),
    ],
)
def test_mean_in_two_steps(p, check, source, axes, shape, applies):
    x = rows(p) if source == "rows" else p.input(IMAGE)
    check("mean_in_two_steps", [mean(p, x, axes, shape)], IMAGE, applies)


@pytest.mark.parametrize(
    ("rewrite", "kind", "count", "options"),
    [
        ("gelu_to_logistic", "gelu", 1, {}),
        ("hard_swish_to_mul", "hard_swish", 1, {}),
        ("leaky_relu_to_maximum", "leaky_relu", 1, {"alpha": "0.1 : f32"}),
        ("log_softmax_to_sum", "log_softmax", 1, {}),
        ("prelu_to_relu", "prelu", 2, {}),
        ("sub_to_add", "sub", 2, {"fused_activation_function": '"NONE"'}),
        ("squared_difference_to_mul", "squared_difference", 2, {}),
        ("add_n_to_add", "add_n", 3, {}),
    ],
)
def test_elementwise_ops_need_no_size(p, check, rewrite, kind, count, options):
    listed = ", ".join(f"{key} = {value}" for key, value in options.items())
    outputs = p.ops(kind, [p.input(IMAGE) for _ in range(count)], [IMAGE], F32, listed)
    check(rewrite, outputs, IMAGE, True)


def test_quantized_arithmetic_needs_no_size(p, check):
    x, y = p.input(IMAGE, I8), p.input(IMAGE, I8)
    check("quantized_sub_to_add", [p.op("sub", [x, y], IMAGE, I8, **NONE)], IMAGE, True, steps=1)


def test_padv2(p, check):
    operands = [p.input([1, 3]), p.constant([[1, 0], [2, 1]]), p.constant(0.0, F32)]
    check("padv2_to_pad", [p.op("padv2", operands, [2, 6])], [1, 3], True)


def test_a_rank_that_depends_on_the_batch_stops_rewrites(p, check):
    x = p.op("squeeze", [rows(p, [1, 8])], [8], squeeze_dims=[])
    check("log_softmax_to_sum", [p.op("log_softmax", [x], [8])], [1, 8], False)


def test_mediapipe_transpose_convolution(tac_opt, tmp_path):
    rng, model = np.random.default_rng(0), Model()
    graph = model.main
    x, y = graph.input([1, 4, 6, 3]), graph.tensor([1, 9, 19, 2])
    constants = [graph.constant(rng.normal(size=shape)) for shape in [(2, 3, 4, 3), (2,)]]
    op = graph.operator("Convolution2DTransposeBias", [x, *constants], [y])
    op.customOptions = np.array([2, 3, 2], np.int32).view(np.uint8)
    graph.returns(y)
    before, after = model.save(tmp_path / "m.tflite"), tmp_path / "after.tflite"
    tac_opt(before, "--decompose=transpose_bias_to_transpose_conv", "-o", after)
    for shape in ([1, 4, 6, 3], [2, 4, 6, 3], [1, 6, 4, 3]):
        # Only XNNPACK has a kernel for the custom op.
        [expected] = results_at(before, "xnnpack", shape)
        for kernels in KERNELS:
            np.testing.assert_allclose(results_at(after, kernels, shape)[0], expected, atol=1e-4)


SIZE = "%shape = decomp.shape %x\n%n = decomp.get_element %shape, AXIS -> i64\n"
SUM = '%sum = decomp.op "sum"(%x, %axes) {keep_dims = true}\n'
DIVIDE = '%count = decomp.tensor %n : i64 like %x\n%y = decomp.op "div"(%sum, %count)'
BY_EIGHT = "%n = arith.constant 8 : i64\n" + SUM + DIVIDE
RESHAPE = (
    SIZE + SUM + DIVIDE.replace("%y", "%mean") + '\nSIZES\n%y = decomp.op "reshape"(%mean, %c)'
)
OF_RESULT = "%r = decomp.result 0\n%sizes = decomp.shape %r\n%c = decomp.tensor %sizes"
IS_ONE = '%one = decomp.equal %n : i64, 1\ndecomp.require %one, "one row"\n'


@pytest.mark.parametrize(
    ("source", "body", "when", "applies"),
    [
        ("rows", SIZE.replace("AXIS", "1") + SUM + DIVIDE, "true", True),
        ("input", SIZE.replace("AXIS", "1") + SUM + DIVIDE, "true", False),
        ("rows", RESHAPE.replace("AXIS", "1").replace("SIZES", OF_RESULT), "true", True),
        ("rows", RESHAPE.replace("AXIS", "1").replace("SIZES", "%c = decomp.tensor [1, 1]"), "true", False),  # noqa: E501
        ("rows", (SIZE.replace("AXIS", "0") + IS_ONE).replace("%n", "%b") + BY_EIGHT, "true", False),  # noqa: E501
        ("rows", BY_EIGHT, "input.shape[1] == 8", True),
        ("input", BY_EIGHT, "input.shape[1] == 8", False),
        ("rows", BY_EIGHT, "input.elements == 8", False),
        ("input", "%t = decomp.cast %x : !decomp.tensor to tensor<?x8xf32>\n" + BY_EIGHT, "true", False),  # noqa: E501
    ],
)  # fmt: skip
def test_a_file_that_reads_sizes(p, check, tmp_path, source, body, when, applies):
    (tmp_path / "lib.mlir").write_text(
        f"""decomp.func @f(%x: tensor, %axes: tensor) -> tensor
            attributes {{builtin = "mean", when = "{when}"}} {{\n{body}\ndecomp.return %y\n}}"""
    )
    x = rows(p, [1, 8]) if source == "rows" else p.input([1, 8])
    check("lib.mlir", [mean(p, x, [1], [1, 1], keeps=True)], [1, 8], applies)


def test_rewrites_of_new_ops_know_which_sizes_can_change(tac_opt, tmp_path, p):
    """The device takes a concatenation only at rank 4, so the pack is rewritten twice."""
    x = rows(p, [1, 4])
    (tmp_path / "in.mlir").write_text(
        p.text([p.op("pack", [x, x], [1, 2, 4], axis=1, values_count=2)])
    )
    tac_opt("in.mlir", "-o", "before.tflite")
    npu = {"ops": {"reshape": {}, "concatenation": {"min_rank": 4}}}
    devices = [
        {"name": "CPU", "target": "cpu", "cost_model": {"default": {"fixed_us": 1000}}},
        {"name": "NPU", "target": npu, "cost_model": {"default": {"fixed_us": 1}}},
    ]
    links = [{"between": ["CPU", "NPU"], "latency_us": 1}]
    tac_opt.plan("before.tflite", {"version": 1, "host": "CPU", "devices": devices, "links": links})
    assert "pack" not in op_kinds(tmp_path / "placed.tflite")
    assert [2, 4] in compare_when_resized(
        tmp_path / "before.tflite", tmp_path / "placed.tflite", [1, 4]
    )
