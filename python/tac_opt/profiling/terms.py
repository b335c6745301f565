"""The features that fits use to predict an op's time, as expressions that tac-opt evaluates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    #: In order of importance. The later terms are dropped if there are too few measurements.
    terms: tuple[str, ...]
    #: Cases that have their own kernels, and so their own fits. The first that holds applies.
    conditions: tuple[str, ...] = ()


def _rows(tensor: str) -> str:
    return f"{tensor}.elements / max([1] + {tensor}.shape[-1:])"


def _padded(size: str, *tiles: int) -> tuple[str, ...]:
    """Returns terms for the MAC count with `size` rounded up to each tile size."""
    return tuple(f"op.macs / {size} * ceil({size} / {tile}) * {tile}" for tile in tiles)


def _beyond_caches(size: str) -> tuple[str, ...]:
    return tuple(f"max({size} - {cache}, 0)" for cache in (32768, 524288))


_TRAFFIC = ("op.bytes_touched", "1", *_beyond_caches("op.bytes_touched"))
_SIZED = (*_TRAFFIC, "result.elements", _rows("result"))
_WEIGHTED = ("op.macs", "1", "result.elements", _rows("result"), "input.elements")
_LAST_AXIS_KEPT = "activations[0].shape[-1] == result.shape[-1]"

ANY_OP = Family(("op.bytes_touched", "1", "op.macs"))

_FAMILIES = {
    "conv_2d transpose_conv": Family(
        (
            *_WEIGHTED,
            "filter.elements",
            *_padded("filter.shape[0]", 8, 16, 32),
            *_padded("filter.shape[3]", 8),
            "op.macs / filter.shape[3]",
            "op.macs / filter.shape[0]",
            "op.macs / filter.shape[0] / filter.shape[3]",
        ),
        ("filter.shape[1] * filter.shape[2] == 1", "filter.shape[3] <= 4"),
    ),
    "depthwise_conv_2d": Family(
        (
            *_WEIGHTED,
            "filter.elements",
            *_padded("filter.shape[3]", 8, 16, 32),
            "op.macs / filter.shape[3]",
            *_beyond_caches("op.bytes_touched"),
        ),
        (
            "depth_multiplier > 1",
            "filter.shape[1] * filter.shape[2] <= 9",
            "filter.shape[1] * filter.shape[2] <= 25",
        ),
    ),
    "fully_connected": Family(
        (
            *_WEIGHTED,
            "filter.elements",
            *_padded("filter.shape[0]", 8, 16, 32),
            *_beyond_caches("filter.bytes"),
        ),
        ("filter.blockwise", "result.elements == filter.shape[0]"),
    ),
    "batch_matmul": Family(
        (
            "op.macs",
            "1",
            "result.elements",
            "lhs.elements",
            "rhs.elements",
            *_padded("result.shape[-1]", 16),
            "product(result.shape[:-2])",
            *_beyond_caches("op.bytes_touched"),
        ),
        ("rhs.zero_point", "rhs.constant"),
    ),
    "embedding_lookup": Family(_SIZED, ("table.blockwise",)),
    "quantize": Family(_SIZED, ("result.type == 'i16'", "result.type == 'u8'")),
    "average_pool_2d max_pool_2d l2_pool_2d": Family(
        (
            "result.elements * filter_height * filter_width",
            *_SIZED,
            f"{_rows('result')} * filter_height * filter_width",
        )
    ),
    "add sub mul div maximum minimum squared_difference pow prelu": Family(
        _SIZED,
        (
            "operands[0].elements == operands[1].elements",
            "min(x.elements for x in operands) == 1",
        ),
    ),
    "mean sum reduce_max reduce_min reduce_prod arg_max arg_min": Family(
        (*_SIZED, _rows("input")),
        ("input.rank - 1 in axes.values or -1 in axes.values",),
    ),
    "transpose": Family(_SIZED, ("perm.values[-1] == input.rank - 1",)),
    "concatenation pack unpack split split_v pad padv2 slice strided_slice gather": Family(
        (*_SIZED, "len(tensors)", f"{_rows('result')} * len(activations)"), (_LAST_AXIS_KEPT,)
    ),
    "lstm unidirectional_sequence_lstm bidirectional_sequence_lstm rnn svdf conv_3d": Family(
        ("op.macs", "1", "result.elements")
    ),
}
_BY_KIND = {kind: family for kinds, family in _FAMILIES.items() for kind in kinds.split()}
_OTHERS = Family(_SIZED)


def family_of(kind: str) -> Family:
    return _BY_KIND.get(kind, _OTHERS)


_ALL = (ANY_OP, _OTHERS, *_FAMILIES.values())
EXPRESSIONS = sorted({"op.kind", *(text for f in _ALL for text in f.terms + f.conditions)})
