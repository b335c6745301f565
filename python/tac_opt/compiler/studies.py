"""Runs tac-study, and gives its tables as objects."""

import json
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, overload

from tac_opt.compiler.executables import execute
from tac_opt.compiler.results import HtmlResult, from_json
from tac_opt.support.errors import TacError, one_line
from tac_opt.support.outputs import PathLike


@dataclass(frozen=True)
class Comparison:
    model: str
    config: str
    strategy: str
    total_us: float | None
    speedup: float | None
    optimal: bool | None
    partitions: int | None
    placement: str | None
    error: str | None


@dataclass(frozen=True)
class SweepPoint:
    model: str
    value: float
    total_us: float | None
    optimal: bool | None
    placement: str | None
    ops_moved: int | None
    error: str | None


@dataclass(frozen=True)
class Gain:
    device: str
    op: str
    rule: str
    ops: int
    models_helped: int
    gain_us: float
    mean_gain: float
    reason: str


@dataclass(frozen=True)
class Regret:
    model: str
    total_us: float | None
    still_best: float | None
    mean_regret: float | None
    p95_regret: float | None
    worst_regret: float | None
    fragile_ops: int | None
    error: str | None


@dataclass(frozen=True)
class Change:
    subgraph: int
    name: str
    change: str
    before: str | None
    after: str | None
    change_us: float


Row = TypeVar("Row")
Inputs = PathLike | Iterable[PathLike]
_ROWS = {
    "compare": Comparison,
    "sweep": SweepPoint,
    "what-if": Gain,
    "robustness": Regret,
    "diff": Change,
}


@dataclass(frozen=True)
class Study(HtmlResult, Generic[Row]):
    """The result of `study`. A notebook shows it as its HTML page."""

    title: str
    notes: list[str]
    #: The first table, as dataclasses with its keys. The other tables are in `json`.
    rows: list[Row] = field(repr=False)


@overload
def study(kind: Literal["compare"], inputs: Inputs, **flags: Any) -> Study[Comparison]: ...
@overload
def study(kind: Literal["sweep"], inputs: Inputs, **flags: Any) -> Study[SweepPoint]: ...
@overload
def study(kind: Literal["what-if"], inputs: Inputs, **flags: Any) -> Study[Gain]: ...
@overload
def study(kind: Literal["robustness"], inputs: Inputs, **flags: Any) -> Study[Regret]: ...
@overload
def study(kind: Literal["diff"], inputs: Inputs, **flags: Any) -> Study[Change]: ...
def study(kind: str, inputs: Inputs, **flags: Any) -> Study[Any]:
    """Runs tac-study. `kind` is "compare", "sweep", "what-if", "robustness" or "diff".

    Keywords are its flags, as `input_shape` for --input-shape and `from_` for --from. A list
    repeats its flag.
    """
    if kind not in _ROWS:
        raise TacError(f"there is no study '{kind}'; choose from {', '.join(_ROWS)}")
    for switch in ("rewrites", "simplify"):
        if isinstance(flags.get(switch), bool):
            flags[switch] = "on" if flags[switch] else "off"
    arguments = [
        f"--{name.rstrip('_').replace('_', '-')}={_spelled(item)}"
        for name, value in flags.items()
        if value is not None
        for item in _listed(value)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        report, page = Path(scratch, "study.json"), Path(scratch, "study.html")
        paths = map(os.fspath, _listed(inputs))
        result = execute("tac-study", kind, *arguments, f"-o={report}", f"-o={page}", "--", *paths)
        if result.returncode:
            raise TacError(one_line(result.stderr.removeprefix("tac-study: error: ")))
        content, html = json.loads(report.read_bytes()), page.read_text("utf-8")
    rows: list[Any] = [from_json(_ROWS[kind], row) for row in content["rows"]]
    return Study(html, content, content["title"], content["notes"], rows)


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
