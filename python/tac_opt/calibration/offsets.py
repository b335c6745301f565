"""Guards outputs whose values share a large offset, as a language model's logits do.

Such an offset carries most of the energy and none of the meaning, so the SNR may be high although
the winners have all changed. These outputs are therefore also judged without each row's mean.
"""

from tac_opt.litert import Array

#: Without the means, the SNR may be this much under the floor.
ALLOWANCE_DB = 10
_SHORTEST_ROW = 16


def without_row_means(value: Array) -> Array | None:
    """Returns None unless it is float, and its last axis is long enough to be a list of scores."""
    if value.dtype.kind != "f" or not value.ndim or value.shape[-1] < _SHORTEST_ROW:
        return None
    centred: Array = value - value.mean(axis=-1, keepdims=True)
    return centred
