"""Reads the class of each sample."""

from pathlib import Path

import numpy as np

from tac_opt.arrays import read_arrays
from tac_opt.errors import TacError
from tac_opt.litert import Array

_NAMES = ("y", "labels", "label")


def read_labels(path: Path) -> Array:
    """From a .npy, or from the array y, labels or label of a .npz."""
    remedy = "add an array y to the data, or pass --labels=FILE.npy"
    arrays = read_arrays(path, "y", lambda names: [n for n in _NAMES if n in names][:1], remedy)
    if not arrays:
        raise TacError(f"{path}: it has no labels; {remedy}")
    [labels] = arrays.values()
    return classes_of(labels, str(path))


def classes_of(labels: Array, place: str) -> Array:
    """Takes class numbers, or a one-hot row for each sample."""
    if labels.ndim and labels.size and labels.dtype.kind in "biuf":
        rows = labels.reshape(len(labels), -1)
        if rows.shape[1] > 1 and np.isin(rows, (0, 1)).all():
            return np.asarray(rows.argmax(axis=1))
        if rows.shape[1] == 1 and ((rows >= 0) & (rows == np.floor(rows)) & (rows < 2**31)).all():
            return rows[:, 0].astype(int)
    raise TacError(
        f"{place}: these are not labels; give each sample a class number or a one-hot row"
    )
