"""Turns files or Python values into calls of a model's entries."""

import itertools
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry, Tensor
from tac_opt.samples.arrays import read_arrays
from tac_opt.samples.folders import array_files
from tac_opt.samples.interface import Interface
from tac_opt.samples.media import Media, media_files, open_media
from tac_opt.samples.options import OPTIONS, SampleFiles
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike

Data = PathLike | Iterable[Mapping[str, ArrayLike] | ArrayLike]
#: Maps each entry that a sample calls to its inputs, in subgraph order.
Sample = dict[Entry, list[Array]]


@dataclass
class Samples:
    """A source of samples. Each iteration reads them again."""

    #: Names the source in messages.
    label: str
    read: Callable[[], Iterator[Sample]]
    count: int | None
    #: Returns the class of each sample, if they are photos or sound in a subfolder for each class.
    labels: Callable[[], Array] | None = None

    def __iter__(self) -> Iterator[Sample]:
        return self.read()

    def with_bar(self, progress: bool) -> Iterator[Sample]:
        # With None, tqdm draws on terminals only.
        disable = None if progress else True
        with tqdm(
            self.read(), total=self.count, unit="sample", leave=False, disable=disable
        ) as bar:
            yield from bar


def read_samples(
    model: Interface, data: Data, limit: int | None, spool: Path | None = None
) -> Samples:
    """Opens `data`. An iterable can be read only once, unless it is saved in the file `spool`."""
    _check_limit(limit)
    if isinstance(data, Mapping):
        raise TacError("data: a mapping is one sample; pass a list of them")
    read: Callable[[], Iterator[Sample]]
    count, labels = limit, None
    if isinstance(data, str | os.PathLike):
        label, options = (
            os.fspath(data),
            data if isinstance(data, SampleFiles) else SampleFiles(data),
        )
        if media := open_media(model, options, limit):
            count, labels = media.count, media.labels
            read = partial(_media_samples, model, label, media)
        elif len(files := _array_files(options)) == 1:
            count, read = _file_samples(model, files[0])
        else:
            read = partial(_folder_samples, model, files)
    else:
        label, read = "data", partial(_converted, model, "data", data)
        count = len(data) if isinstance(data, Sized) else limit
        if spool:
            count, read = _spooled(model, itertools.islice(read(), limit), spool)
    count = min(count, limit) if count and limit else count
    return Samples(label, lambda: _not_empty(label, itertools.islice(read(), limit)), count, labels)


def _media_samples(model: Interface, label: str, media: Media) -> Iterator[Sample]:
    return _converted(model, label, media.rows())


def _array_files(data: SampleFiles) -> list[Path]:
    files = array_files(Path(data)) if os.path.isdir(Path(data)) else [Path(data)]
    if not files:
        raise TacError(
            f"{data}: it has no samples; put photos, sound files, or .npy or .npz files in it"
        )
    data.refuse(OPTIONS, f"is for photos or sound, and {files[0]} is read as arrays")
    return files


def _folder_samples(model: Interface, files: list[Path]) -> Iterator[Sample]:
    for file in files:
        _, read = _file_samples(model, file)
        yield from read()


def _spooled(
    model: Interface, samples: Iterable[Sample], file: Path
) -> tuple[int, Callable[[], Iterator[Sample]]]:
    """Copies samples into a scratch file, since they may not fit in memory."""
    count = 0
    with file.open("wb") as stream:
        for sample in samples:
            pickle.dump([sample.get(entry) for entry in model.entries], stream)
            count += 1

    def read() -> Iterator[Sample]:
        with file.open("rb") as stream:
            for _ in range(count):
                pairs = zip(model.entries, pickle.load(stream), strict=True)
                yield {entry: inputs for entry, inputs in pairs if inputs is not None}

    return count, read


