"""The GPU and NNAPI targets, on ops at each side of a limit in their delegate's source."""

import re

import numpy as np
import pytest
from programs import BOOL, F32, I8, I32, I64, U8, Program, quantized

IMAGE = [1, 6, 6, 8]
NONE = {"fused_activation_function": "NONE"}
STRIDES = {"padding": "SAME", "stride_h": 1, "stride_w": 1}
CONV = {**STRIDES, **NONE, "dilation_h_factor": 1, "dilation_w_factor": 1}
FC = {**NONE, "keep_num_dims": False, "weights_format": "DEFAULT"}
MASKS = dict.fromkeys(
    ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"], 0
)
AGAIN, ABSENT = object(), object()


def given(shape, element=F32):
    return lambda p: p.input(shape, element)


def ones(shape, element=F32):
    return lambda p: p.constant(np.ones(shape), element)


def ints(values, element=I32):
    return lambda p: p.constant(values, element)


def dequantized(shape, element):
    return lambda p: p.op("dequantize", [p.constant(np.ones(shape), element)], shape)


def op(kind, operands, shape, element=F32, results=1, **options):
    """`AGAIN` repeats the operand before it."""

    def build(p):
        values = []
        for make in operands:
            values.append(
                values[-1] if make is AGAIN else p.absent() if make is ABSENT else make(p)
            )
        return p.ops(kind, values, [shape] * results, element, **options)[0]

    build.kind = kind
    return build


def read_by(make, kind, uses):
    """The op is still the one that is judged."""

    def build(p):
        value = make(p)
        return p.op(kind, [value] * uses, IMAGE, **(NONE if uses > 1 else {}))

    build.kind = make.kind
    return build


def strided(shape, begin, end, strides, result, **masks):
    operands = [given(shape), ints(begin), ints(end), ints(strides)]
    return op("strided_slice", operands, result, **MASKS | masks)


def conv(*operands):
    return op("conv_2d", operands, IMAGE, **CONV)


def depthwise(weights, bias, multiplier=1):
    shape = [1, 6, 6, 8 * multiplier]
    return op("depthwise_conv_2d", [X, weights, bias], shape, **CONV, depth_multiplier=multiplier)


def select(condition, x, y, shape=IMAGE):
    return op("select_v2", [condition, x, y], shape)


def prelu(alpha):
    return op("prelu", [X, alpha], IMAGE)


X, MASK, FILTER, BIAS = given(IMAGE), given(IMAGE, BOOL), ones([8, 3, 3, 8]), ones([8])
TO_FLOAT = op("cast", [op("less", [X, X], IMAGE, BOOL)], IMAGE)
BATCH = [2, 6, 6, 8]

