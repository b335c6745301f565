"""Each rewrite, by running the op and its replacement on the runtime, at fixed sizes."""

import itertools
import random

import numpy as np
import pytest
from contents import op_kinds
from programs import BOOL, F32, I8, I16, I32, I64, U8, Program, outputs_of, quantized

from tac_opt.litert import KERNELS, schema

MOVABLE = [F32, I8, U8, I16, I32, I64, BOOL]
NONE = {"fused_activation_function": "NONE"}
RELU = {"fused_activation_function": "RELU"}


def each(name, values):
    return pytest.mark.parametrize(name, values, ids=lambda v: str(v).replace("!quant.uniform", ""))


@pytest.fixture
def p():
    return Program()


@pytest.fixture
def convert(tac_opt, tmp_path, p):
    def both_forms(rewrite, outputs):
        (tmp_path / "in.mlir").write_text(p.text(outputs, fixed=True))
        tac_opt("in.mlir", "-o", "before.tflite")
        tac_opt("in.mlir", f"-tac-apply-rewrites=names={rewrite}", "-o", "after.tflite")
        return tmp_path / "before.tflite", tmp_path / "after.tflite"

    return both_forms


@pytest.fixture
def check(convert):
    """`steps` is how far integers may differ. Returns the rewritten model."""

    def compare(rewrite, outputs, gives=None, steps=0, rounds=False):
        before, after = convert(rewrite, outputs)
        assert before.read_bytes() != after.read_bytes()
        assert gives is None or op_kinds(after) == gives.split()
        for kernel in KERNELS:
            for old, new in zip(outputs_of(before, kernel), outputs_of(after, kernel), strict=True):
                assert (old.shape, old.dtype) == (new.shape, new.dtype)
                if rounds and old.dtype.kind == "f":
                    np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5)
                else:
                    assert np.abs(old.astype(float) - new).max() <= steps
        return after

    return compare


@pytest.fixture
def check_unchanged(convert):
    def compare(rewrite, outputs):
        before, after = convert(rewrite, outputs)
        assert before.read_bytes() == after.read_bytes()

    return compare


def highest_rank(path):
    graph = schema.Model.GetRootAs(path.read_bytes()).Subgraphs(0)
    return max(graph.Tensors(i).ShapeLength() for i in range(graph.TensorsLength()))


@each("element", MOVABLE)
@each(
    "case",
    [
        ([1, 3, 1, 2], [], [3, 2]),
        ([1, 3, 1, 2], [-2], [1, 3, 2]),
        ([None, 1, 1, 4], [1, 2], [None, 4]),
        ([1, 1], [], []),
    ],
)
def test_squeeze(p, check, element, case):
    shape, axes, result = case
    y = p.op("squeeze", [p.input(shape, element)], result, element, squeeze_dims=axes)
    check("squeeze_to_reshape", [y], "reshape")


def test_squeeze_of_every_unit_axis_stays_if_a_size_is_open(p, check_unchanged):
    y = p.op("squeeze", [p.input([None, 1, 4])], [None, 4], squeeze_dims=[])
    check_unchanged("squeeze_to_reshape", [y])


def test_squeeze_with_a_stale_result_shape_stays(p, check_unchanged):
    # Only an op with a version, as from a file, may state a shape that it does not give.
    stale = "squeeze_dims = [0], tfl.version = 1 : i32"
    y = p.op("squeeze", [p.input([1, 4])], [5], properties=stale)
    check_unchanged("squeeze_to_reshape", [y])


@each("element", [F32, I8, I32])
@each("case", [(0, [1, None, 3]), (-1, [None, 3, 1]), (-2, [None, 1, 3]), (2, [None, 3, 1])])
def test_expand_dims(p, check, element, case):
    axis, result = case
    y = p.op("expand_dims", [p.input([None, 3], element), p.constant(axis)], result, element)
    check("expand_dims_to_reshape", [y], "reshape")


def test_two_dynamic_sizes_fit_no_reshape(p, check_unchanged):
    y = p.op("expand_dims", [p.input([None, None]), p.constant(0)], [1, None, None])
    check_unchanged("expand_dims_to_reshape", [y])


@each("element", MOVABLE[:-1])
@each("axis", [0, 1, 2, -1, -2, -3])
@each("shape", [[2, 4], [None, 4]])
def test_pack(p, check, element, axis, shape):
    result = list(shape)
    result.insert(axis % 3, 3)
    parts = [p.input(shape, element) for _ in range(3)]
    y = p.op("pack", parts, result, element, axis=axis, values_count=3)
    assert "pack" not in op_kinds(check("pack_to_concatenation", [y]))


