"""Compiles a model, and gives its plan as objects."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import compile_model
from tac_opt.compiler.results import HtmlResult, from_json
from tac_opt.support.outputs import PathLike


@dataclass(frozen=True)
class PlacedOp:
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


@dataclass(frozen=True)
class Fallback:
    device: str
    op: str
    reason: str
    ops: int
    ops_us: float
    gain_us: float | None = None


@dataclass(frozen=True)
class Plan(HtmlResult):
    total_us: float
    lower_bound_us: float
    optimal: bool
    baselines_us: dict[str, float]
    #: The ops of each subgraph.
    subgraphs: list[list[PlacedOp]] = field(repr=False)
    fallbacks: list[Fallback] = field(repr=False)
    explanation: str = field(repr=False)
    #: The predicted time of the model as it came, on the host.
    source_us: float | None = None
    #: The predicted SNR of the worst output. None if the plan is exact.
    expected_snr_db: float | None = None
    #: The size of the flat model.
    file_bytes: int | None = None


def compile(
    model: PathLike,
    config: PathLike,
    output: PathLike | None = None,
    *,
    emit_devices: PathLike | None = None,
    calibration: PathLike | None = None,
    quantize: str | None = None,
    precision: str | None = None,
    explain: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Plan:
    """Runs tac-opt. Each keyword is the flag of that name, and `flags` holds any others."""
    named = {"-o": output, "--config": config, "--emit-devices": emit_devices}
    named |= {"--calibration": calibration, "--quantize": quantize, "--precision": precision}
    with tempfile.TemporaryDirectory() as scratch:
        report, page = Path(scratch, "plan.json"), Path(scratch, "plan.html")
        explanation = compile_model(
            model,
            *(f"{flag}={value}" for flag, value in named.items() if value is not None),
            *(f"--explain={op}" for op in ([explain] if isinstance(explain, str) else explain)),
            *([flags] if isinstance(flags, str) else flags),
            f"--report={report}",
            f"--report={page}",
        )
        content: dict[str, Any] = json.loads(report.read_bytes())
        html = page.read_text("utf-8")
    parts = {
        "subgraphs": [
            [from_json(PlacedOp, op) for op in subgraph["ops"]] for subgraph in content["subgraphs"]
        ],
        "fallbacks": [from_json(Fallback, row) for row in content["fallbacks"]],
    }
    return from_json(
        Plan, content | parts | {"explanation": explanation, "html": html, "json": content}
    )
