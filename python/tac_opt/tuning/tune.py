"""Finds the fastest plan whose measured accuracy meets a floor."""

import math
import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from numpy.typing import ArrayLike
from tqdm import tqdm

from tac_opt.calibration.calibrate import calibration_of
from tac_opt.calibration.ranges import METHODS, RangeOptions
from tac_opt.compiler.indirect_inputs import files_in_flags, files_of_config
from tac_opt.litert import kernel_sets
from tac_opt.runtimes.model import Model
from tac_opt.samples.checks import checked_samples
from tac_opt.samples.loading import Data, Sample, Samples, read_samples
from tac_opt.samples.streams import feed_modes_for
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike, atomic_output, check_output
from tac_opt.tuning.accuracy import Accuracy, Evaluator
from tac_opt.tuning.labels import labels_for
from tac_opt.tuning.search import explore
from tac_opt.tuning.trials import Position, Trial, TrialCompiler, TrialConfig, flag_name

SCHEMES = ("int8", "uint8", "int16x8")
_MAX_CALIBRATION_SAMPLES = 200
_SENSITIVITY_SAMPLES = 16
_UNUSABLE = 1e10
_RESERVED_FLAGS = {
    "config",
    "calibration",
    "precision",
    "quantize",
    "noise-price",
    "o",
    "emit-devices",
}
_RESERVED_FLAGS |= {"report", "help", "h", "version", "list-ops", "check-config", "print-config"}

T = TypeVar("T")


@dataclass(frozen=True)
class Point:
    predicted_us: float
    #: The SNR of the worst output on the held-out samples.
    snr_db: float
    #: In percent, if there are labels.
    top1: float | None
    quantized_ops: int


@dataclass(frozen=True)
class Tuning:
    chosen: Point
    #: The plans that no other beats in both latency and accuracy, the fastest first.
    frontier: list[Point]
    #: The model in its own precisions; None if a pin rules that out.
    as_written: Point | None
    plans_measured: int
    calibration_samples: int
    held_out_samples: int
    source_top1: float | None
    #: With the calibration file, these make tac-opt build the chosen plan.
    flags: list[str]


def tune(
    model: PathLike,
    data: Data,
    config: PathLike,
    output: PathLike | None = None,
    *,
    min_snr_db: float | None = None,
    max_top1_drop: float | None = None,
    labels: PathLike | ArrayLike | None = None,
    emit_devices: PathLike | None = None,
    report: PathLike | None = None,
    calibration_output: PathLike | None = None,
    scheme: str = "int8",
    method: str = "minmax",
    samples: int | None = None,
    calibration_samples: int | None = None,
    reset_every: int | None = None,
    kernels: str | None = None,
    flags: Sequence[str] = (),
    progress: bool = False,
) -> Tuning:
    """Compiles the fastest plan found that meets the floor.

    `max_top1_drop` is in percentage points, and `flags` are passed to tac-opt.
    """
    _check(min_snr_db, max_top1_drop, scheme, method)
    wanted = kernel_sets(kernels)
    if reserved := [flag for flag in flags if flag_name(flag) in _RESERVED_FLAGS]:
        raise TacError(f"--flag={reserved[0]}: tune sets that itself; leave it out")
    if emit_devices and os.path.lexists(emit_devices) and not os.path.isdir(emit_devices):
        raise TacError(f"{emit_devices}: this is a file; name a folder")
    inputs = inputs_of(model, data, config, labels, flags)
    # tac-opt writes these, but it knows only some of the inputs, and a bad path should fail early.
    for file in _device_files(emit_devices):
        check_output(file, *inputs)
    others = [*inputs, emit_devices, emit_devices and Path(emit_devices, "schedule.json")]
    for path in filter(None, (output, report, *overlays_in(flags))):
        check_output(path, *others)
        others.append(path)
    with (
        atomic_output(calibration_output, *others) as write,
        tempfile.TemporaryDirectory() as folder,
    ):
        scratch = Path(folder)
        source = Model(model)
        feeds = feed_modes_for(source, reset_every)
        calibrating, held_out = _split(read_samples(source, data, samples), calibration_samples)
        fed = calibrating + held_out
        classes = None
        if labels is not None or max_top1_drop is not None:
            classes = labels_for(data, labels, len(fed), is_cut=samples is not None)
        passes = (feed.frames(_with_bar(calibrating, "sample", progress)) for feed in feeds)
        calibration = calibration_of(source, *passes, options=RangeOptions(method))
        evaluator = Evaluator(source, fed, len(calibrating), feeds, wanted, classes)
        compiler = TrialCompiler(
            source, calibration, scheme, [f"--config={config}", *flags], scratch
        )
        # Per-device models have extra constraints that change the plan, so trials emit them too.
        output_flags = [f"--emit-devices={scratch / 'devices'}"] if emit_devices else []
        # A bad config, flag or extension fails here, before the long work.
        named = {"-o": output, "--report": report}
        scratch_outputs = [
            f"{flag}={scratch / ('x' + Path(p).suffix)}" for flag, p in named.items() if p
        ]
        compiler.build(TrialConfig(), *output_flags, *scratch_outputs)
        # Sensitivities are measured at the end of a stream, where its state is most developed.
        first = max(len(calibrating) - _SENSITIVITY_SAMPLES, 0) if source.has_variables else 0
        quick_samples = calibrating[: first + _SENSITIVITY_SAMPLES]
        quick_evaluator = Evaluator(source, quick_samples, first, feeds, evaluator.kernel_sets[:1])
        compiler.sensitivities = _sensitivities(compiler, quick_evaluator, progress)
        points = _measure_plans(compiler, evaluator, output_flags, progress)

        def meets_floor(point: Point) -> bool:
            drop = (evaluator.source_top1 or 0) - (point.top1 or 0)
            meets_snr = min_snr_db is None or point.snr_db >= min_snr_db
            return meets_snr and (max_top1_drop is None or drop <= max_top1_drop + 1e-9)

        ranked = sorted(points, key=lambda point: (point.predicted_us, -point.snr_db))
        if (chosen := next(filter(meets_floor, ranked), None)) is None:
            raise TacError(
                f"{source.label}: no plan meets the floor; a pin may need ops quantized, the "
                "config may force a rewrite, or the outputs may be random. Lower the floor"
            )
        trial_config = points[chosen]
        outputs = {"-o": output, "--emit-devices": emit_devices, "--report": report}
        if write:
            write(compiler.calibration_text(trial_config.kept))
        compiler.build(trial_config, *(f"{flag}={path}" for flag, path in outputs.items() if path))
    as_written = next((point for point in ranked if points[point].fixed_flags is not None), None)
    return Tuning(
        chosen,
        _frontier(ranked, min_snr_db is not None, max_top1_drop is not None),
        as_written,
        len(points),
        len(calibrating),
        len(held_out),
        evaluator.source_top1,
        compiler.flags_of(trial_config),
    )


