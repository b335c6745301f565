"""The terms of a Hexagon NPU's cost for each op, and a guess at each coefficient.

The terms count elements, and each number format has coefficients of its own.
"""

from typing import Any

from benchmarks.phones.linear_costs import WRITTEN, Coefficients, Group, entries_by_kind

# The matrix unit is taken to work on blocks of 32 channels, and to waste at most three quarters of
# a block on a narrow layer.
PADDED_MACS = (
    "op.macs * min(ceil(filter.shape[0] / 32) * 32 / max(filter.shape[0], 1), 4)"
    " * min(ceil(filter.shape[-1] / 32) * 32 / max(filter.shape[-1], 1), 4)"
)
DILATED_MACS = "(op.macs if dilation_h_factor > 1 else 0)"
# What a result has beyond a million elements is taken to leave the NPU's own memory.
SPILLED = "sum(max(x.elements - 1000000, 0) for x in results)"


def per_element(name: str) -> dict[str, str]:
    return {"op": "1", name: WRITTEN, "spill": SPILLED}


LAYER = per_element("layer_result")
WEIGHTED_LAYER = {**LAYER, "mac": PADDED_MACS, "weight": "filter.elements"}
GROUPS = [
    Group("", per_element("function")),
    Group("conv_2d", {**WEIGHTED_LAYER, "dilated_mac": DILATED_MACS}),
    Group("fully_connected, transpose_conv", WEIGHTED_LAYER),
    Group("depthwise_conv_2d, conv_3d", {**LAYER, "depthwise_mac": "op.macs"}),
    Group(
        "batch_matmul",
        {**LAYER, "matmul_mac": "op.macs", "weight": "(rhs.elements if rhs.constant else 0)"},
    ),
    Group("softmax, log_softmax", per_element("softmax")),
    Group(
        "average_pool_2d, max_pool_2d, l2_pool_2d, mean, sum, reduce_max, reduce_min, arg_max, "
        "arg_min",
        {"op": "1", "reduce": "input.elements"},
    ),
    Group(
        "add, sub, mul, maximum, minimum, squared_difference, relu, relu6, prelu, leaky_relu, "
        "quantize, dequantize",
        per_element("arithmetic"),
    ),
    Group(
        "transpose",
        per_element("transpose"),
        {"input.shape[-1] == result.shape[-1]": per_element("row_transpose")},
    ),
    Group("depth_to_space, space_to_depth", per_element("transpose")),
    Group(
        "concatenation, pack, unpack, slice, strided_slice, split, split_v, pad, padv2, "
        "broadcast_to, tile, embedding_lookup",
        per_element("copy"),
    ),
    Group("reshape", {"op": "1"}),
]

#: Microseconds for each unit in float, as round figures: 10 TMAC/s, weights at 65 GB/s, and so on.
GUESSES: dict[str, float] = {
    "launch": 60,
    "op": 1,
    "mac": 1e-7,
    "dilated_mac": 1e-7,
    "matmul_mac": 3e-7,
    "depthwise_mac": 3e-6,
    "weight": 3e-5,
    "layer_result": 1e-5,
    "arithmetic": 1e-5,
    "copy": 1e-5,
    "reduce": 3e-5,
    "function": 5e-5,
    "transpose": 5e-5,
    "row_transpose": 5e-5,
    "softmax": 1e-4,
    "spill": 3e-5,
}
#: Each coefficient in int8, as a fraction of its value in float.
INT8_GUESSES: dict[str, float] = dict.fromkeys(GUESSES, 0.4) | {"launch": 1, "op": 0.7}
#: Where int16 lies between int8 (0) and float (1), on a logarithmic scale. LiteRT has no such
#: measurement. This is the median over the 31 networks that qai-hub-models 0.65.0 times in all
#: three formats on Qualcomm's own runtime, which is 0.72 on the S24 and 0.69 on the S25.
INT16_POSITION = 0.7


def int16_coefficients(floats: Coefficients, int8: Coefficients) -> Coefficients:
    between = {n: int8[n] * (floats[n] / int8[n]) ** INT16_POSITION for n in floats}
    # Its weights have 8 bits.
    return between | {"weight": int8["weight"]}


def entries(floats: Coefficients, int8: Coefficients) -> dict[str, Any]:
    """The `launch_us`, `default` and `ops` of a cost model."""
    formats = {"i8": int8, "u8": int8, "i16": int16_coefficients(floats, int8)}

    def entry(group: Group) -> dict[str, Any]:
        precisions = {name: {"formula_us": group.formula(c)} for name, c in formats.items()}
        return {"formula_us": group.formula(floats), "precisions": precisions}

    by_kind = entries_by_kind({group.kinds: entry(group) for group in GROUPS})
    return {"launch_us": round(floats["launch"]), **by_kind}
