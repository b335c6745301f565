"""Compares a compiled model with its source."""

import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tac_opt.errors import TacError
from tac_opt.executables import compile_model, convert
from tac_opt.files import PathLike
from tac_opt.layers import DEFAULT_REPLAYS, Layer, LayerAnalysis
from tac_opt.litert import KERNELS
from tac_opt.model import Entry, Model
from tac_opt.program import Interpreters, flat_program, open_schedule
from tac_opt.samples import DEFAULT_RESET_EVERY, Data, random_samples, read_samples
from tac_opt.snr import Snr, spell_infinities

DEFAULT_RANDOM_SAMPLES = 16


@dataclass(frozen=True)
class Output:
    signature: str | None
    name: str
    snr_db: float


@dataclass(frozen=True)
class Verification:
    samples: int
    outputs: list[Output]
    #: The worst cause first.
    layers: list[Layer]
    #: The signatures that the data has no arrays for.
    not_run: list[str | None]

    @property
    def min_snr_db(self) -> float:
        return min((output.snr_db for output in self.outputs), default=math.inf)

    def to_json(self) -> dict[str, Any]:
        return {"version": 1} | asdict(self, dict_factory=spell_infinities)


def verify(
    source: PathLike,
    compiled: PathLike | None = None,
    data: Data | None = None,
    *,
    decompose: Sequence[PathLike] = (),
    samples: int | None = None,
    seed: int = 0,
    reset_every: int = DEFAULT_RESET_EVERY,
    kernels: str = "optimized",
    layers: bool = True,
    replays: int = DEFAULT_REPLAYS,
    progress: bool = False,
) -> Verification:
    """Runs both on `data`, or else on seeded random inputs.

    In place of `compiled`, `decompose` gives rewrites, or files of them, to force on the source.
    """
    if (compiled is None) != bool(decompose):
        raise TacError("give either the compiled model, or --decompose")
    if kernels not in KERNELS:
        raise TacError(f"there are no kernels '{kernels}'; choose from {', '.join(KERNELS)}")
    if replays < 0:
        raise TacError(f"--replays is {replays}; give 0 or more")
    with tempfile.TemporaryDirectory() as scratch:
        model = _open_model(Path(source), Path(scratch, "source.tflite"))
        if compiled is None:
            compiled = Path(scratch, "decomposed.tflite")
            compile_model(source, *(f"--decompose={name}" for name in decompose), f"-o={compiled}")
            program = flat_program(Model(compiled, f"{source}, once decomposed", is_own=True))
        elif os.path.isdir(compiled):
            program = open_schedule(Path(compiled))
        else:
            program = flat_program(_open_model(Path(compiled), Path(scratch, "compiled.tflite")))
        original = flat_program(model).routes
        routes = {entry: program.route_for(model, entry) for entry in model.entries}
        if data is None:
            fed = random_samples(
                model, DEFAULT_RANDOM_SAMPLES if samples is None else samples, seed
            )
        else:
            fed = read_samples(model, data, samples)
        interpreters = Interpreters(kernels)
        analysis = LayerAnalysis(model, program) if layers else None
        ratios: dict[Entry, dict[int, Snr]] = {}
        count = 0
        for is_fresh, sample in fed.paced(reset_every, progress):
            # This comes first, since it stops a loop that the interpreter would never leave.
            if analysis:
                analysis.add(is_fresh, sample)
            if is_fresh:
                interpreters.reset()
            for entry, inputs in sample.items():
                expected = original[entry.signature].run(entry, inputs, interpreters.call)
                actual = routes[entry].run(entry, inputs, interpreters.call)
                by_position = ratios.setdefault(entry, defaultdict(Snr))
                for position, pair in enumerate(zip(expected, actual, strict=True)):
                    by_position[position].add(*pair)
            count += 1
    outputs = [
        Output(entry.signature, name, snrs[position].decibels)
        for entry, snrs in ratios.items()
        for position, name in enumerate(entry.output_names)
    ]
    not_run = [entry.signature for entry in model.entries if entry not in ratios]
    ranked = analysis.ranked(replays, progress) if analysis else []
    return Verification(count, outputs, ranked, not_run)


def _open_model(path: Path, scratch: Path) -> Model:
    """MLIR is converted into the file `scratch`."""
    if path.suffix not in (".mlir", ".mlirbc"):
        return Model(path)
    convert(path, scratch)
    return Model(scratch, str(path), is_own=True)
