"""Reads the arrays of a .npy or .npz file. Nothing is unpickled."""

import os
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tac_opt.litert import Array
from tac_opt.support.errors import TacError, one_line, quoted
from tac_opt.support.inputs import require_deflate, require_file

# An array with no elements can have any length, however small its file is.
_MAX_EMPTY_SAMPLES = 1_000_000


def read_arrays(
    file: Path, bare_name: str, choose: Callable[[list[str]], Collection[str]], remedy: str
) -> dict[str, Array]:
    """Reads the arrays that `choose` picks by name. The array of a .npy is named `bare_name`."""
    with _read_errors(file, remedy):
        require_file(file)
        with file.open("rb") as stream:
            if not stream.read(6).startswith((b"PK", b"\x93NUMPY")):
                raise ValueError("not a NumPy file")
        content = np.load(file, mmap_mode="r")
    if isinstance(content, np.ndarray):
        arrays = dict.fromkeys(choose([bare_name]), content)
    else:
        with content:
            names = dict.fromkeys(choose(content.files))
            members = [
                m for m in content.zip.infolist() if m.filename.removesuffix(".npy") in names
            ]
            size = sum(member.file_size for member in members)
            if size > _memory_bytes() / 2:
                raise TacError(
                    f"{file}: it unpacks to {size / 1e9:.1f} GB, over half of this machine's "
                    "memory; split it into a folder of files, or save a .npy, which is not loaded"
                )
            with _read_errors(file, remedy):
                for member in members:
                    require_deflate(member)
                arrays = {name: content[name] for name in names}
    for name, array in arrays.items():
        if not isinstance(array, np.ndarray):
            raise TacError(f"{file}: {quoted(name)} is not an array; {remedy}")
        if array.ndim and len(array) > _MAX_EMPTY_SAMPLES and not array.nbytes:
            raise TacError(
                f"{file}: {quoted(name)} claims {len(array)} samples, and holds nothing; {remedy}"
            )
    return arrays


def _memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@contextmanager
def _read_errors(file: Path, remedy: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    # NumPy passes on any exception from zipfile, its codecs or Python's parser.
    except Exception as error:
        reason = getattr(error, "strerror", None) or one_line(error) or "it is cut short"
        if "allow_pickle" in reason or "Python objects" in reason:
            reason = "it holds pickled objects, which are never loaded"
        raise TacError(f"{file}: cannot read it: {reason}; {remedy}") from error
