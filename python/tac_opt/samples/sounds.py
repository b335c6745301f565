"""Decodes sound files with soundfile, and cuts them into samples for an input."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from tac_opt.litert import Array
from tac_opt.samples.feeds import Feed, batches, unreadable
from tac_opt.samples.folders import UNSUPPORTED_SOUND_SUFFIXES
from tac_opt.samples.options import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, SampleFiles
from tac_opt.samples.sound_input import SoundInput
from tac_opt.support.errors import TacError
from tac_opt.support.inputs import require_file

# One recording is in memory at a time, as float32.
_MAX_VALUES = 1 << 28
# The file of each window is kept in a list, and a short file can claim very many.
_MAX_WINDOWS = 10_000_000


@dataclass(frozen=True)
class _Recording:
    path: Path
    #: The number of samples that it gives.
    windows: int


def sound_feed(
    paths: Sequence[Path], target: SoundInput, files: SampleFiles, limit: int | None
) -> Feed:
    """Checks the headers of the files that `limit` samples need. Each is decoded on demand."""
    if target.batch > 1 and not target.length:
        raise TacError(
            f"{files}: input '{target.tensor.name}' takes {target.batch} recordings at once, of "
            "any length; cut them to one length, and give them as a .npz"
        )
    rate, recordings = _survey(paths, target, files, limit and limit * target.batch)

    def windows() -> Iterator[Array]:
        for recording in recordings:
            yield from _windows(recording, target, rate)

    def read() -> Iterator[Array]:
        for batch in batches(windows(), target.batch):
            values = target.scaling.normalize(batch)
            values = values.swapaxes(1, 2) if target.is_planar else values
            yield target.scaling.store(values.reshape(target.shape), target.tensor)

    sources = [recording.path for recording in recordings for _ in range(recording.windows)]
    count = math.ceil(len(sources) / target.batch)
    return Feed(
        "sound", count, read, sources if target.batch == 1 else None, _description(target, rate)
    )


def _description(target: SoundInput, rate: int) -> str:
    channels = {1: "mono", 2: "stereo"}.get(target.channels, f"{target.channels}-channel")
    length = f"windows of {target.length} frames" if target.length else "whole recordings"
    text = f"a {channels} waveform at {rate} Hz, in {length}, {target.scaling.description}"
    if not target.sample_rate:
        text += "; that is the files' rate, since the model states none (set it with --sample-rate)"
        if 0 < target.length < rate / 4:
            text += ". An input this short may take features instead, which need a .npz"
    return text


def _survey(
    paths: Sequence[Path], target: SoundInput, files: SampleFiles, wanted: int | None
) -> tuple[int, list[_Recording]]:
    """Returns the rate to feed, and enough recordings for `wanted` windows."""
    rate, recordings, total = target.sample_rate, [], 0
    for path in paths:
        with _opened(path) as sound:
            own_rate, frames, channels = sound.samplerate, sound.frames, sound.channels
        rate = rate or own_rate
        if not frames:
            raise unreadable(path, "it holds no sound")
        if not MIN_SAMPLE_RATE <= own_rate <= MAX_SAMPLE_RATE:
            raise unreadable(path, f"its rate of {own_rate} Hz is out of range")
        if own_rate != rate and not target.sample_rate:
            raise TacError(
                f"{path}: it has {own_rate} Hz, {paths[0].name} has {rate} Hz, and the model does "
                "not say which it takes; give --sample-rate"
            )
        resampled = math.ceil(frames * rate / own_rate)
        if max(frames, resampled, target.length) * max(channels, target.channels) > _MAX_VALUES:
            raise unreadable(path, f"it is over the limit of {_MAX_VALUES:,} values", "split it")
        count = 1
        if target.length and not files.first_window:
            # A remainder of under half a window is dropped, since it would be mostly padding.
            count = max((resampled + target.length // 2) // target.length, 1)
        count = min(count, wanted - total) if wanted else count
        recordings.append(_Recording(path, count))
        total += count
        if total > _MAX_WINDOWS:
            raise TacError(
                f"{files}: its sound gives over {_MAX_WINDOWS:,} windows; use fewer with --samples"
            )
        if wanted and total >= wanted:
            break
    return rate, recordings


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        require_file(path)
        # Opening it here gives the system's reason for a failure, which libsndfile hides.
        path.open("rb").close()
        with soundfile.SoundFile(os.fsencode(path)) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        if path.suffix.lower() in UNSUPPORTED_SOUND_SUFFIXES:
            raise unreadable(path, "its format is not supported", "convert it to WAV") from error
        raise unreadable(path, "it is not a sound file, or it is damaged") from error
    except (MemoryError, OSError, ValueError) as error:
        raise unreadable(path, error) from error


def _windows(recording: _Recording, target: SoundInput, rate: int) -> Iterator[Array]:
    """Yields consecutive windows, with axes of time and channel. Silence pads the last."""
    with _opened(recording.path) as sound:
        own_rate = sound.samplerate
        values = sound.read(sound.frames, dtype="float32", always_2d=True)
        if not values.size:
            raise ValueError("it holds no sound")
        if not np.isfinite(values).all():
            raise ValueError("it holds NaN or an infinity")
    if values.shape[1] != target.channels:
        values = values.mean(axis=1, keepdims=True)
    if own_rate != rate:
        # This import takes most of a second, which no other command should pay.
        from scipy.signal import resample_poly

        values = resample_poly(values, rate, own_rate, axis=0)
    length = target.length or len(values)
    for index in range(recording.windows):
        window = np.zeros((length, target.channels), np.float32)
        part = values[index * length : (index + 1) * length]
        window[: len(part)] = part
        yield window
