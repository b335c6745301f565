"""What the readers of samples need to know about a model."""

from typing import Protocol

from tac_opt.runtimes.model import Entry


class Interface(Protocol):
    """The part of a model that is needed to read samples for it.

    If it also has the `root` table of a .tflite file, the metadata there describes its inputs.
    """

    label: str
    entries: list[Entry]
