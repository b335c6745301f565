"""The terms of a phone GPU's cost for each op.

The GPU computes in float whatever the file's types are, so the terms count elements and not bytes.
Ops that were not measured borrow the coefficients of the nearest kind that was.
"""

from typing import Any

from benchmarks.phones.linear_costs import WRITTEN, Coefficients, Group, entries_by_kind

# Channels are stored and computed in fours.
PADDED_MACS = (
    "op.macs * ceil(filter.shape[0] / 4) * ceil(filter.shape[-1] / 4) * 16"
    " / max(filter.shape[0] * filter.shape[-1], 1)"
)
# The length of one thread's loop, which sets the time when there are too few threads.
DEPTH = "op.macs / max(result.elements, 1)"
# An elementwise op joins the kernel that computes one of its operands, if nothing else needs that
# operand. It then costs no dispatch, and reads only its other operands.
IS_FUSED = (
    "any(x.producer and not x.constant and not x.is_output and len(x.readers) == 1"
    " and x.elements == result.elements for x in operands)"
)
OTHER_OPERANDS = "max(sum(x.elements for x in activations) - 2 * result.elements, 0)"
# Padding of the height and width becomes part of the window op that reads it.
IS_MERGED_PAD = (
    "len(result.readers) == 1 and not result.is_output"
    " and result.shape[-1] == input.shape[-1] and result.readers[0].kind in"
    " ['conv_2d', 'depthwise_conv_2d', 'average_pool_2d', 'max_pool_2d']"
)

COPY = {"dispatch": "1", "copy": WRITTEN}
REDUCTION = {"reduce_dispatch": "1", "reduce": "input.elements"}
PRODUCT = {"dispatch": "1", "conv_depth": DEPTH, "conv_result": "result.elements"}

GROUPS = [
    Group("", COPY),
    Group(
        "conv_2d, fully_connected",
        {
            **PRODUCT,
            "conv_mac": PADDED_MACS,
            "conv_input": "input.elements",
            "conv_weight": "filter.elements",
        },
        {
            "result.elements == filter.shape[0]": {
                "dispatch": "1",
                "vector_depth": DEPTH,
                "vector_weight": "filter.elements",
            },
            "op.kind == 'conv_2d' and input.shape[-1] != filter.shape[-1]": {
                **PRODUCT,
                "grouped_mac": PADDED_MACS,
                "conv_input": "input.elements",
            },
        },
    ),
    Group(
        "batch_matmul, transpose_conv, conv_3d, lstm, unidirectional_sequence_lstm",
        {**PRODUCT, "grouped_mac": "op.macs"},
    ),
    Group(
        "depthwise_conv_2d",
        {"dispatch": "1", "depthwise_mac": "op.macs", "depthwise_input": "input.elements"},
    ),
    Group(
        "average_pool_2d, max_pool_2d",
        {
            "dispatch": "1",
            "pool_cell": "result.elements * filter_height * filter_width",
            "pool_input": "input.elements",
        },
        {"op.kind == 'average_pool_2d' and result.elements == result.shape[-1]": REDUCTION},
    ),
    Group("mean, sum, reduce_max, reduce_min, reduce_prod, arg_max, arg_min", REDUCTION),
    Group(
        "softmax, log_softmax, l2_normalization",
        {"reduce_dispatch": "1", "reduce": "2 * input.elements", "copy": WRITTEN},
    ),
    # When it joins channels, each thread copies all of those of one pixel.
    Group(
        "concatenation",
        COPY,
        {"result.rank == 4 and axis in [3, -1]": {**COPY, "joined_channel": "result.shape[3]"}},
    ),
    Group("pad, padv2", COPY, {IS_MERGED_PAD: {}}),
    Group(
        "abs, add, cos, div, elu, exp, gelu, hard_swish, leaky_relu, log, logistic, maximum, "
        "minimum, mul, neg, pow, prelu, relu, relu6, relu_n1_to_1, rsqrt, sin, sqrt, square, "
        "squared_difference, sub, tanh",
        {**COPY, "operand": OTHER_OPERANDS},
        {IS_FUSED: {"fused": "result.elements", "operand": OTHER_OPERANDS}},
    ),
]


def entries(coefficients: Coefficients) -> dict[str, Any]:
    """The `default` and `ops` of a cost model."""
    return entries_by_kind({g.kinds: {"formula_us": g.formula(coefficients)} for g in GROUPS})
