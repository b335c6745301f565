"""Finds the sample files in a folder, and puts them in order."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from tac_opt.support.errors import TacError

ARRAY_SUFFIXES = (".npy", ".npz")
# These formats cannot be decoded. They still count as samples, so that none is silently left out.
UNSUPPORTED_PHOTO_SUFFIXES = (".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw")
UNSUPPORTED_SOUND_SUFFIXES = (".m4a", ".aac", ".wma", ".amr")
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".bmp", ".gif", ".webp", ".avif"),
    *(".tif", ".tiff", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm", ".tga"),
    *UNSUPPORTED_PHOTO_SUFFIXES,
)
SOUND_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au"),
    *(".caf", ".w64", ".rf64", ".sph"),
    *UNSUPPORTED_SOUND_SUFFIXES,
)
MEDIA_SUFFIXES = PHOTO_SUFFIXES + SOUND_SUFFIXES

# Archivers and file servers keep their own copies and thumbnails in these.
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_MAX_FILES = 2_000_000
# File names have at most this many characters.
_MAX_DIGITS = 255


def with_suffix(files: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def array_files(path: Path) -> list[Path]:
    """Lists the .npy and .npz files directly in a folder, with frame2 before frame10."""
    # macOS leaves a hidden ._NAME beside each file that it copies.
    return sorted(with_suffix(path.glob("[!.]*"), ARRAY_SUFFIXES), key=_natural)


def files_under(path: Path) -> list[Path]:
    """Lists a file, or the visible files at any depth of a folder, in natural order."""
    if not os.path.isdir(path):
        return [path]
    files = []
    for file in _walk(path):
        files.append(file)
        if len(files) > _MAX_FILES:
            raise TacError(f"{path}: it has over {_MAX_FILES:,} files; name a smaller folder")
    return files


def interleaved(files: Iterable[Path]) -> list[Path]:
    """Spreads each folder's files evenly, so that the first N have every class in proportion."""
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    places = {
        file: (index + 0.5) / len(group)
        for group in folders.values()
        for index, file in enumerate(group)
    }
    return sorted(places, key=places.__getitem__)


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise TacError(
            f"{error.filename}: cannot read it: {error.strerror}; fix it, or move it out of {root}"
        ) from error

    # Links are followed, but no folder is entered twice, so that a cycle of links ends.
    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=fail, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = [name for name in _visible(subfolders) if name not in _SYSTEM_FOLDERS]
        yield from (Path(folder, name) for name in _visible(names))


def _visible(names: Iterable[str]) -> list[str]:
    return sorted((name for name in names if not name.startswith(".")), key=_natural)


def _natural(file: Path | str) -> tuple[str, str]:
    name = os.path.basename(file)
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(_MAX_DIGITS), name), name