# For each rule: words of its reason, an op that it accepts, and one that it refuses.
GPU = [
    (
        "input that is not constant",
        conv(X, given([8, 3, 3, 8]), BIAS),
        conv(ones(IMAGE), given([8, 3, 3, 8]), BIAS),
    ),
    ("input that is not constant", op("relu", [X], IMAGE), op("relu", [ones(IMAGE)], IMAGE)),
    (
        "input that is not constant",
        op("softmax", [X], IMAGE, properties="beta = 1.0 : f32"),
        op("softmax", [ones(IMAGE)], IMAGE, properties="beta = 1.0 : f32"),
    ),
    (
        "input that is not constant",
        op("mul", [X, AGAIN], IMAGE, **NONE),
        op("mul", [ones(IMAGE), ones(IMAGE)], IMAGE, **NONE),
    ),
    ("a constant bias", conv(X, FILTER, dequantized([8], "f16")), conv(X, FILTER, given([8]))),
    (
        "a constant bias",
        op("fully_connected", [given([1, 8]), ones([8, 8]), ABSENT], [1, 8], **FC),
        op("fully_connected", [given([1, 8]), ones([8, 8]), given([8])], [1, 8], **FC),
    ),
    (
        "if it is grouped",
        conv(X, dequantized([8, 3, 3, 4], "f16"), BIAS),
        conv(X, dequantized([8, 3, 3, 4], I8), BIAS),
    ),
    (
        "one bias for each",
        depthwise(ones([1, 3, 3, 8]), BIAS),
        depthwise(ones([1, 3, 3, 8]), ABSENT),
    ),
    (
        "depth_multiplier is over 1",
        depthwise(given([1, 3, 3, 8]), BIAS),
        depthwise(given([1, 3, 3, 16]), ones([16]), 2),
    ),
    (
        "operand 0 is not constant",
        op("transpose_conv", [ints(IMAGE), FILTER, X], IMAGE, **STRIDES),
        op("transpose_conv", [op("shape", [X], [4], I32), FILTER, X], IMAGE, **STRIDES),
    ),
    (
        "a batch of 1 in a constant",
        op("div", [given(BATCH), ones(IMAGE)], BATCH, **NONE),
        op("div", [given(BATCH), ones(BATCH)], BATCH, **NONE),
    ),
    (
        "two different tensors",
        op("add", [X, AGAIN], IMAGE, **NONE),
        op("maximum", [X, AGAIN], IMAGE),
    ),
    (
        "two different tensors",
        op("batch_matmul", [given([1, 4, 4])] * 2, [1, 4, 4]),
        op("batch_matmul", [given([1, 4, 4]), AGAIN], [1, 4, 4]),
    ),
    (
        "a broadcast between ranks",
        op("add", [given([2, 6, 2, 8]), given([2, 8])], [2, 6, 2, 8], **NONE),
        op("add", [given([2, 6, 6, 8]), given([6, 8])], BATCH, **NONE),
    ),
    ("a constant alpha", prelu(ones([1, 1, 8])), prelu(given([8]))),
    ("an alpha for each channel", prelu(ones([8])), prelu(ones([]))),
    ("an alpha for each channel", prelu(ones([6, 6, 8])), prelu(ones([6, 1, 8]))),
    ("an alpha for each channel", prelu(ones(IMAGE)), prelu(ones([6, 8]))),
    (
        "exclusive is true",
        op("cumsum", [X, ints(3)], IMAGE),
        op("cumsum", [X, ints(3)], IMAGE, exclusive=True),
    ),
    (
        "axis that is not negative",
        op("cumsum", [X, ints(0)], IMAGE),
        op("cumsum", [X, ints(-1)], IMAGE),
    ),
    (
        "constants of rank 4",
        op("concatenation", [X, ones(IMAGE)], BATCH, axis=0, **NONE),
        op("concatenation", [given([1, 8]), ones([1, 8])], [2, 8], axis=0, **NONE),
    ),
    (
        "inputs that are not constant",
        op("pack", [given([8])] * 2, [2, 8], axis=0, values_count=2),
        op("pack", [given([8]), ones([8])], [2, 8], axis=0, values_count=2),
    ),
    (
        "different tensors as its inputs",
        op("pack", [given([8]), AGAIN], [2, 8], axis=0, values_count=2),
        op("pack", [given([8]), AGAIN], [8, 2], axis=1, values_count=2),
    ),
    (
        "operand 0 is not constant",
        op("split", [ints(0), given(BATCH)], IMAGE, results=2, num_splits=2),
        op("split", [given([], I32), given(BATCH)], IMAGE, results=2, num_splits=2),
    ),
    (
        "rank 1 of operand 0",
        op("transpose", [given([2, 3]), ints([1, 0])], [3, 2]),
        op("transpose", [given([3]), ints([0])], [3]),
    ),
    (
        "positive strides",
        strided(IMAGE, [0] * 4, IMAGE, [1, 2, 4, 1], [1, 3, 2, 8]),
        strided(IMAGE, [0] * 4, [0] * 4, [1, 1, -1, 1], IMAGE, begin_mask=15, end_mask=15),
    ),
    (
        "within the input",
        strided(IMAGE, [0, 0, 0, -6], [1, 6, -1, 99], [1] * 4, [1, 6, 5, 6], end_mask=8),
        strided(IMAGE, [0, 0, 0, 2], [1, 6, 6, 99], [1] * 4, [1, 6, 6, 6]),
    ),
    (
        "within the input",
        strided(IMAGE, [0, 0, 0, -8], IMAGE, [1] * 4, IMAGE),
        strided(IMAGE, [0, 0, 0, -9], IMAGE, [1] * 4, IMAGE),
    ),
    (
        "the whole first axis",
        strided([2, 6, 8], [0] * 3, [0, 3, 8], [1] * 3, [2, 3, 8], end_mask=1),
        strided([2, 6, 8], [0] * 3, [1, 6, 8], [1] * 3, [1, 6, 8]),
    ),
    (
        "operand 2 is not constant",
        op("padv2", [X, ints([[0, 0]] * 4), ones([])], IMAGE),
        op("padv2", [X, ints([[0, 0]] * 4), given([1, 1, 1])], IMAGE),
    ),
    (
        "fill value that is stored as f32",
        op("pad", [given(IMAGE, I8), ints([[0, 0]] * 4)], IMAGE, I8),
        op("padv2", [given(IMAGE, I8), ints([[0, 0]] * 4), ones([], I8)], IMAGE, I8),
    ),
    (
        "a table that is not constant",
        op("gather", [given([9, 8]), ints([1, 2])], [2, 8], axis=0),
        op("gather", [ones([9, 8]), given([2], I32)], [2, 8], axis=0),
    ),
    ("neither constant nor a scalar", select(MASK, X, X), select(ones(IMAGE, BOOL), X, X)),
    (
        "branches of the result's shape",
        select(MASK, ones([1]), X),
        select(MASK, ones([1, 1, 1]), X),
    ),
    (
        "constant branches of one element",
        select(given([2, 3, 4], BOOL), ones([]), ones([2, 3, 4]), [2, 3, 4]),
        select(given([2, 3, 4], BOOL), ones([2, 3, 4]), ones([]), [2, 3, 4]),
    ),
    ("different tensors as its branches", select(MASK, X, X), select(MASK, X, AGAIN)),
    (
        "broadcasts to the result",
        op("select", [given([4], BOOL), given([4, 2, 4]), given([4, 2, 4])], [4, 2, 4]),
        op("select", [given([3], BOOL), given([3, 2, 4]), given([3, 2, 4])], [3, 2, 4]),
    ),
    (
        "neither constant nor a scalar",
        op("one_hot", [given([3], I32), ints(4), ones([]), ones([])], [3, 4], axis=-1),
        op("one_hot", [ints([1, 2, 3]), ints(4), ones([]), ones([])], [3, 4], axis=-1),
    ),
    ("one op reads once", read_by(TO_FLOAT, "neg", 1), TO_FLOAT),
    ("one op reads once", read_by(TO_FLOAT, "abs", 1), read_by(TO_FLOAT, "mul", 2)),
    (
        "rank 4 in an 8-bit constant",
        op("add", [X, dequantized(IMAGE, I8)], IMAGE, **NONE),
        op("add", [X, dequantized([8], I8)], IMAGE, **NONE),
    ),
]