def random_samples(model: Interface, count: int, seed: int) -> Samples:
    _check_limit(count)
    if seed < 0:
        raise TacError(f"--seed is {seed}; give 0 or more")

    def draw(tensor: Tensor, rng: np.random.Generator) -> Array:
        try:
            return values_for(tensor, rng)
        except (MemoryError, TypeError, ValueError) as error:
            raise TacError(
                f"{model.label}: no random {tensor.type} values of shape {list(tensor.shape)} can "
                f"be made for input '{tensor.name}'; give samples"
            ) from error

    def values_for(tensor: Tensor, rng: np.random.Generator) -> Array:
        if tensor.type == "string":
            return np.asarray(rng.choice([b"a", b"the", b"word"], tensor.shape))
        if tensor.is_quantized:
            limits = np.iinfo(tensor.type)
            return np.asarray(rng.integers(limits.min, limits.max + 1, tensor.shape), tensor.type)
        # Plain integers are often indices, so they stay small.
        is_real = tensor.type.startswith(("float", "complex"))
        values = rng.random(tensor.shape) if is_real else rng.integers(0, 2, tensor.shape)
        return _cast(model.label, np.asarray(values), tensor)

    def read() -> Iterator[Sample]:
        rng = np.random.default_rng(seed)
        for _ in range(count):
            yield {
                entry: [draw(entry.graph.tensors[t], rng) for t in entry.graph.inputs]
                for entry in model.entries
            }

    return Samples("random samples", read, count)


def first_sample(model: Interface, data: Data | None) -> Sample:
    """Returns the first sample of `data`, or a random sample if there is no data."""
    samples = random_samples(model, 1, 0) if data is None else read_samples(model, data, 1)
    return next(iter(samples))


def _check_limit(limit: int | None) -> None:
    if limit is not None and not 1 <= limit <= sys.maxsize:
        raise TacError(f"--samples is {limit}; give 1 to {sys.maxsize}")


def _not_empty(label: str, samples: Iterator[Sample]) -> Iterator[Sample]:
    if (first := next(samples, None)) is None:
        raise TacError(f"{label}: it has no samples; give at least one")
    yield first
    yield from samples


def sample_files(path: Path) -> list[Path]:
    """Lists a file, or a folder's files in natural order, which is how labels pair with them."""
    if not os.path.isdir(path):
        return [path]
    files = media_files(path) or array_files(path)
    if len({file.parent for file in files}) > 1:
        raise TacError(
            f"{path}: its subfolders are read in turn, so a list of labels cannot be paired with "
            "them; leave out --labels, and name each subfolder after its class"
        )
    return files


def files_of_samples(data: object) -> list[Path]:
    """Lists the photos and sound files that `data` names, so that no output replaces one."""
    return media_files(Path(data)) if isinstance(data, str | os.PathLike) else []


def _bind(label: str, model: Interface, available: Collection[str]) -> dict[Entry, list[str]]:
    """Matches array names to inputs, for each entry whose inputs are all available."""
    bound: dict[Entry, list[str]] = {}
    missing = []
    for entry in model.entries:
        keys = []
        for tensor, input_name in zip(entry.graph.inputs, entry.input_names, strict=True):
            names = [input_name, entry.graph.tensors[tensor].name]
            names += ["x"] if len(entry.graph.inputs) == 1 else []
            prefixed = [f"{entry.signature}/{name}" for name in names if entry.signature]
            if found := [name for name in prefixed + names if name in available]:
                keys.append(found[0])
            else:
                missing.append(f"'{(prefixed if prefixed and model.entries[1:] else names)[0]}'")
        if len(keys) == len(entry.graph.inputs):
            bound[entry] = keys
    if missing and not any(bound.values()):
        raise TacError(
            f"{label}: no array for input {', '.join(missing)} of {model.label}; it has "
            f"{', '.join(available) or 'none'}. Name the arrays of an .npz after the inputs"
        )
    return bound


