"""Accumulates the signal-to-noise ratio over many pairs of arrays."""

import math
from typing import Any

import numpy as np

from tac_opt.litert import Array


class Snr:
    def __init__(self) -> None:
        #: Energies, summed over the pairs.
        self.signal = self.noise = 0.0
        self.is_measured = False

    def add(self, expected: Array, actual: Array) -> None:
        self.is_measured = True
        if expected.shape != actual.shape or expected.dtype.kind not in "biufc":
            self.noise += 0 if np.array_equal(expected, actual) else math.inf
            return
        wide = expected.astype(np.result_type(expected, np.float64))
        self.signal += _energy(wide[np.isfinite(wide)])
        self.noise += _energy(difference(wide, actual))

    @property
    def decibels(self) -> float:
        """Infinite for equal values. Minus infinity for a wrong shape, string, infinity or NaN."""
        if self.noise == 0:
            return math.inf
        ratio = self.signal / self.noise
        return 10 * math.log10(ratio) if ratio > 0 else -math.inf


def infinities_as_strings(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """A `dict_factory` that turns infinities into strings, because JSON has no such numbers."""
    return {k: str(v) if isinstance(v, float) and math.isinf(v) else v for k, v in items}


def difference(expected: Array, actual: Array) -> Array:
    """Returns `actual - expected`, with zero where both are NaN or the same infinity."""
    is_same = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
    with np.errstate(all="ignore"):
        return np.where(is_same, 0, actual - expected)


def _energy(values: Array) -> float:
    return float(np.vdot(values, values).real)
