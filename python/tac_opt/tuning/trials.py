"""Compiles and measures trial plans of one model, and keeps the file of the best."""

import hashlib
import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import compile_model
from tac_opt.runtimes.model import Model
from tac_opt.support.errors import TacError
from tac_opt.tuning.accuracy import Accuracy, Evaluator
from tac_opt.tuning.flags import merged_flags
from tac_opt.tuning.memory import release_memory
from tac_opt.tuning.results import Goal, Point
from tac_opt.tuning.timing import Speed, Timer

_QUANTIZED = ("i8", "u8", "i16", "hybrid")
# Measured times that are this close count as equal, and the more accurate plan wins.
_TIMING_TOLERANCE = 0.03


@dataclass(frozen=True)
class Trial:
    #: All the flags that build it, but for the calibration file and the outputs.
    flags: list[str]
    point: Point
    #: False only if it was timed, and may be slower than the source.
    is_no_slower: bool
    compile_seconds: float


@dataclass(frozen=True)
class Compiler:
    source: Model
    calibration: Path
    #: The config and the user's flags.
    flags: Sequence[str]

    def build(self, flags: Sequence[str], *outputs: str) -> None:
        compile_model(self.source.path, f"--calibration={self.calibration}", *flags, *outputs)


class Trials:
    def __init__(
        self,
        compiler: Compiler,
        evaluator: Evaluator,
        timer: Timer | None,
        goal: Goal,
        scratch: Path,
        emits_devices: bool,
    ) -> None:
        self._compiler, self._evaluator, self._scratch = compiler, evaluator, scratch
        self.timer, self.goal = timer, goal
        # Per-device models have extra constraints that change the plan, so trials emit them too.
        self._outputs = [f"--emit-devices={scratch / 'devices'}"] * emits_devices
        #: Maps the hash of each distinct plan to its first trial.
        self.measured: dict[str, Trial] = {}
        #: The best trial that meets the floor, whose model is in `best_file`.
        self.best: Trial | None = None
        self.best_file = scratch / "best.tflite"

    def attempt(self, *own_flags: str, keeps_graph: bool = False) -> Trial:
        """Raises TacError if tac-opt has no such plan. A plan seen before is not measured again.

        With `keeps_graph`, an exact plan is the source's graph, and so has the source's time.
        """
        is_of_placement = self.goal.objective in ("memory", "throughput")
        objective = [f"--objective={self.goal.objective}"] * is_of_placement
        flags = merged_flags(self._compiler.flags, [*own_flags, *objective])
        model, report = self._scratch / "trial.tflite", self._scratch / "plan.json"
        start = time.monotonic()
        self._compiler.build(flags, "-o", str(model), f"--report={report}", *self._outputs)
        seconds = time.monotonic() - start
        plan = json.loads(report.read_bytes())
        with model.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if digest not in self.measured:
            point, is_no_slower = self._measure(model, plan, keeps_graph)
            release_memory()
            trial = self.measured[digest] = Trial(flags, point, is_no_slower, seconds)
            if self.goal.is_met(point, with_margin=False) and self._beats_best(trial):
                self.best = trial
                model.replace(self.best_file)
        return self.measured[digest]

    def _beats_best(self, trial: Trial) -> bool:
        if self.best is None:
            return True
        # A slow or narrow plan wins only if no other meets the floor, as with some pins.
        flaws, best_flaws = (
            (not own.is_no_slower, not self.goal.is_met(own.point)) for own in (trial, self.best)
        )
        if flaws != best_flaws:
            return flaws < best_flaws
        point, best = trial.point, self.best.point
        is_tie = math.isclose(point.time_us, best.time_us, rel_tol=_TIMING_TOLERANCE)
        if self.timer and self.goal.objective == "latency" and is_tie:
            return (point.snr_db, -point.time_us) > (best.snr_db, -best.time_us)
        return self.goal.order(point) < self.goal.order(best)

    def _measure(self, model: Path, plan: dict[str, Any], keeps_graph: bool) -> tuple[Point, bool]:
        speed = None
        try:
            accuracy = self._evaluator.score(model)
            if self.timer:
                is_source = keeps_graph and accuracy.snr_db == math.inf
                speed = Speed(1, True) if is_source else self.timer.compare(model)
        except TacError:
            # Quantization noise can make a model fail, as with an index out of range.
            accuracy = Accuracy(-math.inf, 0, None if self._evaluator.source_top1 is None else 0)
        # Only models per device can overlap.
        latency_us = plan["total_us"] if self._outputs else plan.get("serial_us", plan["total_us"])
        ops = [op for graph in plan["subgraphs"] for op in graph["ops"]]
        point = Point(
            predicted_us=plan.get("period_us", latency_us),
            snr_db=accuracy.snr_db,
            top1=accuracy.top1,
            quantized_ops=sum(
                op["precision"] in _QUANTIZED and op["op"] not in ("quantize", "dequantize")
                for op in ops
            ),
            file_bytes=model.stat().st_size,
            measured_us=speed.ratio * self.timer.source_us if speed and self.timer else None,
            expected_snr_db=plan.get("expected_snr_db", math.inf),
            margin_db=accuracy.margin_db,
            peak_bytes=plan["peak_bytes"],
        )
        return point, speed.is_clearly_no_slower if speed else self.timer is None
