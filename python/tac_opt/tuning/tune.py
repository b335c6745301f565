"""Goes from a model and samples to a compiled file whose measured accuracy meets a floor."""

import math
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from numpy.typing import ArrayLike

from tac_opt.calibration import calibrate
from tac_opt.calibration.ranges import RangeOptions
from tac_opt.litert import kernel_sets
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import Data, Samples, read_samples
from tac_opt.samples.streams import FeedMode, feed_modes_for
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike
from tac_opt.tuning.accuracy import Evaluator
from tac_opt.tuning.bracket import DEFAULT_FLOOR_DB
from tac_opt.tuning.budget import start_budget
from tac_opt.tuning.flags import check_flags, overlays_in, without
from tac_opt.tuning.labels import labels_for
from tac_opt.tuning.memory import release_memory
from tac_opt.tuning.outputs import DEFAULT_CONFIG, Outputs, inputs_of
from tac_opt.tuning.results import OBJECTIVES, Goal, Tuning
from tac_opt.tuning.search import Search
from tac_opt.tuning.split import HELD_OUT_SHARE, Split, split_samples
from tac_opt.tuning.spool import open_spool
from tac_opt.tuning.timing import Timer, profiled_backend
from tac_opt.tuning.trials import Compiler, Trials

SCHEMES = ("int8", "uint8", "int16x8")


def tune(
    model: PathLike,
    data: Data,
    config: PathLike = DEFAULT_CONFIG,
    output: PathLike | None = None,
    *,
    min_snr_db: float | None = None,
    max_top1_drop: float | None = None,
    objective: str = "latency",
    labels: PathLike | ArrayLike | None = None,
    emit_devices: PathLike | None = None,
    report: PathLike | None = None,
    calibration_output: PathLike | None = None,
    scheme: str = "int8",
    method: str | None = None,
    samples: int | None = None,
    calibration_samples: int | None = None,
    reset_every: int | None = None,
    kernels: str | None = None,
    flags: Sequence[str] = (),
    progress: bool = False,
) -> Tuning:
    """Compiles the fastest or smallest plan found that meets the floor.

    With neither floor, `min_snr_db` is 20. `max_top1_drop` is in percentage points, and `flags` are
    passed to tac-opt.
    """
    _check(min_snr_db, max_top1_drop, scheme, objective)
    if min_snr_db is None and max_top1_drop is None:
        min_snr_db = DEFAULT_FLOOR_DB
    range_options, wanted = RangeOptions.checked(method), kernel_sets(kernels)
    check_flags(flags)
    outputs = Outputs(output, emit_devices, report, calibration_output, overlays_in(flags))
    outputs.check(inputs_of(model, data, config, labels, flags))
    with ExitStack() as stack:
        save_calibration = stack.enter_context(calibrate.calibration_output(calibration_output))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        budget = stack.enter_context(start_budget(progress))
        source = Model(model)
        feeds = feed_modes_for(source, reset_every)
        opened, spool = read_samples(source, data, samples), stack.enter_context(open_spool())
        split = split_samples(
            source, opened, calibration_samples, wanted, len(feeds), budget, spool
        )
        classes = None
        if labels is not None or max_top1_drop is not None:
            classes = labels_for(data, labels, opened, split, is_limited=samples is not None)
        outputs.check_formats(source, scratch)

        budget.show("Calibrating")
        calibration = _calibrate(split, feeds, range_options, progress)
        passed_on = [f"--config={config}", *without(flags, ["overlay"])]
        compiler = Compiler(source, scratch / "calibration.json", passed_on)
        with calibrate.calibration_output(compiler.calibration) as save_scratch:
            save_scratch(calibration)
        save_calibration(calibration)
        del calibration
        release_memory()

        budget.show("Running the source")
        expected, seconds = stack.enter_context(open_spool()), HELD_OUT_SHARE * budget.seconds
        evaluator = Evaluator(split, feeds, wanted, classes, expected, seconds)
        # Timing the flat model says nothing of a pipeline.
        backend = None if objective == "throughput" else profiled_backend(config)
        timer = Timer(source, backend, next(split.read())) if backend else None
        min_top1 = None if max_top1_drop is None else (evaluator.source_top1 or 0) - max_top1_drop
        goal = Goal(objective, min_snr_db, min_top1)
        trials = Trials(compiler, evaluator, timer, goal, scratch, bool(emit_devices))
        search = Search(trials, budget, scheme, outputs.need_compiler(source))
        search.run()
        result = _result(split, evaluator, trials, search)

        budget.show("Writing the best plan", trials.best.compile_seconds if trials.best else 0)
        outputs.write(compiler, result, trials.best_file, scratch)
    return result


def _check(snr: float | None, drop: float | None, scheme: str, objective: str) -> None:
    if math.isnan(snr or 0) or not 0 <= (drop or 0) <= 100:
        raise TacError("the floor is out of range; give decibels, or a drop of 0 to 100 points")
    for name, choices in ((scheme, SCHEMES), (objective, OBJECTIVES)):
        if name not in choices:
            raise TacError(f"there is no '{name}'; choose from {', '.join(choices)}")


def _calibrate(
    split: Split, feeds: Sequence[FeedMode], options: RangeOptions, progress: bool
) -> calibrate.Calibration:
    samples = Samples("", lambda: split.read(stop=split.calibrating), split.calibrating)
    passes = (feed.frames(samples.with_bar(progress)) for feed in feeds)
    return calibrate.full_calibration_of(split.source, *passes, options=options, progress=progress)


def _result(split: Split, evaluator: Evaluator, trials: Trials, search: Search) -> Tuning:
    goal, points = trials.goal, [trial.point for trial in trials.measured.values()]
    if trials.best is None:
        best = max((point.snr_db for point in points), default=-math.inf)
        raise TacError(
            f"{split.source.label}: no plan meets the floor, and the best has {best:.1f} dB; a pin "
            "may need ops quantized, the config may force a rewrite, or the outputs may be random. "
            "Lower the floor"
        )
    return Tuning(
        chosen=trials.best.point,
        frontier=goal.frontier(points, trials.best.point),
        as_written=min((trial.point for trial in search.baselines), key=goal.order, default=None),
        plans_measured=len(points),
        calibration_samples=split.calibrating,
        held_out_samples=split.held_out,
        source_top1=evaluator.source_top1,
        flags=trials.best.flags,
        objective=goal.objective,
        min_snr_db=goal.min_snr_db,
        source_bytes=split.source.path.stat().st_size,
        source_measured_us=trials.timer.source_us if trials.timer else None,
        ran_out_of_time=search.ran_out_of_time,
    )
