"""Estimates the quantization range of a float32 tensor in one pass over its values.

`minmax` keeps the extremes. The other methods keep a histogram with logarithmic bins. `percentile`
cuts the same share off each tail. `mse` searches a grid of lower and upper bounds for the least
squared error in 8 bits: the error of clipping, plus rounding noise of step ** 2 / 12 per value.
"""

import math
from dataclasses import dataclass

import numpy as np

from tac_opt.litert import Array
from tac_opt.support.errors import TacError

DEFAULT_PERCENTILE = 99.99
METHODS = ("minmax", "percentile", "mse")
#: JSON has no infinity, so this value is written in its place.
LARGEST = 3.4e38

# A value's bin is its upper 16 bits. Such bins are under 0.8% wide at every magnitude, so neither
# a first pass nor an outlier decides the resolution.
_BIN_BITS = 16
_STEPS = 255
_SHRINK_FACTORS = np.geomspace(1, 1 / 256, 256)
# A range is clipped only on the evidence of this many values, and if it halves the error.
_LEAST_VALUES_TO_CLIP = 4096
_MOST_VALUES_PER_CALL = 1 << 15


@dataclass(frozen=True)
class RangeOptions:
    method: str = "minmax"
    percentile: float = DEFAULT_PERCENTILE
    #: Whether `minmax` keeps a histogram of some of the values, for `Range.clipped`.
    may_clip: bool = False

    @staticmethod
    def checked(method: str | None, percentile: float = DEFAULT_PERCENTILE) -> "RangeOptions":
        """With no method, ranges are from the least value to the greatest, and may be clipped."""
        if method not in (None, *METHODS):
            raise TacError(f"there is no method '{method}'; choose from {', '.join(METHODS)}")
        if not 50 < percentile <= 100:
            raise TacError(f"--percentile is {percentile}; give a number over 50, up to 100")
        return RangeOptions(method or "minmax", percentile, may_clip=method is None)

    def __str__(self) -> str:
        return f"percentile {self.percentile}" if self.method == "percentile" else self.method


class Range:
    def __init__(self, options: RangeOptions) -> None:
        self._method, self._percentile = options.method, options.percentile
        self._low, self._high = math.inf, -math.inf
        self._counts = np.zeros(0 if options.method == "minmax" else 1 << _BIN_BITS, np.int64)
        self._may_clip = options.may_clip
        self._sampled: Range | None = None
        self._squares, self._sampled_count, self._calls = 0.0, 0, 0

    def add(self, values: Array) -> None:
        if not values.size:
            return
        # fmin and fmax ignore NaN.
        self._low = float(np.fmin.reduce(values, axis=None, initial=self._low))
        self._high = float(np.fmax.reduce(values, axis=None, initial=self._high))
        if self._counts.size:
            np.add.at(self._counts, values.ravel().view(np.uint32) >> _BIN_BITS, 1)
        # The stride has no factor in common with the size, so that every channel takes part.
        stride = values.size // _MOST_VALUES_PER_CALL + 1
        while math.gcd(stride, values.size) != 1:
            stride += 1
        some = values.ravel()[self._calls % stride :: stride].copy()
        self._calls += 1
        self._squares += float(np.einsum("i,i", some, some, dtype=np.float64))
        self._sampled_count += some.size
        if self._may_clip and values.size >= _LEAST_VALUES_TO_CLIP // 16:
            self._sampled = self._sampled or Range(RangeOptions("mse"))
            self._sampled.add(some)

    def mean_square(self) -> float:
        total = self._squares / max(self._sampled_count, 1)
        return total if math.isfinite(total) else 0

    def clipped(self) -> tuple[float, float, float] | None:
        """Returns a narrower range that is better in 8 bits, and the share of the error left."""
        if not self._sampled or self._sampled_count < _LEAST_VALUES_TO_CLIP:
            return None
        starts, ends, counts = self._sampled._bins()
        if not counts.size:
            return None
        low, high, error = _least_error(starts, ends, counts)
        step = (max(self._high, 0) - min(self._low, 0)) / _STEPS
        whole = counts[starts + ends != 0].sum() * step**2 / 12
        return (low, high, error / whole) if low < high and error < whole / 2 else None

    def bounds(self) -> tuple[float, float] | None:
        low, high = self._low, self._high
        if low > high:
            return None
        starts, ends, counts = self._bins()
        if counts.size and self._method == "percentile":
            low, high = _percentiles(starts, ends, counts, self._percentile)
        elif counts.size:
            low, high, _ = _least_error(starts, ends, counts)
        low = self._low if math.isinf(self._low) else low
        high = self._high if math.isinf(self._high) else high
        return min(max(low, -LARGEST), LARGEST), min(max(high, -LARGEST), LARGEST)

    def _bins(self) -> tuple[Array, Array, Array]:
        """The lower edges, upper edges and counts of the bins of finite values, ascending."""
        keys = np.flatnonzero(self._counts).astype(np.uint32)
        keys = keys[np.isfinite((keys << _BIN_BITS).view(np.float32))]
        inner = (keys << _BIN_BITS).view(np.float32)
        outer = (((keys + 1) << _BIN_BITS) - 1).view(np.float32)
        edges = np.sort([inner, np.where(inner == 0, 0, outer)], axis=0).astype(np.float64)
        order = np.argsort(inner)
        starts, ends = np.clip(edges[:, order], self._low, self._high)
        return starts, ends, self._counts[keys[order]]


def _percentiles(
    starts: Array, ends: Array, counts: Array, percentile: float
) -> tuple[float, float]:
    tail = counts.sum() * (100 - percentile) / 100
    first = np.searchsorted(np.cumsum(counts), tail, side="right")
    last = -1 - np.searchsorted(np.cumsum(counts[::-1]), tail, side="right")
    return float(starts[first]), float(ends[last])


def _least_error(starts: Array, ends: Array, counts: Array) -> tuple[float, float, float]:
    """Returns the range that minimizes the clipping error plus the rounding noise, and that sum."""
    centres = (starts + ends) / 2
    # Zero is always in the range and is represented exactly, so it adds no error.
    counts = np.where(centres == 0, 0, counts)
    lows = min(starts[0], 0) * _SHRINK_FACTORS
    highs = max(ends[-1], 0) * _SHRINK_FACTORS
    below = np.maximum(lows[:, None] - centres, 0)
    above = np.maximum(centres - highs[:, None], 0)
    clipping = (below**2 @ counts)[:, None] + above**2 @ counts
    inside = counts.sum() - ((below > 0) @ counts)[:, None] - (above > 0) @ counts
    error = clipping + inside * ((highs - lows[:, None]) / _STEPS) ** 2 / 12
    row, column = np.unravel_index(error.argmin(), error.shape)
    low, high = max(lows[row], starts[0]), min(highs[column], ends[-1])
    return float(min(low, high)), float(high), float(error[row, column])
