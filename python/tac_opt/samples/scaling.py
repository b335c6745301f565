"""Normalizes decoded pixels or sound, and stores them in an input's type."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Tensor
from tac_opt.samples.metadata import InputMetadata
from tac_opt.samples.options import SampleFiles
from tac_opt.support.errors import TacError


class UnsuitableInputError(TacError):
    """An input takes no photos, or no sound. The message is a clause that says why."""


@dataclass(frozen=True)
class Scaling:
    """Computes (value - mean) / std, with one mean and std or one for each channel."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    #: Tells the user what is done, and why.
    description: str
    #: Whether the results are stored as they are, even in a quantized input.
    gives_stored_values: bool = False

    def normalize(self, values: Array) -> Array:
        """The last axis of `values` is the channel."""
        mean, std = np.asarray(self.mean, np.float32), np.asarray(self.std, np.float32)
        return np.asarray((values - mean) / std)

    def store(self, normalized: Array, tensor: Tensor) -> Array:
        if "int" not in tensor.type or (tensor.is_quantized and not self.gives_stored_values):
            return tensor.to_storage(normalized)
        limits = np.iinfo(tensor.type)
        rounded = np.round(normalized.astype(np.float64))
        return np.asarray(np.clip(rounded, limits.min, limits.max), tensor.type)


def require_numbers(tensor: Tensor) -> None:
    if not tensor.type.startswith(("float", "int", "uint")) or tensor.type[-2:] in ("t2", "t4"):
        raise UnsuitableInputError(f"it holds {tensor.type} values")


def stated_scaling(
    files: SampleFiles, metadata: InputMetadata, tensor: Tensor, channels: int
) -> Scaling | None:
    """Returns the normalization that the options or else the metadata give, if either does."""
    if files.mean is not None or files.std is not None:
        mean = tuple(np.atleast_1d(0 if files.mean is None else files.mean).tolist())
        std = tuple(np.atleast_1d(1 if files.std is None else files.std).tolist())
        origin = "the flags"
    # A plain integer cannot hold normalized values, so such a model normalizes them itself.
    elif (metadata.mean or metadata.std) and ("int" not in tensor.type or tensor.is_quantized):
        mean, std, origin = metadata.mean or (0,), metadata.std or (1,), "the model's metadata"
    else:
        return None
    description = f"mean {listed(mean)} and std {listed(std)} from {origin}"
    if not {len(mean), len(std)} <= {1, channels}:
        raise TacError(
            f"{files}: {description} do not fit input '{tensor.name}'; give --mean and --std one "
            f"number each{f', or {channels} for its channels' * (channels > 1)}"
        )
    if not np.isfinite(mean + std).all() or 0 in std:
        raise TacError(f"{files}: {description} cannot normalize anything; give --mean and --std")
    return Scaling(mean, std, f"normalized with {description}")


def listed(values: Iterable[float]) -> str:
    """Writes numbers as --mean and --std take them."""
    return ",".join(f"{value:g}" for value in values)
