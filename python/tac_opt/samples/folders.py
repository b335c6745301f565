"""Finds the sample files in a folder, and puts them in order."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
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
# This counts subfolders and hidden files too, since they take as long to list.
_MAX_ENTRIES = 2_000_000
_MAX_DEPTH = 64


def with_suffix(files: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def array_files(path: Path) -> list[Path]:
    """Lists the .npy and .npz files directly in a folder, with frame2 before frame10."""
    names = (
        name for name in chain(*_Lister(path).names_in(path)) if _suffix(name) in ARRAY_SUFFIXES
    )
    return [path / name for name in sorted(names, key=_natural)]


def files_under(path: Path) -> list[Path]:
    """Lists a file, or the visible files at any depth of a folder, in natural order."""
    if not os.path.isdir(path):
        return [path]
    # The whole tree is listed first, so that one over the limit is refused before any sorting.
    listed = list(_Lister(path).walk(path, 0))
    return [folder / name for folder, names in listed for name in sorted(names, key=_natural)]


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


class _Lister:
    """Lists the folders of one tree, within the limits on its size."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._count = 0
        self._seen: set[tuple[int, int]] = set()

    def walk(self, folder: Path, depth: int) -> Iterator[tuple[Path, Sequence[str]]]:
        """Yields each folder with the names of its files, before its subfolders."""
        if depth > _MAX_DEPTH:
            raise TacError(
                f"{self._root}: its subfolders are nested more than {_MAX_DEPTH} deep; name a "
                "folder nearer to the samples"
            )
        files, subfolders = self.names_in(folder)
        yield folder, files
        for name in sorted(subfolders, key=_natural):
            if name not in _SYSTEM_FOLDERS:
                yield from self.walk(folder / name, depth + 1)

    def names_in(self, folder: Path) -> tuple[Sequence[str], Sequence[str]]:
        """Returns the names of the visible files and subfolders, in no order."""
        files, subfolders = [], []
        try:
            # Links are followed, but no folder is entered twice, so that a cycle of links ends.
            status = folder.stat()
            if (identity := (status.st_dev, status.st_ino)) in self._seen:
                return [], []
            self._seen.add(identity)
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._count_entry()
                    # macOS leaves a hidden ._NAME beside each file that it copies.
                    if entry.name.startswith("."):
                        continue
                    # Unlike the entry's own test, `isdir` takes a link to itself for a file.
                    if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                        subfolders.append(entry.name)
                    else:
                        files.append(entry.name)
        except OSError as error:
            remedy = "fix it" + f", or move it out of {self._root}" * (folder != self._root)
            raise TacError(f"{folder}: cannot read it: {error.strerror}; {remedy}") from error
        return files, subfolders

    def _count_entry(self) -> None:
        self._count += 1
        if self._count > _MAX_ENTRIES:
            raise TacError(
                f"{self._root}: it has over {_MAX_ENTRIES:,} files and subfolders; name a smaller "
                "folder"
            )


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def _natural(name: str) -> tuple[str, str]:
    """Orders numbers by their values: by how many digits they have, and then by those."""

    def keyed(number: re.Match[str]) -> str:
        digits = number[0].lstrip("0")
        return f"0{len(digits):03}{digits}"

    return re.sub("[0-9]+", keyed, name), name
