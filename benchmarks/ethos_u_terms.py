"""The form of each Ethos-U's costs: which measures of work matter to which ops."""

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

U55_GROUPS = [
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

# On the U85, a cycle makes 4 pixels of 8 channels from 8 input channels.
U85_BLOCKS = "ceil(product(result.shape[:3]) / 4) * ceil(result.shape[3] / 8)"
CHANNELS = "result.shape[-1]"
ACTIVATION_BYTES = "sum(x.bytes for x in activations)"
# Activations go through the DRAM if they do not fit the 384 KiB of SRAM that caches it.
SPILLS = f"{ACTIVATION_BYTES} > 384 * 1024"
SPILLED = f"({ACTIVATION_BYTES} if {SPILLS} else 0)"
# A convolution then reads its input again for each block of the result's channels.
REREAD = f"(input.bytes * ceil({CHANNELS} / 32) if {SPILLS} else 0)"
# The input is read again for each part of the filter, which is at most 8 by 8.
PASSES = "ceil(filter.shape[1] / 8) * ceil(filter.shape[2] / 8)"
# An image of a few channels is read from the DRAM in short bursts, which are slow.
SHALLOW_PIXELS = "(product(input.shape[:-1]) if input.shape[-1] < 8 else 0)"
# An elementwise op can take its operand straight from the op before it, which hides its time.
IS_CHAINED = (
    "any(x.producer.kind in ['conv_2d', 'depthwise_conv_2d', 'fully_connected', 'mul']"
    " and len(x.readers) == 1 and x.shape == result.shape for x in operands)"
)

U85_GROUPS = [
    Group(
        "conv_2d transpose_conv",
        {
            f"{U85_BLOCKS} * {TAPS} * ceil(filter.shape[3] / 8) * {WIDTH}": 1,
            "filter.elements": 0.15,
            CHANNELS: 25,
            f"{SPILLED} * {PASSES} * min(filter.shape[1], 3)": 0.6,
            REREAD: 0.3,
            f"{SHALLOW_PIXELS} * {PASSES}": 10,
        },
    ),
    Group(
        "depthwise_conv_2d",
        {f"{U85_BLOCKS} * {TAPS} * {WIDTH}": 1.3, CHANNELS: 25, SPILLED: 0.2},
    ),
    Group("fully_connected", {f"op.macs * {WIDTH}": 0.005, "filter.elements": 0.2, CHANNELS: 25}),
    Group("batch_matmul", {"op.macs": 0.1}),
    Group("unidirectional_sequence_lstm", {"op.macs": 0.2, "product(input.shape[:-1])": 10000}),
    Group("average_pool_2d max_pool_2d", {f"{RESULT} * filter_height * filter_width": 0.2}),
    Group("mean", {INPUT: 1}),
    Group("sum reduce_max reduce_min reduce_all reduce_any", {INPUT: 1}),
    Group("arg_max", {INPUT: 3}),
    Group("softmax", {INPUT: 10}),
    Group("add sub mul", {f"(0 if {IS_CHAINED} else {ACTIVATION_BYTES})": 0.5}),
    Group("div", {"result.elements": 33}),
    Group("squared_difference prelu", {RESULT: 2}),
    Group("resize_bilinear resize_nearest_neighbor", {RESULT: 0.5}),
    Group("transpose", {RESULT_BYTES: 1}),
    Group("pad", {f"(0 if {PAD_IS_MERGED} else result.bytes)": 1}),
    Group("concatenation pack padv2 mirror_pad tile gather scatter_nd", {RESULT_BYTES: 1}),
    Group("reshape squeeze expand_dims", {RESULT_BYTES: 0.01}),
    Group("slice strided_slice split split_v unpack", {RESULT_BYTES: 0.1}),
    Group("var_handle read_variable assign_variable", {ACTIVATION_BYTES: 0.5}),
]

#: By target.
GROUPS = {"ethos-u55": U55_GROUPS, "ethos-u85": U85_GROUPS}
# For every other op.
DEFAULT = Group("", {RESULT: 1})