def _file_samples(model: Interface, file: Path) -> tuple[int, Callable[[], Iterator[Sample]]]:
    """Returns the number of samples in a file, and a function that reads them."""
    bound: dict[Entry, list[str]] = {}

    def choose(names: list[str]) -> list[str]:
        bound.update(_bind(str(file), model, dict.fromkeys(names)))
        return [key for keys in bound.values() for key in keys]

    arrays = read_arrays(
        file, "x", choose, "give a .npz or .npy of plain arrays, a photo, a sound file, or a folder"
    )
    for entry, keys in bound.items():
        tensors = [entry.graph.tensors[tensor] for tensor in entry.graph.inputs]
        pairs = list(zip(keys, tensors, strict=True))
        is_stack = all(
            arrays[k].ndim and _fit(arrays[k].shape[1:], t) is not None for k, t in pairs
        )
        if not is_stack and all(_fit(arrays[k].shape, t) is not None for k, t in pairs):
            arrays |= {key: arrays[key][np.newaxis] for key in keys}
        arrays |= {key: np.atleast_1d(arrays[key]) for key in keys}
        if len({len(arrays[key]) for key in keys}) > 1:
            counts = ", ".join(f"'{key}' has {len(arrays[key])}" for key in keys)
            raise TacError(f"{file}: {counts} samples; give every input the same number")
    count = max(map(len, arrays.values()), default=1)

    def rows() -> Iterator[dict[str, Array]]:
        for index in range(count):
            yield {key: array[index] for key, array in arrays.items() if index < len(array)}

    return count, lambda: _converted(model, str(file), rows())


def _converted(
    model: Interface, label: str, items: Iterable[Mapping[str, ArrayLike] | ArrayLike]
) -> Iterator[Sample]:
    for index, item in enumerate(items):
        arrays = item if isinstance(item, Mapping) else {"x": item}
        place = f"{label}: sample {index}"
        yield {
            entry: [
                _input(f"{place} of '{key}'", arrays[key], entry.graph.tensors[tensor])
                for key, tensor in zip(keys, entry.graph.inputs, strict=True)
            ]
            for entry, keys in _bind(place, model, arrays).items()
        }


def _fit(shape: tuple[int, ...], tensor: Tensor) -> tuple[int, ...] | None:
    """Returns the shape in which `tensor` accepts a sample, or None if it does not fit."""
    pattern = tensor.shape_signature
    for candidate in (shape, (1, *shape), shape[1:] if shape[:1] == (1,) else shape):
        if len(candidate) == len(pattern) and all(
            wanted in (-1, size) for wanted, size in zip(pattern, candidate, strict=True)
        ):
            return candidate
    if [size for size in shape if size != 1] == [size for size in pattern if size != 1]:
        return pattern
    has_rank = tensor.shape or tensor.table.hasRank
    return None if has_rank else shape


def _input(place: str, value: ArrayLike, tensor: Tensor) -> Array:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise TacError(f"{place}: it is ragged; give an array, or a mapping of arrays") from error
    if (shape := _fit(array.shape, tensor)) is None:
        raise TacError(
            f"{place}: its shape is {list(array.shape)}, but input '{tensor.name}' takes "
            f"{list(tensor.shape_signature)}; stack samples of that shape along a first axis"
        )
    return _cast(place, array, tensor).reshape(shape)


def _cast(place: str, array: Array, tensor: Tensor) -> Array:
    # The runtime expects native byte order.
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    holds_nan = tensor.type.startswith(("float", "bfloat", "complex", "string"))
    if array.dtype.kind == "f" and not holds_nan and np.isnan(array).any():
        raise TacError(
            f"{place}: it has NaN, which the {tensor.type} of input '{tensor.name}' cannot hold; "
            "give it real values, and check the code that prepared them"
        )
    try:
        if tensor.type == "string" and array.dtype.kind not in "OSU":
            raise TypeError("not text")
        if array.dtype.kind in "mMV" or (array.dtype.kind == "c" and "complex" not in tensor.type):
            raise TypeError("not real numbers")
        return np.array(
            array if array.dtype.name == tensor.type else tensor.to_storage(array), order="C"
        )
    except (OverflowError, TypeError, ValueError) as error:
        raise TacError(
            f"{place}: {array.dtype} cannot be cast to the {tensor.type} of input "
            f"'{tensor.name}'; give data of that type"
        ) from error
