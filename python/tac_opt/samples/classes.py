"""Gives each sample the class that its subfolder is named after."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from tac_opt.litert import Array
from tac_opt.samples.folders import MEDIA_SUFFIXES, files_under, with_suffix
from tac_opt.samples.interface import Interface
from tac_opt.samples.metadata import MAX_LABEL_BYTES, attached_labels
from tac_opt.samples.options import SampleFiles
from tac_opt.support.errors import TacError, hint, quoted
from tac_opt.support.inputs import read_text

_NAMES_FILE = "labels.txt"
_MAX_CLASSES = 200_000
_REMEDY = f"name each subfolder by its class number, or list the model's classes in {_NAMES_FILE}"


def class_numbers(model: Interface, files: SampleFiles, sources: Sequence[Path]) -> Array:
    """Returns the class of each sample, given the file that it came from."""
    if loose := [source for source in sources if source.parent == Path(files)]:
        raise TacError(f"{loose[0]}: it has no class; move it into the subfolder of its class")
    numbers = _numbers(model, files, {source.parent for source in sources})
    return np.array([numbers[source.parent.name] for source in sources])


def _numbers(model: Interface, files: SampleFiles, folders: set[Path]) -> dict[str, int]:
    names = sorted({folder.name for folder in folders})
    sizes = {
        entry.graph.tensors[output].shape[-1]
        for entry in model.entries
        for output in entry.graph.outputs
        if entry.graph.tensors[output].shape
    }
    # A single score tells two classes apart.
    sizes |= {2} if 1 in sizes else set()
    origin, classes = _listed_classes(model, files)
    if classes and len(classes) not in sizes:
        raise TacError(
            f"{origin}: it lists {len(classes)} classes, and no output of {model.label} has that "
            f"many; list one class on each line of {Path(files, _NAMES_FILE)}, with no heading"
        )
    lines: dict[str, list[int]] = {}
    for number, name in enumerate(classes):
        lines.setdefault(_key(name), []).append(number)
    unlisted = [name for name in names if _key(name) not in lines]
    if not unlisted:
        if repeated := [name for name in names if lines[_key(name)][1:]]:
            raise TacError(f"{origin}: it lists {quoted(repeated[0])} twice; {_REMEDY}")
        return {name: lines[_key(name)][0] for name in names}
    if all(name.isdecimal() for name in names):
        if (last := max(map(int, names))) >= max(sizes, default=0):
            raise TacError(f"{files}: {model.label} has no class {last}; number them from 0")
        return {name: int(name) for name in names}
    if classes:
        raise TacError(
            f"{files}: the subfolder {quoted(unlisted[0])} is not a class in {origin}"
            f"{hint(unlisted[0], classes)}; rename it"
        )
    return _alphabetical(model, files, sizes)


def _alphabetical(model: Interface, files: SampleFiles, sizes: set[int]) -> dict[str, int]:
    """Numbers the classes as the folder loaders of Keras and torchvision do."""
    # The samples may be only the first few, so this lists the whole folder again.
    media = with_suffix(files_under(Path(files)), MEDIA_SUFFIXES)
    names = sorted({file.parent.name for file in media if file.parent != Path(files)})
    if len(names) not in sizes:
        raise TacError(
            f"{files}: it has {len(names)} classes, and no output of {model.label} has that many; "
            f"{_REMEDY}"
        )
    files.note(
        f"classes are numbered in alphabetical order, from {quoted(names[0])} as 0; list them in "
        f"{_NAMES_FILE} for another order"
    )
    return {name: number for number, name in enumerate(names)}


def _listed_classes(model: Interface, files: SampleFiles) -> tuple[str, list[str]]:
    """Returns where the classes are listed, and their names in order."""
    found = sorted(path for path in Path(files).iterdir() if path.name.lower() == _NAMES_FILE)
    if found:
        origin = str(found[0])
        text = read_text(found[0], "list one class on each line", MAX_LABEL_BYTES)
        if not text.strip():
            raise TacError(f"{origin}: it is empty; list one class on each line, or delete it")
    else:
        origin, text = f"the labels of {model.label}", attached_labels(model) or ""
    found_lines = islice(re.finditer(r"\S[^\r\n]*", text), _MAX_CLASSES + 1)
    lines = [line[0].strip() for line in found_lines]
    if len(lines) > _MAX_CLASSES:
        raise TacError(f"{origin}: it is over the limit of {_MAX_CLASSES:,} classes; {_REMEDY}")
    # Some tools start each line with its class number.
    matches = (re.fullmatch(r"([0-9]+)[\s:,]+(.+)", line) for line in lines)
    names = [match[2] for n, match in enumerate(matches) if match and match[1] == str(n)]
    return origin, names if len(names) == len(lines) else lines


def _key(name: str) -> str:
    """Ignores letter case, underscores for spaces, and how macOS encodes accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
