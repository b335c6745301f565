"""Matches photos and sound files to a model's inputs."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tac_opt.litert import Array
from tac_opt.runtimes.model import Entry
from tac_opt.samples import folders
from tac_opt.samples.arrays import read_arrays
from tac_opt.samples.classes import class_numbers
from tac_opt.samples.feeds import Feed
from tac_opt.samples.interface import Interface
from tac_opt.samples.metadata import input_metadata
from tac_opt.samples.options import PHOTO_OPTIONS, SOUND_OPTIONS, SampleFiles
from tac_opt.samples.photo_input import photo_input
from tac_opt.samples.photos import photo_feed
from tac_opt.samples.scaling import UnsuitableInputError
from tac_opt.samples.sound_input import sound_input
from tac_opt.samples.sounds import sound_feed
from tac_opt.support.errors import TacError

_LABEL_STEMS = ("y", "label", "labels")


@dataclass(frozen=True)
class Media:
    count: int
    #: Yields the arrays of each sample, named as in a .npz.
    rows: Callable[[], Iterator[dict[str, Array]]]
    #: Returns the class of each sample, if the files are in subfolders.
    labels: Callable[[], Array] | None


def media_files(path: Path) -> list[Path]:
    """Lists the photos and sound files of `path`, unless it is a folder of arrays."""
    if os.path.isdir(path) and any(
        file.stem.lower() not in _LABEL_STEMS for file in folders.array_files(path)
    ):
        return []
    return folders.with_suffix(folders.files_under(path), folders.MEDIA_SUFFIXES)


def open_media(model: Interface, files: SampleFiles, limit: int | None) -> Media | None:
    """Opens the photos or sound files at a path. Returns None if it holds arrays instead."""
    feeds = _feeds_by_name(model, files, limit) or _feeds_of_single_inputs(model, files, limit)
    if not feeds:
        return None
    kinds = {feed.kind for feed in feeds.values()}
    if "photos" not in kinds:
        files.refuse(PHOTO_OPTIONS, f"is for photos, and {files} gives sound")
    if "sound" not in kinds:
        files.refuse(SOUND_OPTIONS, f"is for sound, and {files} gives photos")
    for feed in feeds.values():
        if feed.description:
            files.note(feed.description)
    count = min(max(feed.count for feed in feeds.values()), limit or sys.maxsize)

    def rows() -> Iterator[dict[str, Array]]:
        readers = {key: feed.read() for key, feed in feeds.items()}
        for index in range(count):
            yield {key: next(readers[key]) for key, feed in feeds.items() if index < feed.count}

    sources = (max(feeds.values(), key=lambda feed: feed.count).sources or [])[:count]
    has_classes = len({source.parent for source in sources}) > 1
    labels = partial(class_numbers, model, files, sources) if has_classes else None
    return Media(count, rows, labels)


def _feeds_of_single_inputs(
    model: Interface, files: SampleFiles, limit: int | None
) -> dict[str, Feed]:
    """Feeds all the files to each entry whose only input takes them."""
    if not (paths := media_files(Path(files))):
        return {}
    feeds, refusals = {}, []
    for entry in model.entries:
        if len(entry.graph.inputs) == 1:
            try:
                feeds[_key(entry, 0)] = _media_feed(model, entry, 0, paths, files, limit)
            except UnsuitableInputError as error:
                refusals.append(error)
    if feeds:
        return feeds
    if refusals:
        raise refusals[0]
    names = next((entry.input_names for entry in model.entries if entry.input_names), None)
    if names is None:
        raise TacError(f"{files}: {model.label} has no inputs; give it no photos or sound")
    raise TacError(
        f"{files}: {model.label} has the inputs {', '.join(names)}; give each a subfolder of its "
        "name, or a NAME.npy beside the subfolders"
    )


def _feeds_by_name(model: Interface, files: SampleFiles, limit: int | None) -> dict[str, Feed]:
    """Feeds entries that have several inputs from subfolders and .npy files named after those."""
    feeds = {}
    for entry in model.entries:
        places = [_place(entry, p, Path(files)) for p in range(len(entry.graph.inputs))]
        found = {place: media_files(place) for place in places if place and place.is_dir()}
        if len(places) < 2 or not any(found.values()):
            continue
        counts = {}
        for position, (name, place) in enumerate(zip(entry.input_names, places, strict=True)):
            if place is None or found.get(place) == []:
                raise TacError(
                    f"{files}: it has nothing for input '{name}' of {model.label}; add a subfolder "
                    f"of that name with photos or sound, or {name}.npy"
                )
            if place in found:
                feed = _media_feed(model, entry, position, found[place], files, limit)
            else:
                feed = _array_feed(place)
            feeds[_key(entry, position)] = feed
            counts[name] = min(feed.count, limit or feed.count)
        if len(set(counts.values())) > 1:
            listed = ", ".join(f"'{name}' has {count}" for name, count in counts.items())
            raise TacError(f"{files}: {listed} samples; give every input the same number")
    return feeds


def _place(entry: Entry, position: int, folder: Path) -> Path | None:
    """Finds the subfolder or .npy file of an input, by the names that a .npz may give it."""
    tensor = entry.graph.tensors[entry.graph.inputs[position]]
    for name in (_key(entry, position), entry.input_names[position], tensor.name):
        # The names come from the model, and must not lead out of the folder.
        if {"", ".", ".."}.isdisjoint(name.split("/")):
            if os.path.isdir(folder / name):
                return folder / name
            if os.path.exists(folder / f"{name}.npy"):
                return folder / f"{name}.npy"
    return None


def _key(entry: Entry, position: int) -> str:
    name = entry.input_names[position]
    return f"{entry.signature}/{name}" if entry.signature else name


def _array_feed(file: Path) -> Feed:
    remedy = "save an array whose first axis counts the samples"
    arrays = read_arrays(file, "x", lambda names: names[:1], remedy)
    array = np.atleast_1d(next(iter(arrays.values()), np.empty(0)))
    return Feed("arrays", len(array), lambda: iter(array))


def _media_feed(
    model: Interface,
    entry: Entry,
    position: int,
    paths: Sequence[Path],
    files: SampleFiles,
    limit: int | None,
) -> Feed:
    """If there are both sound files and photos, such as cover art, the input decides."""
    tensor = entry.graph.tensors[entry.graph.inputs[position]]
    metadata = input_metadata(model, entry, position)
    sounds = folders.interleaved(folders.with_suffix(paths, folders.SOUND_SUFFIXES))
    photos = folders.interleaved(folders.with_suffix(paths, folders.PHOTO_SUFFIXES))
    subject = f"input '{entry.input_names[position]}'"
    refusals = {}
    for kind in ["sound"] * bool(sounds) + ["photos"] * bool(photos):
        try:
            if kind == "sound":
                feed = sound_feed(sounds, sound_input(tensor, metadata, files), files, limit)
            else:
                feed = photo_feed(photos, photo_input(tensor, metadata, files), files, limit)
        except UnsuitableInputError as error:
            refusals[kind] = error
        else:
            return replace(feed, description=f"{subject} gets {feed.description}")
    kind = "sound" if len(sounds) > len(photos) else "photos"
    raise UnsuitableInputError(
        f"{files}: {subject} of {model.label} is {tensor.type} {list(tensor.shape_signature)} and "
        f"takes no {kind}: {refusals[kind]}; prepare the inputs as your application does, and "
        "give them as a .npz"
    )
