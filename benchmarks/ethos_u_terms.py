"""The form of the Ethos-U55's costs: which measures of work matter to which ops."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Group:
    """Ops that cost a fixed time, plus the longest of their units' times, which overlap."""

    kinds: str
    # Maps each expression to an initial guess at the cycles for one unit of it.
    work: dict[str, float]


def in_bricks(tensor: str) -> str:
    """The NPU works on 8 channels at a time."""
    return f"product({tensor}.shape[:-1]) * ceil(product({tensor}.shape[-1:]) / 8) * 8"


INPUT, RESULT = in_bricks("input"), in_bricks("result")
WIDTH = "(2 if op.precision == 'i16' else 1)"
TAPS = "filter.shape[1] * filter.shape[2]"
# A cycle makes 2 columns of 8 channels from 8 input channels.
BLOCKS = "product(result.shape[:2]) * ceil(result.shape[2] / 2) * ceil(result.shape[3] / 8)"
# Flash gives a byte a cycle, and each channel has 10 bytes of bias and scale.
FLASH = "(filter.elements + 10 * result.shape[-1])"
RESULT_BYTES = "sum(x.bytes for x in results)"
# A convolution does its own padding of the height and width.
PAD_IS_MERGED = (
    "all(r.kind in ['conv_2d', 'depthwise_conv_2d'] for r in result.readers)"
    " and not result.is_output and input.shape[-1] == result.shape[-1]"
)

GROUPS = [
    Group(
        "conv_2d transpose_conv",
        {f"{BLOCKS} * {TAPS} * ceil(filter.shape[3] / 8) * {WIDTH}": 1, FLASH: 1, RESULT: 1},
    ),
    Group("depthwise_conv_2d", {f"{BLOCKS} * {TAPS} * {WIDTH}": 1, FLASH: 1, RESULT: 0.5}),
    Group("fully_connected", {f"op.macs * {WIDTH}": 0.01, FLASH: 1}),
    Group("batch_matmul", {"op.macs": 0.3}),
    Group("unidirectional_sequence_lstm", {"op.macs": 1, "product(input.shape[:-1])": 5000}),
    Group("average_pool_2d max_pool_2d", {f"{RESULT} * filter_height * filter_width": 0.3}),
    Group("mean", {INPUT: 1}),
    Group("sum reduce_max reduce_min", {INPUT: 1}),
    Group("arg_max", {INPUT: 1}),
    Group("softmax", {INPUT: 10}),
    Group("add sub", {RESULT: 1}),
    Group("squared_difference prelu", {RESULT: 4}),
    Group("resize_bilinear", {RESULT: 1}),
    Group("transpose", {RESULT: 1}),
    Group("pad", {f"(0 if {PAD_IS_MERGED} else result.bytes)": 1}),
    Group("concatenation pack padv2 mirror_pad tile", {RESULT_BYTES: 1}),
    # Vela mostly turns these into a view of their input.
    Group("reshape squeeze expand_dims", {RESULT_BYTES: 0.01}),
    Group("slice strided_slice split split_v unpack", {RESULT_BYTES: 0.1}),
]
# For every other op.
DEFAULT = Group("", {RESULT: 1})
