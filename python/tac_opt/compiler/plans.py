"""Compiles a model, and gives its plan as objects."""

import json
import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import compile_model
from tac_opt.compiler.results import HtmlResult, from_json
from tac_opt.support.outputs import PathLike


@dataclass(frozen=True)
class PlacedOp:
    """One operator of the flat model."""

    op: str
    name: str
    device: str
    precision: str
    partition: int
    cost_us: float
    #: Maps each device that does not support the op to the reason.
    unsupported: dict[str, str]
    cost_source: str | None = None
    rewrite: str | None = None
    #: The memory that is live while it runs.
    live_bytes: int | None = None
    #: Why quantization left it in float.
    stays_float: str | None = None


@dataclass(frozen=True)
class Fallback:
    """Ops of one kind that one rule keeps off a device."""

    device: str
    op: str
    reason: str
    ops: int
    ops_us: float
    #: What the plan would save without the rule, if that was computed.
    gain_us: float | None = None


@dataclass(frozen=True)
class Cause:
    """A refusal that costs time."""

    device: str
    kinds: list[str]
    ops: int
    reason: str
    gain_us: float
    remedy: str | None = None
    #: Whether it stands for all of the device's refusals.
    together: bool = False


@dataclass(frozen=True)
class WidenedOp:
    """An op that got a wider format, to meet the accuracy floor."""

    op: str
    name: str
    scheme: str
    reason: str


@dataclass(frozen=True)
class Plan(HtmlResult):
    """The result of `compile`. A notebook shows it as its HTML page."""

    total_us: float
    lower_bound_us: float
    optimal: bool
    baselines_us: dict[str, float]
    #: The ops of each subgraph.
    subgraphs: list[list[PlacedOp]] = field(repr=False)
    fallbacks: list[Fallback] = field(repr=False)
    #: The text that `explain` asked for.
    explanation: str = field(repr=False)
    #: The predicted time of the model as it came, on the host.
    source_us: float | None = None
    #: The predicted SNR of the worst output. None if the plan is exact.
    expected_snr_db: float | None = None
    #: The size of the flat model.
    file_bytes: int | None = None
    #: The peak of activation memory.
    peak_bytes: int | None = None
    #: On a microcontroller: the size of an arena that suffices.
    arena_bytes: int | None = None
    #: With the objective "throughput": the time between frames.
    period_us: float | None = None
    #: If devices work at once: the time of the best plan in which they take turns.
    serial_us: float | None = None
    #: Whether the noise behind `expected_snr_db` is "measured" or "estimated".
    noise: str | None = None
    #: The accuracy floor, if it has changed formats.
    floor_db: float | None = None
    #: The noisiest first.
    widened: list[WidenedOp] = field(default_factory=list, repr=False)
    #: The most costly first.
    causes: list[Cause] = field(default_factory=list, repr=False)


def compile(
    model: PathLike,
    config: PathLike | None = None,
    output: PathLike | None = None,
    *,
    emit_devices: PathLike | None = None,
    composites: bool = False,
    simplify: bool | None = None,
    input_shapes: Mapping[str, Sequence[int]] | Sequence[str] = (),
    calibration: PathLike | None = None,
    quantize: str | None = None,
    precision: str | None = None,
    schemes: Mapping[str, str] | None = None,
    recipe: PathLike | None = None,
    io_type: str | None = None,
    min_snr_db: float | None = None,
    objective: str | None = None,
    max_memory: int | None = None,
    explain: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Plan:
    """Runs tac-opt. Each keyword is the flag of that name, and `flags` holds any others.

    The extension of `output` picks its format, as for `-o`. `config` is "cortex-m" by default if
    that is `.cc`, and otherwise "litert-cpu".

    `input_shapes` maps each input's name to its sizes, or lists texts such as "x=1x96x96x3".
    `schemes` maps patterns for ops' names to schemes, and the last match holds. A `min_snr_db` of
    `-math.inf` turns the floor off. `objective` is "latency", "throughput", "size" or "memory".
    """
    if config is None:
        config = "cortex-m" if os.fspath(output or "").endswith(".cc") else "litert-cpu"
    if isinstance(input_shapes, Mapping):
        input_shapes = [f"{name}={'x'.join(map(str, dims))}" for name, dims in input_shapes.items()]
    single = {
        "-o": output,
        "--config": config,
        "--emit-devices": emit_devices,
        "--simplify": None if simplify is None else "on" if simplify else "off",
        "--calibration": calibration,
        "--quantize": quantize,
        "--precision": precision,
        "--recipe": recipe,
        "--io-type": io_type,
        "--min-snr": "off" if min_snr_db == -math.inf else min_snr_db,
        "--objective": objective,
        "--max-memory": max_memory,
    }
    arguments = [f"{flag}={value}" for flag, value in single.items() if value is not None]
    arguments += ["--composites"] if composites else []
    arguments += [f"--input-shape={shape}" for shape in _listed(input_shapes)]
    arguments += [f"--scheme={pattern}={scheme}" for pattern, scheme in (schemes or {}).items()]
    arguments += [f"--explain={op}" for op in _listed(explain)]
    with tempfile.TemporaryDirectory() as scratch:
        report, page = Path(scratch, "plan.json"), Path(scratch, "plan.html")
        explanation = compile_model(
            model, *arguments, *_listed(flags), f"--report={report}", f"--report={page}"
        )
        return _plan_of(json.loads(report.read_bytes()), page.read_text("utf-8"), explanation)


def _listed(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _plan_of(content: dict[str, Any], html: str, explanation: str) -> Plan:
    parts = {
        "subgraphs": [
            [from_json(PlacedOp, op) for op in subgraph["ops"]] for subgraph in content["subgraphs"]
        ],
        "fallbacks": [from_json(Fallback, row) for row in content["fallbacks"]],
        "causes": [from_json(Cause, row) for row in content.get("causes", [])],
        "widened": [from_json(WidenedOp, row) for row in content.get("widened", [])],
        "arena_bytes": content.get("memory", {}).get("arena_bytes"),
    }
    return from_json(
        Plan, content | parts | {"explanation": explanation, "html": html, "json": content}
    )