WIDE = [1, *IMAGE]
NNAPI = [
    ("rank 5", op("div", [X, X], IMAGE, **NONE), op("div", [given(WIDE)] * 2, WIDE, **NONE)),
    (
        "rank 5",
        op("unpack", [given(BATCH)], IMAGE[1:], results=2, num=2, axis=0),
        op("unpack", [given(WIDE)], IMAGE, num=1, axis=0),
    ),
    (
        "type i64",
        op("expand_dims", [given(IMAGE, I32), ints(0)], WIDE, I32),
        op("expand_dims", [X, ints(0, I64)], WIDE),
    ),
    (
        "type i64",
        op("slice", [given([8], I32), ints([0]), ints([2])], [2], I32),
        op("slice", [given([8]), ints([0], I64), ints([2], I64)], [2]),
    ),
    (
        "type i64",
        op("tile", [given([8], I32), ints([2])], [16], I32),
        op("tile", [given([8]), ints([2], I64)], [16]),
    ),
    (
        "type i64",
        op("less", [given([8], I32)] * 2, [8], BOOL),
        op("less", [given([8], I64)] * 2, [8], BOOL),
    ),
    (
        "type i64",
        op("maximum", [given([8], I32)] * 2, [8], I32),
        op("maximum", [given([8], I64)] * 2, [8], I64),
    ),
    (
        "type i64",
        op("gather", [given([8], I32), ints([2])], [1], I32, axis=0),
        op("gather", [given([8]), ints([2], I64)], [1], axis=0),
    ),
    (
        "type i64",
        op("pad", [given([8]), ints([[1, 1]])], [10]),
        op("pad", [given([8]), ints([[1, 1]], I64)], [10]),
    ),
    (
        "type u8",
        op("pack", [given([8], I8)] * 2, [2, 8], I8, axis=0, values_count=2),
        op("pack", [given([8], U8)] * 2, [2, 8], U8, axis=0, values_count=2),
    ),
    (
        "type u8",
        op("l2_pool_2d", [X], IMAGE, **STRIDES, **NONE, filter_height=2, filter_width=2),
        op(
            "l2_pool_2d",
            [given(IMAGE, U8)],
            IMAGE,
            U8,
            **STRIDES,
            **NONE,
            filter_height=2,
            filter_width=2,
        ),
    ),
    ("type i8", op("rsqrt", [X], IMAGE), op("rsqrt", [given(IMAGE, I8)], IMAGE, I8)),
    ("type i8", op("neg", [given([8], I32)], [8], I32), op("neg", [given([8], I8)], [8], I8)),
    (
        "type i32",
        op("reduce_max", [given([8], I8), ints([0])], [], I8, keep_dims=False),
        op("reduce_max", [given([8], I32), ints([0])], [], I32, keep_dims=False),
    ),
    (
        "not a scalar",
        op("mean", [given([8]), ints([0])], [1], keep_dims=True),
        op("mean", [given([8]), ints([0])], [], keep_dims=False),
    ),
    (
        "not a scalar",
        op("reduce_any", [given([8], BOOL), ints([0])], [1], BOOL, keep_dims=True),
        op("reduce_any", [given([8], BOOL), ints([0])], [], BOOL, keep_dims=False),
    ),
    (
        "i32 or constant",
        op("arg_max", [given([2, 8], I32), ints(1, I64)], [2], I32),
        op("arg_max", [given([2, 8]), given([], I64)], [2], I32),
    ),
    (
        "the branches' shape",
        op("select", [MASK, X, X], IMAGE),
        op("select", [given([1], BOOL), X, X], IMAGE),
    ),
    (
        "no cropping",
        op(
            "batch_to_space_nd", [given(BATCH), ints([2, 1]), ints([[0, 0], [0, 0]])], [1, 12, 6, 8]
        ),
        op(
            "batch_to_space_nd", [given(BATCH), ints([2, 1]), ints([[1, 0], [0, 0]])], [1, 11, 6, 8]
        ),
    ),
    (
        "operand 2 is not constant",
        op("split_v", [given([8]), ints([4, -1]), ints(0)], [4], results=2, num_splits=2),
        op("split_v", [given([8]), ints([4, -1]), given([], I32)], [4], results=2, num_splits=2),
    ),
    (
        "fits i32",
        op("fill", [ints([2], I64), ints(7, I64)], [2], I64),
        op("fill", [ints([2]), ints(2**40, I64)], [2], I64),
    ),
    (
        "type i8",
        op("embedding_lookup", [given([2], I32), ones([9, 8])], [2, 8]),
        op("embedding_lookup", [given([2], I32), ones([9, 8], quantized("i8"))], [2, 8]),
    ),
]


@pytest.mark.parametrize(
    ("target", "reason", "accepted", "refused"),
    [("gpu-delegate", *rule) for rule in GPU] + [("nnapi", *rule) for rule in NNAPI],
    ids=lambda value: getattr(value, "kind", None),
)
def test_rule(tac_opt, tmp_path, target, reason, accepted, refused):
    config = {"extends": "gpu-phone", "devices": [{"name": "GPU", "target": target}]}

    def refusal_of(build):
        p = Program()
        (tmp_path / "op.mlir").write_text(p.text([build(p)]))
        text = tac_opt("op.mlir", tac_opt.config(config), "--rewrites=off", "-tac-annotate").stdout
        (line,) = re.findall(rf"tfl\.{build.kind}\b.*tac\.supported.*", text)
        return re.search(r"tac\.unsupported = .*|$", line)[0]

    assert not refusal_of(accepted)
    assert reason in refusal_of(refused)
