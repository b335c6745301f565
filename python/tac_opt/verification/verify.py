"""Compares a compiled model with its source."""

import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import compile_model, convert
from tac_opt.litert import KERNELS, kernel_sets
from tac_opt.runtimes.model import Entry, Model
from tac_opt.runtimes.program import Interpreters, Program, flat_program, open_schedule
from tac_opt.samples.checks import checked_samples
from tac_opt.samples.loading import Data, Sample, random_samples, read_samples
from tac_opt.samples.streams import FeedMode, feed_modes_for
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.registry import is_stack_name
from tac_opt.support.errors import TacError, one_line
from tac_opt.support.outputs import PathLike
from tac_opt.verification.layers import DEFAULT_REPLAYS, Layer, LayerAnalysis
from tac_opt.verification.on_stack import StackRunner
from tac_opt.verification.snr import Snr, infinities_as_strings
from tac_opt.verification.whole_model import WholeModelRunner

_RANDOM_SAMPLES = 16
# State may take many samples to fill.
_RANDOM_STREAM_SAMPLES = 64
# Kernel sets round differently, so layers are traced on the first set unless another is this much
# worse.
_SIMILAR_SNR_DB = 3
# A GPU in software may take minutes over a large model.
_STACK_SECONDS = 1800

#: An entry, and the position of one of its outputs.
_OutputKey = tuple[Entry, int]


@dataclass(frozen=True)
class Output:
    signature: str | None
    name: str
    #: The lowest SNR of all runs.
    snr_db: float
    #: The kernels of that run, and "stream" or "fresh" if the model's state was tried both ways.
    kernels: str = "optimized"
    state: str | None = None


@dataclass(frozen=True)
class Verification:
    samples: int
    outputs: list[Output]
    #: The layers, with the largest cause of error first.
    layers: list[Layer]
    #: The signatures that the data has no arrays for, or that the stack cannot call.
    not_run: list[str | None]
    #: The kernel sets that the outputs were compared on.
    kernels: list[str] = field(default_factory=list)
    #: Maps each kernel set that cannot run the source to the reason.
    skipped_kernels: dict[str, str] = field(default_factory=dict)
    #: Whether the source ran on the stack too, because LiteRT cannot run it.
    source_on_stack: bool = False

    @property
    def min_snr_db(self) -> float:
        return min((output.snr_db for output in self.outputs), default=math.inf)

    def to_json(self) -> dict[str, Any]:
        return {"version": 1} | asdict(self, dict_factory=infinities_as_strings)


def verify(
    source: PathLike,
    compiled: PathLike | None = None,
    data: Data | None = None,
    *,
    decompose: Sequence[PathLike] = (),
    input_shapes: Sequence[str] = (),
    samples: int | None = None,
    seed: int = 0,
    reset_every: int | None = None,
    kernels: str | None = None,
    device: str | None = None,
    options: Mapping[str, str] | None = None,
    layers: bool = True,
    replays: int = DEFAULT_REPLAYS,
    progress: bool = False,
) -> Verification:
    """Runs both on `data`, or else on seeded random inputs, and reports each output's worst run.

    In place of `compiled`, `decompose` gives rewrites, or files of them, to force on the source.
    `input_shapes`, such as "x=1x96x96x3", then fix the sizes that those may rely on.

    If `kernels` names a stack, the ops of `device` run on it, with `options`. A stack that is a
    whole runtime runs every op, and the source too if LiteRT cannot. If a stack refuses ops, this
    raises `StackRefusalError`.
    """
    if (compiled is None) != bool(decompose):
        raise TacError("give either the compiled model, or --decompose")
    if input_shapes and not decompose:
        raise TacError("--input-shape goes with --decompose; a compiled model has its own shapes")
    stack = None
    if kernels is not None and kernels not in KERNELS:
        stack, layers = _stack_named(kernels, options), False
        if device and stack.stack.runs_whole_models:
            raise TacError(f"{kernels} runs the ops of every device; leave out --device")
    elif device or options:
        raise TacError("--device and --option go with a stack, such as --kernels=gpu")
    wanted = (stack.name,) if stack else kernel_sets(kernels)
    if replays < 0:
        raise TacError(f"--replays is {replays}; give 0 or more")
    with tempfile.TemporaryDirectory() as scratch, stack or nullcontext():
        model = _open_model(Path(source), Path(scratch, "source.tflite"))
        if compiled is None:
            compiled = Path(scratch, "decomposed.tflite")
            flags = [f"--decompose={name}" for name in decompose]
            flags += [f"--input-shape={shape}" for shape in input_shapes]
            compile_model(source, *flags, f"-o={compiled}")
            program = flat_program(Model(compiled, f"{source}, once decomposed", trusted=True))
        elif os.path.isdir(compiled):
            program = open_schedule(Path(compiled))
        else:
            program = flat_program(_open_model(Path(compiled), Path(scratch, "compiled.tflite")))
        program.fix_input_shapes_of(model)
        if data is None:
            usual = _RANDOM_STREAM_SAMPLES if model.has_variables else _RANDOM_SAMPLES
            fed = random_samples(model, usual if samples is None else samples, seed)
        else:
            fed = read_samples(model, data, samples, Path(scratch, "samples"))

        def read() -> Iterable[Sample]:
            items = fed.with_bar(progress)
            return items if data is None else checked_samples(items, fed.label)

        on_stack = _runner_for(stack, program, device, Path(scratch)) if stack else None
        comparison = _Comparison(model, program, read, on_stack)
        feeds = feed_modes_for(model, reset_every)
        analyse = cache(comparison.analyse_layers)
        if layers and model.has_loops:
            # This comes first, since it stops a loop that the interpreter would never leave.
            for feed in feeds:
                analyse(wanted[0], feed)
        try:
            runs, skipped = comparison.compare_outputs(wanted, feeds)
        except _SourceError as error:
            if not (stack and stack.stack.runs_whole_models):
                raise
            try:
                comparison.source_runner = WholeModelRunner(
                    stack, flat_program(model), Path(scratch)
                )
            except TacError:
                raise error from error.__cause__
            runs, skipped = comparison.compare_outputs(wanted, feeds)
        if on_stack and not on_stack.has_run:
            raise TacError(
                f"{program.label}: no sample reached an op on {kernels}; give samples that do"
            )
        ranked = analyse(*_run_to_trace(runs)).ranked(replays, progress) if layers else []
    return Verification(
        runs[0].samples,
        _worst_outputs(runs),
        ranked,
        [entry.signature for entry in model.entries if entry not in runs[0].entries],
        [name for name in wanted if name not in skipped],
        skipped,
        comparison.source_runner is not None,
    )


