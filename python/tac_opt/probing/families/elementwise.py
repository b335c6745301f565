"""Builds ops that work on each element, and ops that keep a variable."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tac_opt.model_builder import affine, table
from tac_opt.probing.builder import TYPES, OpBuilder

_COMPARISONS = "equal not_equal less less_equal greater greater_equal"
#: The scale and the int8 zero point that each of these kernels requires of its result.
_FIXED_RANGES = {
    "softmax": (1 / 256, -128),
    "logistic": (1 / 256, -128),
    "tanh": (1 / 128, 0),
    "l2_normalization": (1 / 128, 0),
    "log_softmax": (1 / 16, 127),
}


def _unary_options(b: OpBuilder) -> Any:
    match b.kind:
        case "leaky_relu":
            return table("LeakyReluOptions", alpha=b.pick("alpha", 0.2, 0.0, -0.5, 2.0, 0.001))
        case "softmax":
            return table("SoftmaxOptions", beta=b.pick("beta", 1.0, 0.5, 2.0))
        case "gelu":
            return table("GeluOptions", approximate=b.pick("approximate", False, True))
        case "l2_normalization":
            return table("L2NormOptions")
    return None


def unary(b: OpBuilder) -> None:
    x, shape = b.first_input()
    result = {}
    if b.kind in _FIXED_RANGES and "quantization" in b.typed():
        scale, zero_point = _FIXED_RANGES[b.kind]
        own = affine(scale, zero_point + 128 * (b.dtype == "uint8"))
        result = {"dtype": b.dtype, "quantization": affine(2**-15) if b.dtype == "int16" else own}
    b.finish([x], shape, _unary_options(b), **result)


def convert(b: OpBuilder) -> None:
    # An op that expands a constant is judged with the op that reads it.
    shape = b.shape()
    x = b.input(shape)
    if b.kind == "quantize":
        result = b.result_type(b.pick("result_type", "int8", "uint8", "int16", "int32"))
    else:
        result = {"dtype": "float32"}
    b.finish([x], shape, **result)


def cast(b: OpBuilder) -> None:
    shape = b.shape()
    x = b.input(shape, dtype=b.dtype)
    b.finish(
        [x], shape, dtype=b.pick("result_type", "float32", *(t for t in TYPES if t != "float32"))
    )


def _broadcasting(b: OpBuilder, name: str, shape: list[int]) -> list[int]:
    """Picks a shape that broadcasts with `shape`."""
    ones = [1] * len(shape)
    shapes = {
        "same": shape,
        "scalar": [],
        "one": [1],
        "ones": ones,
        "row": shape[-1:],
        "padded row": [*ones[1:], *shape[-1:]],
        "column": [*shape[:-1], 1],
        "matrix": shape[-2:],
        "unbatched": shape[1:],
        "one batch": [1, *shape[1:]],
        "per batch": [*shape[:1], *ones[2:], *shape[-1:]],
        "no height": [*shape[:1], 1, *shape[2:]],
        "lower column": [*shape[-2:-1], 1],
        "higher rank": [1, *shape],
        "wider": [3 if size == 1 else 1 for size in shape],
    }
    return shapes[b.pick(name, *shapes)]


def binary(b: OpBuilder) -> None:
    x, shape = b.first_input()
    other = _broadcasting(b, "other", shape)
    is_twice = other == shape and b.pick("same_tensor", False, True)
    operands = [
        x,
        x if is_twice else b.data(other, b.pick("constant", b.kind == "prelu", b.kind != "prelu")),
    ]
    if b.pick("swapped", False, True):
        operands.reverse()
    options = None
    if b.kind in ("add", "sub", "mul", "div"):
        options = table(f"{b.kind.title()}Options", fusedActivationFunction=b.activation())
        if b.kind in ("add", "sub"):
            options.potScaleInt16 = False
    result: dict[str, Any] = {"dtype": "bool"} if b.kind in _COMPARISONS.split() else {}
    b.finish(operands, np.broadcast_shapes(shape, other), options, **result)


def add_n(b: OpBuilder) -> None:
    x, shape = b.first_input()
    b.finish([x, *(b.input(shape) for _ in range(b.size("count", 2, 16, 3) - 1))], shape)


def select(b: OpBuilder) -> None:
    shape = b.shape()
    shapes = [_broadcasting(b, f"{name}_shape", shape) for name in ("condition", "x", "y")]
    if b.pick("constant_condition", False, True):
        truths = np.arange(np.prod(shapes[0], dtype=int)).reshape(shapes[0]) % 3 == 0
        condition = b.graph.constant(truths, "bool")
    else:
        condition = b.input(shapes[0], dtype="bool")
    x = b.data(shapes[1], b.pick("constant_x", False, True))
    y = b.data(shapes[2], b.pick("constant_y", False, True))
    b.finish([condition, x, y], np.broadcast_shapes(*shapes), **b.typed())


def variable(b: OpBuilder) -> None:
    """These ops are of no use alone, so they get one verdict together."""
    shape = b.shape()
    options = table("VarHandleOptions", container="", sharedName="state")
    handle = b.graph.op("var_handle", options=options, shape=[], dtype="resource")
    b.graph.operator("assign_variable", [handle, b.input(shape)], [])
    b.finish([handle], shape, **b.typed())


FAMILIES: dict[Callable[[OpBuilder], None], str] = {
    unary: "abs ceil cos elu exp floor gelu hard_swish l2_normalization leaky_relu log log_softmax "
    "logical_not logistic neg relu relu6 relu_0_to_1 relu_n1_to_1 round rsqrt sign sin softmax "
    "sqrt square tanh zeros_like",
    convert: "quantize dequantize",
    cast: "cast",
    binary: "add sub mul div maximum minimum squared_difference prelu pow atan2 floor_div "
    f"floor_mod logical_and logical_or {_COMPARISONS}",
    add_n: "add_n",
    select: "select select_v2",
    variable: "read_variable",
}
