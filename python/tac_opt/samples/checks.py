"""Rejects samples that would give meaningless ranges or SNRs."""

from collections.abc import Iterable, Iterator

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry, Tensor
from tac_opt.samples.loading import Sample
from tac_opt.support.errors import TacError


def checked_samples(samples: Iterable[Sample], label: str) -> Iterator[Sample]:
    """Yields the samples, then fails if an input was always NaN or if all inputs were zero."""
    # Whether each non-empty input, keyed by entry and position, has held a number.
    has_number: dict[tuple[Entry, int], bool] = {}
    has_signal = False
    for sample in samples:
        for entry, inputs in sample.items():
            for position, value in enumerate(inputs):
                if value.size and not has_number.get((entry, position)):
                    is_nan = value.dtype.kind in "fc" and np.isnan(value).all()
                    has_number[entry, position] = not is_nan
                tensor = entry.graph.tensors[entry.graph.inputs[position]]
                has_signal = has_signal or not _is_zero(tensor, value)
        yield sample
    for (entry, position), is_usable in has_number.items():
        if not is_usable:
            owner = f" of signature '{entry.signature}'" if entry.signature else ""
            raise TacError(
                f"{label}: input '{entry.input_names[position]}'{owner} is NaN in every sample; "
                "give it real values, and check the code that prepared them"
            )
    if has_number and not has_signal:
        raise TacError(
            f"{label}: every value of every input is zero, once cast to the input's type; give "
            "samples like those that the model will see"
        )


def _is_zero(tensor: Tensor, value: Array) -> bool:
    """For a quantized input, a stored zero counts as well as the zero point."""
    if value.dtype.kind not in "biufc":
        return not value.size
    return not (np.nan_to_num(value).any() and tensor.dequantize(value).any())