def _runner_for(
    stack: StackProcess, program: Program, device: str | None, folder: Path
) -> StackRunner | WholeModelRunner:
    if stack.stack.runs_whole_models:
        return WholeModelRunner(stack, program, folder)
    return StackRunner(stack, program, device, folder)


def _stack_named(name: str, options: Mapping[str, str] | None) -> StackProcess:
    if not is_stack_name(name):
        choices = [*KERNELS, "gpu", "openvino", "micro"]
        raise TacError(f"there are no kernels '{name}'; choose from {', '.join(choices)}")
    return StackProcess(name, options, _STACK_SECONDS)


@dataclass
class _Run:
    """One pass through the samples."""

    kernels: str
    feed: FeedMode
    samples: int = 0
    entries: set[Entry] = field(default_factory=set)
    snrs: dict[_OutputKey, Snr] = field(default_factory=lambda: defaultdict(Snr))


class _Comparison:
    def __init__(
        self,
        source: Model,
        program: Program,
        read: Callable[[], Iterable[Sample]],
        on_stack: StackRunner | WholeModelRunner | None,
    ) -> None:
        #: If set, it runs the source in place of LiteRT.
        self.source_runner: WholeModelRunner | None = None
        self._on_stack = on_stack
        self._source, self._program, self._read = source, program, read
        self._original = flat_program(source).sequences
        self._sequences = {entry: program.sequence_for(source, entry) for entry in source.entries}

    def compare_outputs(
        self, wanted: Sequence[str], feeds: Sequence[FeedMode]
    ) -> tuple[list[_Run], dict[str, str]]:
        """Returns the runs, and the reason for each kernel set that cannot run the source."""
        runs, errors = [], {}
        for kernels in wanted:
            try:
                runs += [self._run(kernels, feed) for feed in feeds]
            except _SourceError as error:
                errors[kernels] = error
        if not runs:
            raise errors[wanted[0]]
        return runs, {kernels: one_line(error.__cause__) for kernels, error in errors.items()}

    def analyse_layers(self, kernels: str, feed: FeedMode) -> LayerAnalysis:
        is_stream = self._source.has_variables and feed.reset_every != 1
        analysis = LayerAnalysis(self._source, self._program, kernels, is_stream)
        for is_fresh, sample in feed.frames(self._read()):
            analysis.add(is_fresh, sample)
        return analysis

    def _run(self, kernels: str, feed: FeedMode) -> _Run:
        run = _Run(kernels, feed)
        interpreters = Interpreters("xnnpack" if self._on_stack else kernels)
        original = self.source_runner or interpreters
        compiled = self._on_stack or interpreters
        for is_fresh, sample in feed.frames(self._read()):
            if is_fresh and self._source.has_state:
                original.reset()
                compiled.reset()
            for entry, inputs in sample.items():
                if entry.graph.index != 0 and isinstance(compiled, WholeModelRunner):
                    continue
                try:
                    expected = self._original[entry.signature].run(entry, inputs, original.call)
                except TacError as error:
                    raise _SourceError(error) from error.__cause__
                actual = self._sequences[entry].run(entry, inputs, compiled.call)
                for position, pair in enumerate(zip(expected, actual, strict=True)):
                    run.snrs[entry, position].add(*pair)
                run.entries.add(entry)
            run.samples += 1
        return run


class _SourceError(TacError):
    """The source itself does not run, so the compiled model is not at fault."""


def _worst_outputs(runs: Sequence[_Run]) -> list[Output]:
    worst: dict[_OutputKey, Output] = {}
    for run in runs:
        for key, snr in run.snrs.items():
            if key not in worst or snr.decibels < worst[key].snr_db:
                entry, position = key
                name = entry.output_names[position]
                worst[key] = Output(entry.signature, name, snr.decibels, run.kernels, run.feed.name)
    return list(worst.values())


def _run_to_trace(runs: Sequence[_Run]) -> tuple[str, FeedMode]:
    def rank(run: _Run) -> float:
        least = min((snr.decibels for snr in run.snrs.values()), default=math.inf)
        return least if run.kernels == runs[0].kernels else least + _SIMILAR_SNR_DB

    worst = min(runs, key=rank)
    return worst.kernels, worst.feed


def _open_model(path: Path, scratch: Path) -> Model:
    """Opens a model. An MLIR file is first converted into the file `scratch`."""
    if path.suffix not in (".mlir", ".mlirbc"):
        return Model(path)
    convert(path, scratch)
    return Model(scratch, str(path), trusted=True)
