"""Reads the class of each sample."""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tac_opt.litert import Array
from tac_opt.samples.arrays import read_arrays
from tac_opt.samples.loading import Data, Samples, sample_files
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike
from tac_opt.tuning.split import Split

_NAMES = ("y", "labels", "label")


def labels_for(
    data: Data, labels: PathLike | ArrayLike | None, opened: Samples, split: Split, is_limited: bool
) -> Array:
    """Returns a label for each sample of `split`.

    With `is_limited`, the user has left out some samples, so extra labels are fine.
    """
    if labels is None and opened.labels:
        return opened.labels()[: split.count]
    if labels is None and not (
        isinstance(data, str | os.PathLike) and os.fspath(data).endswith(".npz")
    ):
        raise TacError(
            "--max-top1-drop needs labels; pass --labels=FILE.npy, or give a subfolder of photos "
            "or sound for each class"
        )
    given = data if labels is None else labels
    if isinstance(given, str | os.PathLike):
        place, classes = os.fspath(given), read_labels(Path(given))
    else:
        place, classes = "labels", classes_of(np.asarray(given), "labels")
    count, may_be_more = split.count, is_limited or split.is_cut
    if split.is_cut and opened.count and not is_limited:
        count, may_be_more = opened.count, False
    if len(classes) < count or (len(classes) > count and not may_be_more):
        raise TacError(f"{place}: it has {len(classes)} labels for {count} samples; give one each")
    if isinstance(data, str | os.PathLike):
        _check_order(Path(data), place)
    return classes[: split.count]


def _check_order(data: Path, place: str) -> None:
    """Fails if the files sort differently as numbers and as text, as labels may follow either."""
    for earlier, later in pairwise(sample_files(data)):
        if earlier.name > later.name:
            raise TacError(
                f"{data}: the pairing with {place} is ambiguous, since {earlier.name} comes before "
                f"{later.name} in natural order and after it in alphabetical order; pad the "
                "numbers with zeros, or put the samples and their labels in one .npz"
            )


def read_labels(path: Path) -> Array:
    """Reads a .npy, or the array y, labels or label of a .npz."""
    remedy = "add an array y to the data, or pass --labels=FILE.npy"
    arrays = read_arrays(path, "y", lambda names: [n for n in _NAMES if n in names][:1], remedy)
    if not arrays:
        raise TacError(f"{path}: it has no labels; {remedy}")
    [labels] = arrays.values()
    return classes_of(labels, str(path))


def classes_of(labels: Array, place: str) -> Array:
    """Returns class numbers, given either class numbers or a one-hot row for each sample."""
    if labels.ndim and labels.size and labels.dtype.kind in "biuf":
        rows = labels.reshape(len(labels), -1)
        if rows.shape[1] > 1 and np.isin(rows, (0, 1)).all():
            return np.asarray(rows.argmax(axis=1))
        if rows.shape[1] == 1 and ((rows >= 0) & (rows == np.floor(rows)) & (rows < 2**31)).all():
            return rows[:, 0].astype(int)
    raise TacError(
        f"{place}: these are not labels; give each sample a class number or a one-hot row"
    )