def inputs_of(
    model: PathLike, data: Data, config: PathLike, labels: object, flags: Sequence[str]
) -> list[object]:
    """Lists every file that tuning reads."""
    read = [file for file in files_in_flags(flags) if file not in overlays_in(flags)]
    return [model, data, labels, *files_of_config(config), *read]


def overlays_in(flags: Sequence[str]) -> list[str]:
    """Lists the files of --overlay, which is the only output of tac-opt that `flags` may name."""
    return [
        flag.partition("=")[2] or following
        for flag, following in pairwise([*flags, ""])
        if flag.startswith("-") and flag_name(flag) == "overlay"
    ]


def _device_files(folder: PathLike | None) -> list[Path]:
    """Lists the files that --emit-devices may replace."""
    return [*Path(folder).glob("*.tflite"), *Path(folder).glob("schedule.json")] if folder else []


def _check(snr: float | None, drop: float | None, scheme: str, method: str) -> None:
    if snr is None and drop is None:
        raise TacError("there is no floor; give --min-snr=DB, or --max-top1-drop=POINTS")
    if math.isnan(snr or 0) or not 0 <= (drop or 0) <= 100:
        raise TacError("the floor is out of range; give decibels, or a drop of 0 to 100 points")
    for name, choices in {scheme: SCHEMES, method: METHODS}.items():
        if name not in choices:
            raise TacError(f"there is no '{name}'; choose from {', '.join(choices)}")


def _split(samples: Samples, count: int | None) -> tuple[list[Sample], list[Sample]]:
    """Splits the samples into a calibration set and a held-out set."""
    fed = list(checked_samples(samples, samples.label))
    count = min(len(fed) // 2, _MAX_CALIBRATION_SAMPLES) if count is None else count
    if not 0 < count < len(fed):
        raise TacError(
            f"{count} of {len(fed)} samples would calibrate, and the rest confirm; each part needs "
            "at least one, so give more samples or change --calibration-samples"
        )
    return (
        list(
            checked_samples(
                fed[:count], f"{samples.label}: the first {count} samples, which calibrate"
            )
        ),
        list(checked_samples(fed[count:], f"{samples.label}: the samples after the first {count}")),
    )


def _with_bar(items: Sequence[T], unit: str, progress: bool) -> Iterable[T]:
    bar: Iterable[T] = tqdm(items, unit=unit, leave=False, disable=None if progress else True)
    return bar


def _sensitivities(
    compiler: TrialCompiler, evaluator: Evaluator, progress: bool
) -> dict[Position, float]:
    """Measures the noise at the outputs when each op is the only one quantized."""
    graphs = compiler.model.graphs
    ops = {(graph.index, index): op for graph in graphs for index, op in enumerate(graph.ops)}
    on_floats = [
        position
        for position, op in ops.items()
        if op.kind not in ("quantize", "dequantize", "densify")
        and any(graphs[position[0]].tensors[tensor].type == "float32" for tensor in op.operands)
    ]
    shares = {}
    for position in _with_bar(on_floats, "op", progress):
        try:
            shares[position] = evaluator.score(compiler.quantize(ops.keys() - {position})).noise
        except TacError:
            shares[position] = _UNUSABLE
    return shares


def _measure_plans(
    compiler: TrialCompiler, evaluator: Evaluator, output_flags: list[str], progress: bool
) -> dict[Point, TrialConfig]:
    points: dict[Point, TrialConfig] = {}
    measured: set[str] = set()

    def attempt(trial_config: TrialConfig) -> Trial | None:
        try:
            trial = compiler.attempt(trial_config, *output_flags)
        except TacError:
            return None
        if trial.digest not in measured:
            measured.add(trial.digest)
            try:
                accuracy = evaluator.score(compiler.output)
            except TacError:
                # Quantization noise can make a model fail, as with an index out of range.
                accuracy = Accuracy([-math.inf], None if evaluator.source_top1 is None else 0)
            point = Point(trial.predicted_us, accuracy.snr_db, accuracy.top1, trial.quantized_ops)
            points.setdefault(point, trial_config)
        bar.update()
        return trial

    with tqdm(unit="plan", leave=False, disable=None if progress else True) as bar:
        explore(attempt, compiler.sensitivities)
    return points


def _frontier(ranked: list[Point], by_snr: bool, by_top1: bool) -> list[Point]:
    frontier: list[Point] = []
    for point in ranked:
        if not any(
            (not by_snr or other.snr_db >= point.snr_db)
            and (not by_top1 or (other.top1 or 0) >= (point.top1 or 0))
            for other in frontier
        ):
            frontier.append(point)
    return frontier