def test_pack_of_scalars_and_a_constant(p, check):
    y = p.op("pack", [p.input([], I32), p.constant(7)], [2], I32, axis=0, values_count=2)
    check("pack_to_concatenation", [y], "reshape concatenation")


@each("rewrite", ["unpack_to_slices", "unpack_to_split"])
@each("element", [F32, I8, U8, I16, I32])
@each("case", [([3], 0), ([2, 3, 4], 1), ([2, 3, 4], -1), ([5, 3, 4], -2), ([2, 3, 4], -3)])
def test_unpack(p, check, rewrite, element, case):
    shape, axis = case
    part = list(shape)
    count = part.pop(axis)
    parts = p.ops(
        "unpack", [p.input(shape, element)], [part] * count, element, axis=axis, num=count
    )
    assert "unpack" not in op_kinds(check(rewrite, parts))


@each("element", [F32, I8, U8, I16, I32])
@each("axis", [1, -1, -2])
def test_split_of_a_shape_that_does_not_show_the_axis(p, check, element, axis):
    part = [4, 4, 4]
    part[axis] = 2
    operands = [p.constant(axis), p.input([4, 4, 4], element)]
    parts = p.ops("split", operands, [part] * 2, element, num_splits=2)
    check("split_to_slices", parts, "slice slice")


@each("element", [F32, I8])
def test_split_v(p, check, element):
    operands = [p.input([2, 7], element), p.constant([2, -1, 1]), p.constant(-1)]
    parts = p.ops("split_v", operands, [[2, 2], [2, 4], [2, 1]], element, num_splits=3)
    check("split_to_slices", parts, "slice slice slice")


def test_split_along_a_dynamic_dimension_stays(p, check_unchanged):
    operands = [p.input([None, 2]), p.constant([1, -1]), p.constant(0)]
    parts = p.ops("split_v", operands, [[1, 2], [None, 2]], F32, num_splits=2)
    check_unchanged("split_to_slices", parts)


def test_split_beside_a_dynamic_dimension_gives_strided_slices(p, check):
    operands = [p.input([None, 2]), p.constant([1, -1]), p.constant(1)]
    parts = p.ops("split_v", operands, [[None, 1]] * 2, F32, num_splits=2)
    check("split_to_slices", parts, "strided_slice strided_slice")


def test_split_into_another_scale_stays(p, check_unchanged):
    operands = [p.input([4], I8), p.constant([1, 3]), p.constant(0)]
    parts = p.ops("split_v", operands, [[1], [3]], quantized("i8", 0.1), num_splits=2)
    check_unchanged("split_to_slices", parts)


def test_an_dynamic_size_keeps_its_axis_among_sizes_of_one(p, check):
    x = p.input([None, 3, 1, 8])
    parts = p.ops("unpack", [x], [[None, 1, 8]] * 3, F32, axis=1, num=3)
    head = dense(p, "f32", [None, 1, 1, 6], [None, 1, 1, 4])
    check("unpack_to_split,fully_connected_to_conv", [*parts, head], rounds=True)


def strided(p, x, start, stop, shape, element=F32, strides=(1, 1, 1), **masks):
    options = {f"{m}_mask": masks.get(m, 0) for m in ("begin", "end", "ellipsis", "new_axis")}
    operands = [x, p.constant(start), p.constant(stop), p.constant(strides)]
    shrink = masks.get("shrink", 0)
    return p.op("strided_slice", operands, shape, element, shrink_axis_mask=shrink, **options)


@each("element", [F32, I8, BOOL])
def test_strided_slice(p, check, element):
    x = p.input([3, 5, 6], element)
    batch = {"begin": 1, "end": 1}
    outputs = [
        strided(p, x, [0, -1, 1], [0, 0, 99], [3, 5], element, shrink=2, **batch),
        strided(p, x, [0, -4, -99], [0, -1, 2], [3, 3, 2], element, **batch),
    ]
    check("strided_slice_to_slice", outputs, "slice reshape slice")


def test_strided_slice_with_a_step_stays(p, check_unchanged):
    y = strided(p, p.input([1, 4, 4]), [0, 0, 0], [1, 4, 4], [1, 2, 4], strides=[1, 2, 1])
    check_unchanged("strided_slice_to_slice", [y])


