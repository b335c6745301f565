"""The path of some photos or sound files, with the options that turn them into inputs."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from tac_opt.support.errors import TacError, printable, quoted
from tac_opt.support.outputs import PathLike

RESIZE_MODES = ("stretch", "crop", "pad")
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 100, 768_000
MAX_IMAGE_SIDE = 8192

PHOTO_OPTIONS = ("layout", "image_size", "resize", "bgr")
SOUND_OPTIONS = ("sample_rate", "first_window")
OPTIONS = ("mean", "std", *PHOTO_OPTIONS, *SOUND_OPTIONS)


@dataclass(frozen=True, eq=False)
class SampleFiles:
    """A path that carries options for photos or sound. It serves wherever samples are taken.

    An option that is given overrides the model's metadata.
    """

    path: PathLike
    _: KW_ONLY
    #: The input is (value - mean) / std, where a pixel is 0 to 255 and sound is -1 to 1. Each is
    #: one number, or one for each channel.
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    #: A letter for each axis of an image input, such as "nchw".
    layout: str | None = None
    #: The height and width, for an input whose size is dynamic.
    image_size: tuple[int, int] | None = None
    #: One of RESIZE_MODES. The default is to stretch.
    resize: str | None = None
    bgr: bool = False
    #: The rate that the model expects, in hertz.
    sample_rate: int | None = None
    #: Whether a recording gives one sample, however long it is.
    first_window: bool = False
    _notes: set[str] = field(default_factory=set, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("mean", "std"):
            if (value := getattr(self, name)) is not None and not _are_numbers(value):
                raise TacError(f"--{name} is {value}; give a finite number, or one per channel")
        if self.std is not None and np.min(self.std) <= 0:
            raise TacError(f"--std has {np.min(self.std):g}; give numbers over 0")
        if self.layout is not None and "".join(sorted(self.layout.lower())) not in (
            ("hw", "chw", "hnw", "chnw")
        ):
            raise TacError(
                f"--layout is {quoted(self.layout)}; give h, w, and any n and c, in the order of "
                "the input's axes, such as nchw"
            )
        if self.image_size is not None and not (
            np.shape(self.image_size) == (2,)
            and all(side in range(1, MAX_IMAGE_SIDE + 1) for side in self.image_size)
        ):
            raise TacError(
                f"--image-size is {self.image_size}; give a height and a width of 1 to "
                f"{MAX_IMAGE_SIDE}"
            )
        if self.resize not in (None, *RESIZE_MODES):
            raise TacError(f"--resize is '{self.resize}'; choose from {', '.join(RESIZE_MODES)}")
        rate = self.sample_rate
        if rate is not None and rate not in range(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE + 1):
            raise TacError(
                f"--sample-rate is {rate}; give {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} hertz"
            )

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)

    def refuse(self, names: Sequence[str], reason: str) -> None:
        """Fails if any of the named options was given."""
        for name in names:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise TacError(f"--{name.replace('_', '-')} {reason}; leave it out")

    def note(self, message: str) -> None:
        """Tells the user of a choice, once. Unless logging is set up, it goes to standard error."""
        if message not in self._notes:
            self._notes.add(message)
            logging.getLogger("tac_opt").warning(printable(f"note: {self}: {message}"))


def _are_numbers(value: float | Sequence[float]) -> bool:
    try:
        values = np.atleast_1d(value).tolist()
        return bool(values) and all(map(math.isfinite, values))
    except (TypeError, ValueError):
        return False
