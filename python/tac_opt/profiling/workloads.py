"""Asks tac-opt for the workload of each op, so that profiles use the cost model's own keys."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.calibration.calibrate import calibration_of
from tac_opt.compiler.executables import compile_model
from tac_opt.profiling.terms import EXPRESSIONS
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import Sample
from tac_opt.support.outputs import PathLike, write_scratch


@dataclass(frozen=True)
class Workload:
    """An op's kind, types, shapes and options. Ops with equal workloads share a measurement."""

    kind: str
    key: str
    precision: str = field(compare=False)
    #: The value of each expression that a fit may use.
    values: dict[str, Any] = field(compare=False, repr=False)


def workloads_of(model: PathLike, *flags: str) -> dict[tuple[int, int], Workload]:
    """Returns workloads by subgraph and position, without the free ops that expand constants."""
    expressions = [f"--evaluate={expression}" for expression in EXPRESSIONS]
    listing = compile_model(model, *expressions, *flags, job="read")
    return {
        (row["subgraph"], row["index"]): Workload(
            row["op"],
            row["key"],
            row["precision"],
            dict(zip(EXPRESSIONS, row["values"], strict=True)),
        )
        for row in map(json.loads, listing.split("\n")[:-1])
        if not row.get("constant")
    }


def workloads_on_sample(
    model: Model, sample: Sample, scratch: Path
) -> dict[tuple[int, int], Workload]:
    """Like `workloads_of`, with the shapes that tensors have when the model runs on `sample`."""
    calibration = scratch / "shapes.json"
    write_scratch(calibration, json.dumps(calibration_of(model, [(True, sample)])).encode())
    return workloads_of(model.path, f"--calibration={calibration}")
