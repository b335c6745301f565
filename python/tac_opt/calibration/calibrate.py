"""Calibrates a model on samples: its ranges, shapes, loop trips, noise and statistics."""

import json
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tac_opt.calibration.layers import hash_of
from tac_opt.calibration.noise import MAX_FRAMES, MAX_LSTM_FRAMES, Noise, measure_noise
from tac_opt.calibration.ranges import DEFAULT_PERCENTILE, RangeOptions
from tac_opt.calibration.records import Recording
from tac_opt.runtimes.model import Model
from tac_opt.samples.checks import checked_samples
from tac_opt.samples.loading import Data, files_of_samples, read_samples
from tac_opt.samples.streams import Frame, feed_modes_for
from tac_opt.support.outputs import PathLike, atomic_output, is_special

STATISTICS_SUFFIX = ".stats"


@dataclass(frozen=True)
class Calibration:
    #: The JSON file's content, but for the entry with the hash of the binary file.
    content: dict[str, Any]
    #: The parts of the binary file.
    statistics: Sequence[bytes] = ()


def calibrate(
    model: PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    method: str | None = None,
    percentile: float = DEFAULT_PERCENTILE,
    samples: int | None = None,
    reset_every: int | None = None,
    ranges_only: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Returns the content of a calibration file, and writes it to `output` if that is given.

    The layers' statistics go into a second file, whose name is that of `output` plus `.stats`.
    """
    options = RangeOptions.checked(method, percentile)
    inputs = [model, data, *files_of_samples(data)]
    with calibration_output(output, *inputs) as save, tempfile.TemporaryDirectory() as scratch:
        source = Model(model)
        feeds = feed_modes_for(source, reset_every)
        fed = read_samples(source, data, samples, Path(scratch, "samples") if feeds[1:] else None)
        passes = (feed.frames(checked_samples(fed.with_bar(progress), fed.label)) for feed in feeds)
        if ranges_only:
            return save(Calibration(calibration_of(source, *passes, options=options)))
        return save(full_calibration_of(source, *passes, options=options, progress=progress))


@contextmanager
def calibration_output(
    output: PathLike | None, *inputs: object
) -> Iterator[Callable[[Calibration], dict[str, Any]]]:
    """Checks `output`, and yields a function that writes both files and returns the JSON's content.

    The files appear only if the block succeeds.
    """
    has_room = output is not None and not is_special(Path(output))
    binary = Path(f"{output}{STATISTICS_SUFFIX}") if has_room else None
    with ExitStack() as stack:
        write_text = stack.enter_context(atomic_output(output, *inputs))

        def save(calibration: Calibration) -> dict[str, Any]:
            content = calibration.content
            if binary and calibration.statistics:
                if write_binary := stack.enter_context(atomic_output(binary, *inputs)):
                    write_binary(calibration.statistics)
                content = content | {"statistics": {"xxh3": hash_of(calibration.statistics)}}
            if write_text:
                write_text(json.dumps(content, allow_nan=False) + "\n")
            return content

        yield save


def calibration_of(
    source: Model, *passes: Iterable[Frame], options: RangeOptions | None = None
) -> dict[str, Any]:
    """Records ranges, shapes and trips alone. The ranges cover every pass."""
    options = options or RangeOptions()
    recording = Recording(source, RangeOptions(options.method, options.percentile), False)
    recording.add_passes(passes)
    return _content(source, options, recording, recording.to_json(Noise(), {}))


def full_calibration_of(
    source: Model, *passes: Iterable[Frame], options: RangeOptions, progress: bool = False
) -> Calibration:
    """Also measures the noise of rounding, and gathers the layers' statistics."""
    recording = Recording(source, options, has_layers=True)
    probed: list[Frame] = []
    count = MAX_LSTM_FRAMES if recording.has_lstms else MAX_FRAMES
    first = _keeping_some(passes[0], probed, count, source.has_variables)
    recording.add_passes([first, *passes[1:]])
    statistics, places = recording.layers.serialize()
    noise = measure_noise(source, probed, recording.observations(), progress)
    content = _content(source, options, recording, recording.to_json(noise, places))
    return Calibration(content, statistics)


def _keeping_some(
    frames: Iterable[Frame], kept: list[Frame], count: int, is_stream: bool
) -> Iterator[Frame]:
    """Yields the frames, and keeps the start of a stream, or else a uniform sample of them."""
    chance = random.Random(0)
    for index, frame in enumerate(frames):
        if index < count:
            kept.append(frame)
        elif not is_stream and (place := chance.randrange(index + 1)) < count:
            kept[place] = frame
        yield frame


def _content(
    source: Model, options: RangeOptions, recording: Recording, subgraphs: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "version": 1,
        "model": source.path.name.encode(errors="replace").decode(),
        "method": str(options),
        "samples": recording.samples,
        "subgraphs": subgraphs,
    }