@each("element", [F32, U8])
def test_low_ranks_are_padded(p, check, element):
    x = p.input([None, 6], element)
    part = p.op("slice", [x, p.constant([0, 2]), p.constant([-1, 3])], [None, 3], element)
    y = p.op("concatenation", [part, x], [None, 9], element, axis=-1, **NONE)
    after = check("slice_to_rank_4,concatenation_to_rank_4", [y])
    assert highest_rank(after) == 4


def permutations():
    rng = random.Random(0)
    chosen = [(4, 3, 2, 1, 0), (0, 1, 2, 3, 4), (1, 3, 0, 4, 2), (5, 3, 1, 4, 2, 0)]
    return chosen + rng.sample(list(itertools.permutations(range(6))), 12)


@each("order", permutations())
@each("case", [(F32, [2, 3, 4, 5, 2, 3]), (I8, [1, 3, 1, 5, 2, 4])])
def test_transposes_of_high_rank(p, check, order, case):
    element, shape = case[0], case[1][: len(order)]
    count = int(np.prod(shape))
    x = p.op("reshape", [p.input([count], element), p.constant(shape)], shape, element)
    negative = [axis - len(order) if axis % 2 else axis for axis in order]
    x = p.op("transpose", [x, p.constant(negative)], [shape[a] for a in order], element)
    y = p.op("reshape", [x, p.constant([count])], [count], element)
    assert highest_rank(check("collapse_to_rank_4", [y])) == 4


@each("element", [F32, I8])
@each("axis", [2, -2, -1])
def test_upsampling_by_pack(p, check, element, axis):
    x, shape = p.input([1, 3, 4, 5], element), [1, 3, 4, 5]
    shape.insert(axis % 5, 2)
    x = p.op("pack", [x, x], shape, element, axis=axis, values_count=2)
    y = p.op("reshape", [x, p.constant([1, 6, 4, 5])], [1, 6, 4, 5], element)
    assert highest_rank(check("collapse_to_rank_4", [y])) == 4


@each("case", [(5, "slice"), (None, "strided_slice")])
def test_heads_taken_from_one_tensor_of_high_rank(p, check, case):
    n, kind = case
    x = p.op("reshape", [p.input([n, 4, 24]), p.constant([-1, 4, 3, 2, 4])], [n, 4, 3, 2, 4])
    x = p.op("transpose", [x, p.constant([2, 0, 3, 1, 4])], [3, n, 2, 4, 4])
    after = check(
        "collapse_to_rank_4", p.ops("unpack", [x], [[n, 2, 4, 4]] * 3, F32, axis=0, num=3)
    )
    assert (highest_rank(after), op_kinds(after).count(kind)) == (4, 3)


def test_a_returned_tensor_keeps_its_high_rank(p, check):
    x = p.op("reshape", [p.input([24]), p.constant([1, 2, 3, 2, 2])], [1, 2, 3, 2, 2])
    y = p.op("transpose", [x, p.constant([0, 2, 1, 3, 4])], [1, 3, 2, 2, 2])
    check("collapse_to_rank_4", [x, y], "reshape reshape transpose reshape")


@each("case", [(F32, 0.0), (I8, -3), (U8, 120), (I32, 0)])
def test_padv2(p, check, case):
    element, zero = case
    operands = [p.input([2, 3], element), p.constant([[1, 0], [2, 1]]), p.constant(zero, element)]
    check("padv2_to_pad", [p.op("padv2", operands, [3, 6], element)], "pad")


@each("case", [(F32, -0.0), (F32, 1.0), (I8, 0)])
def test_padv2_with_another_value_stays(p, check_unchanged, case):
    element, fill = case
    operands = [p.input([2, 3], element), p.constant([[1, 0], [2, 1]]), p.constant(fill, element)]
    check_unchanged("padv2_to_pad", [p.op("padv2", operands, [3, 6], element)])


