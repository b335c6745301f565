"""The values of one input, read from files one sample at a time."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from tac_opt.litert import Array
from tac_opt.support.errors import TacError, one_line


@dataclass(frozen=True)
class Feed:
    kind: Literal["photos", "sound", "arrays"]
    count: int
    read: Callable[[], Iterator[Array]]
    #: The file of each sample, unless a sample has several.
    sources: Sequence[Path] | None = None
    #: Tells the user how the files become values.
    description: str = ""


def batches(items: Iterator[Array], size: int) -> Iterator[Array]:
    """Stacks items along a new first axis. A last batch that is short repeats its items."""
    while group := list(itertools.islice(items, size)):
        yield np.stack(list(itertools.islice(itertools.cycle(group), size)))


def unreadable(path: Path, cause: object, remedy: str = "replace it") -> TacError:
    if isinstance(cause, MemoryError):
        cause, remedy = "there is not enough memory to decode it", "shrink it"
    reason = getattr(cause, "strerror", None) or one_line(cause) or "it is damaged"
    return TacError(f"{path}: cannot read it: {reason}; {remedy}, or take it out of the samples")
