"""Compiles trial plans of one model, varying the ops kept in float and the price of noise."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import compile_model
from tac_opt.runtimes.model import Model
from tac_opt.support.outputs import write_scratch

#: A subgraph's index, and an op's index in that subgraph.
Position = tuple[int, int]


@dataclass(frozen=True)
class TrialConfig:
    price_us: float = 0
    kept: frozenset[Position] = frozenset()
    #: If set, these replace --precision=auto.
    fixed_flags: tuple[str, ...] | None = None

    @property
    def flags(self) -> list[str]:
        if self.fixed_flags is not None:
            return list(self.fixed_flags)
        return ["--precision=auto", f"--noise-price={self.price_us!r}"]


@dataclass(frozen=True)
class Trial:
    trial_config: TrialConfig
    #: The SHA-256 of the compiled model.
    digest: str
    predicted_us: float
    quantized_ops: int


@dataclass
class TrialCompiler:
    model: Model
    calibration: dict[str, Any]
    scheme: str
    #: These flags are passed whenever a plan is compiled.
    flags: Sequence[str]
    scratch: Path
    sensitivities: Mapping[Position, float] = field(default_factory=dict)

    @property
    def output(self) -> Path:
        """The model of the latest compile."""
        return self.scratch / "trial.tflite"

    def calibration_text(self, kept: Collection[Position]) -> str:
        def annotated(position: Position, op: dict[str, Any]) -> dict[str, Any]:
            share = self.sensitivities.get(position)
            notes = {"sensitivity": share, "keep_float": position in kept}
            return op | {key: value for key, value in notes.items() if value}

        subgraphs = [
            graph | {"ops": [annotated((number, i), op) for i, op in enumerate(graph["ops"])]}
            for number, graph in enumerate(self.calibration["subgraphs"])
        ]
        return json.dumps(self.calibration | {"subgraphs": subgraphs}) + "\n"

    def quantize(self, kept: Collection[Position]) -> Path:
        self._compile(kept, f"--quantize={self.scheme}", "-o", str(self.output))
        return self.output

    def flags_of(self, trial_config: TrialConfig) -> list[str]:
        has_scheme = trial_config.fixed_flags is None and self.scheme != "int8"
        # tac-opt refuses a flag with two values, so the trial's flags replace the user's.
        fixed = {flag_name(flag) for flag in trial_config.flags}
        others = [flag for flag in self.flags if flag_name(flag) not in fixed]
        return [*others, *trial_config.flags, *[f"--quantize={self.scheme}"] * has_scheme]

    def build(self, trial_config: TrialConfig, *outputs: str) -> None:
        self._compile(trial_config.kept, *self.flags_of(trial_config), *outputs)

    def attempt(self, trial_config: TrialConfig, *outputs: str) -> Trial:
        report = self.scratch / "plan.json"
        self.build(trial_config, "-o", str(self.output), f"--report={report}", *outputs)
        plan = json.loads(report.read_bytes())
        quantized = [
            op
            for graph in plan["subgraphs"]
            for op in graph["ops"]
            if op["precision"] in ("i8", "u8", "i16", "hybrid")
            and op["op"] not in ("quantize", "dequantize")
        ]
        with self.output.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return Trial(trial_config, digest, plan["total_us"], len(quantized))

    def _compile(self, kept: Collection[Position], *flags: str) -> None:
        calibration = self.scratch / "calibration.json"
        write_scratch(calibration, self.calibration_text(kept).encode())
        compile_model(self.model.path, f"--calibration={calibration}", *flags)


def flag_name(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0]