@each("element", [F32, I8, I32])
@each("case", [(4, 3), (7, 3), (11, 4)])
def test_concatenation_in_groups(p, check, element, case):
    count, ops = case
    parts = [p.input([2, 1 + part % 2], element) for part in range(count)]
    y = p.op("concatenation", parts, [2, count + count // 2], element, axis=-1, **NONE)
    check("concatenation_in_groups", [y], "concatenation " * ops)


@each("element", [F32, I8])
def test_select(p, check, element):
    operands = [p.input([3, 3], BOOL), p.input([3, 3], element), p.input([3, 3], element)]
    check("select_to_select_v2", [p.op("select", operands, [3, 3], element)], "select_v2")


@each("case", [("relu_0_to_1", "minimum", "relu minimum"), ("relu_n1_to_1", "mul", "mul")])
def test_clamps(p, check, case):
    kind, last, gives = case
    check(f"{kind}_to_{last}", [p.op(kind, [p.input([99])], [99])], gives)


@each("case", [(F32, U8), (U8, quantized("u8", 0.03, 7))])
def test_quantize_through_int8(p, check, case):
    y = p.op("quantize", [p.input([900], case[0])], [900], case[1])
    check("quantize_through_int8", [y], "quantize quantize", steps=1)


def test_relu6_at_result_scale(p, check):
    y = p.op("relu6", [p.input([900], I8)], [900], quantized("i8", 0.021, -128))
    check("quantized_relu6_at_result_scale", [y], "quantize relu6", steps=1)


@each("element", [F32, I8, U8])
@each("kind", ["add", "mul", "sub"])
def test_align_ranks(p, check, element, kind):
    x = p.op(
        kind, [p.input([3, 4], element), p.input([2, 3, 4], element)], [2, 3, 4], element, **RELU
    )
    y = p.op(kind, [x, p.constant([1, 2, 3, 4], element)], [2, 3, 4], element, **NONE)
    check("align_ranks", [y], f"reshape {kind} {kind}")


WEIGHTED = {
    "f32": (F32, F32, F32),
    "u8": (U8, quantized("u8", 0.01, 131), quantized("u8", 0.37, 100)),
    "i8": (I8, quantized("i8", 0.01), quantized("i8", 0.37, 5)),
    "per_axis": (I8, "!quant.uniform<i8:f32:0, {0.01,0.013,0.002,0.02}>", quantized("i8", 0.37)),
    "i16": (I16, quantized("i8", 0.01), quantized("i16", 0.0037)),
}


def dense(p, types, shape, result, bias=None, weights=None, **options):
    data, stored, computed = WEIGHTED[types]
    low, high = (0, 255) if types == "u8" else (-1, 1) if types == "f32" else (-127, 127)
    weights = weights or p.constant(np.random.default_rng(1).uniform(low, high, (4, 6)), stored)
    options = {"keep_num_dims": len(result) != 2, "weights_format": "DEFAULT", **NONE, **options}
    operands = [p.input(shape, data), weights, *([bias] if bias else [])]
    return p.op("fully_connected", operands, result, computed, **options)


@each("types", list(WEIGHTED)[:-1])
@each("is_listed", [False, True])
def test_zero_bias(p, check, types, is_listed):
    y = dense(p, types, [5000, 6], [5000, 4], p.absent() if is_listed else None)
    check("add_zero_bias", [y], "fully_connected")


def test_zero_bias_would_change_how_16_bits_are_rounded(p, check_unchanged):
    check_unchanged("add_zero_bias", [dense(p, "i16", [5, 6], [5, 4])])


def test_zero_bias_makes_a_convolution_run_on_the_built_in_kernels(p, convert):
    window = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}
    operands = [p.input([1, 3, 3, 2]), p.constant(np.full((4, 1, 1, 2), 2), F32), p.absent()]
    y = p.op("conv_2d", operands, [1, 3, 3, 4], padding="VALID", **window, **NONE)
    _, after = convert("add_zero_bias", [y, operands[0]])
    result, x = outputs_of(after)
    np.testing.assert_allclose(result, np.repeat(2 * x.sum(3, keepdims=True), 4, 3), rtol=1e-6)


SHAPES = [([5, 6], [5, 4]), ([None, 2, 6], [None, 2, 4]), ([2, 3, 2], [2, 4]), ([6], [1, 4])]


@each("case", SHAPES)
def test_fully_connected(p, check, case):
    y = dense(p, "f32", *case, p.constant([1, -2, 3, 4], F32), **RELU)
    check("fully_connected_to_conv", [y], "reshape conv_2d reshape", rounds=True)


def test_fully_connected_keeps_half_precision_weights_constant(p, check):
    stored = p.constant(np.arange(24).reshape(4, 6) / 8, "f16")
    y = dense(p, "f32", [5, 6], [5, 4], weights=p.op("dequantize", [stored], [4, 6]))
    check("fully_connected_to_conv", [y], "reshape dequantize conv_2d reshape", rounds=True)


def test_shuffled_weights_stay(p, check_unchanged):
    y = dense(p, "u8", [5, 6], [5, 4], weights_format="SHUFFLED4x16INT8")
    check_unchanged("quantized_fully_connected_to_conv", [y])


@each("types", list(WEIGHTED)[1:])
def test_quantized_fully_connected(p, check, types):
    y = dense(p, types, [500, 6], [500, 4])
    check("quantized_fully_connected_to_conv", [y], "reshape conv_2d reshape", steps=1)


@each("element", [F32, I32])
def test_sub(p, check, element):
    y = p.op("sub", [p.input([4, 5], element), p.input([5], element)], [4, 5], element, **RELU)
    check("sub_to_add", [y], "mul add")


@each("element", [F32, I32])
def test_squared_difference(p, check, element):
    operands = [p.input([4, 5], element), p.constant([1, 2, 3, 4, 5], element)]
    y = p.op("squared_difference", operands, [4, 5], element)
    check("squared_difference_to_mul", [y], "sub mul")


@each("element", [I8, U8])
def test_quantized_sub(p, check, element):
    y = p.op("sub", [p.input([900], element), p.input([900], element)], [900], element, **NONE)
    check("quantized_sub_to_add", [y], "mul add", steps=1)


def test_quantized_squared_difference(p, check):
    result = quantized("i8", 0.4, -128)
    y = p.op("squared_difference", [p.input([900], I8), p.input([900], I8)], [900], result)
    check("quantized_squared_difference_to_mul", [y], "sub mul", steps=3)


def mean(p, shape, axes, result, element=F32, computed=None):
    keeps = len(shape) == len(result)
    operands = [p.input(shape, element), p.constant(axes)]
    return p.op("mean", operands, result, computed or element, keep_dims=keeps)


@each("element", [F32, I8, U8])
@each("case", [([1, 2], [None, 1, 1, 3]), ([-2, -3], [None, 3])])
def test_mean_to_pool(p, check, element, case):
    name = "mean_to_average_pool" if element == F32 else "quantized_mean_to_average_pool"
    after = check(name, [mean(p, [None, 5, 7, 3], *case, element)], steps=1, rounds=True)
    assert op_kinds(after)[0] == "average_pool_2d"


def test_mean_of_an_open_window_stays(p, check_unchanged):
    check_unchanged("mean_to_average_pool", [mean(p, [1, None, 7, 3], [1, 2], [1, 3])])


@each("element", [F32, I8])
@each("case", [([1, 2], [2, 1, 1, 3]), ([-2, 0], [12, 3]), ([-3], [2, 7, 3])])
def test_mean_in_two_steps(p, check, element, case):
    name = "mean_in_two_steps" if element == F32 else "quantized_mean_in_two_steps"
    after = check(name, [mean(p, [2, 12, 7, 3], *case, element)], steps=1, rounds=True)
    assert op_kinds(after).count("mean") == 2


def test_mean_then_quantize(p, check):
    y = mean(p, [2, 4, 4, 30], [1, -2], [2, 30], I8, quantized("i8", 0.03, 4))
    check("quantized_mean_then_quantize", [y], "mean quantize", steps=2)


@each("types", list(WEIGHTED)[1:4])
def test_quantized_to_float(p, check, types):
    scales = "0, {0.0005,0.00065,0.0001,0.001}" if types == "per_axis" else None
    element = f"!quant.uniform<i32:f32:{scales}>" if scales else quantized("i32", 0.0005)
    y = dense(p, types, [40, 6], [40, 4], p.constant([900, -2000, 3, 40], element))
    check("quantized_to_float", [y], "dequantize dequantize fully_connected quantize", steps=1)


@each(
    "rewrite",
    ["sub_to_add", "mean_to_average_pool", "mean_in_two_steps", "fully_connected_to_conv"],
)
def test_default_rewrites_leave_quantized_arithmetic_alone(p, check_unchanged, rewrite):
    x = p.input([4], I8)
    outputs = [p.op("sub", [x, x], [4], I8, **NONE), mean(p, [1, 4, 4, 2], [1, 2], [1, 2], I8)]
    check_unchanged(rewrite, [*outputs, dense(p, "i8", [5, 6], [5, 4])])
