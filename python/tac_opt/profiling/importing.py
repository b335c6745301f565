"""Turns times that were measured elsewhere into a system config."""

import json
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import execute
from tac_opt.compiler.indirect_inputs import files_of_config
from tac_opt.profiling.fitting import cost_model_of
from tac_opt.profiling.records import Record, read_records
from tac_opt.profiling.system import to_text
from tac_opt.profiling.workloads import Workload, workloads_of, workloads_on_sample
from tac_opt.runtimes.model import OP_NAMES, Model, Op, op_kind
from tac_opt.runtimes.tracing import CONTROL_OPS
from tac_opt.samples.loading import Data, files_of_samples, first_sample
from tac_opt.support.errors import TacError, hint, one_line, quoted
from tac_opt.support.outputs import PathLike, atomic_output

Position = tuple[int, int]

_DELEGATE_REMEDY = "a delegate's nodes cannot be traced to ops, so profile with --use_xnnpack=false"
_SUBGRAPH_REMEDY = (
    "a row that names no subgraph fits different ops in several, so profile with benchmark_model"
)


def import_profiles(
    pairs: Sequence[tuple[PathLike, PathLike]],
    output: PathLike | None = None,
    *,
    device: str = "CPU",
    extends: str | None = None,
    data: Data | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> dict[str, Any]:
    """Each pair is a model and its profile. Returns the config, and writes it to any `output`.

    With `extends`, the times join the cost model of that system's `device`.
    """
    inputs = [path for pair in pairs for path in pair]
    if not pairs:
        raise TacError("there is nothing to import; give a model and its profile")
    if not device or not device.isprintable():
        raise TacError("a device's name must not be empty or hold control characters; rename it")
    models = [Model(model) for model, _ in pairs]
    weights = [file for model in models for file in model.external_files]
    configs = [] if extends is None else files_of_config(extends)
    with atomic_output(output, *inputs, *weights, *configs, data, *files_of_samples(data)) as write:
        samples = defaultdict(list)
        for model, (_, file) in zip(models, pairs, strict=True):
            for workload, us in _times(model, Path(file), data, warn):
                samples[workload].append(us)
        costs = cost_model_of(
            {workload: statistics.fmean(times) for workload, times in samples.items()}
        )
        costs = {"profile": {"imported": [Path(file).name for _, file in pairs]}} | costs
        config: dict[str, Any] = {"version": 1, "description": "Imported by tac-runtime profile."}
        if extends is None:
            entry = {"name": device, "target": "cpu", "cost_model": costs}
            config |= {"host": device, "devices": [entry]}
        else:
            # The base config's formula is a better estimate for the ops that the profile lacks.
            del costs["default"]
            base = _reference(extends, device, Path(output or "config").parent)
            config |= {"extends": base, "devices": [{"name": device, "cost_model": costs}]}
        if write:
            write(to_text(config))
    return config


def _reference(system: str, device: str, folder: Path) -> str:
    """Checks that `system` has the device, and returns its name for a config in `folder`."""
    printed = execute("tac-opt", f"--print-config={system}")
    if printed.returncode:
        raise TacError(f"--extends: {one_line(printed.stderr.partition('error: ')[2])}")
    names = [entry["name"] for entry in json.loads(printed.stdout).get("devices", [])]
    if device not in names:
        raise TacError(f"{system} has no device {device}; give --device one of {', '.join(names)}")
    return os.path.relpath(system, folder) if os.path.isfile(system) else system


def _times(
    model: Model, file: Path, data: Data | None, warn: Callable[[str], None]
) -> list[tuple[Workload, float]]:
    records = read_records(file)
    if data is None:
        workloads = workloads_of(model.path)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            workloads = workloads_on_sample(model, first_sample(model, data), Path(scratch))
    by_name = defaultdict(list)
    for graph in model.graphs:
        for index, op in enumerate(graph.ops):
            by_name[_name_of(model, graph.index, op)].append((graph.index, index))
    times, runtime_nodes, ambiguous = [], [], []
    for record in records:
        found = {workloads.get(position) for position in _candidates(model, by_name, record)}
        # The time of a loop or a branch includes its body's, whose ops have rows of their own.
        timed = [workload for workload in found if workload and workload.kind not in CONTROL_OPS]
        if not found:
            runtime_nodes.append(record)
        elif timed and len(found) > 1:
            ambiguous.append(record)
        elif timed:
            times.append((timed[0], record.us))
    left_out = {_DELEGATE_REMEDY: runtime_nodes, _SUBGRAPH_REMEDY: ambiguous}
    left_out = {remedy: rows for remedy, rows in left_out.items() if rows}
    if not times:
        remedy = next(iter(left_out), "loops, branches and constants have no time of their own")
        raise TacError(f"{file}: no row gives the time of an op of {model.label}; {remedy}")
    for remedy, rows in left_out.items():
        share = sum(row.us for row in rows) / (sum(row.us for row in records) or 1)
        warn(f"{file}: {len(rows)} rows, with {share:.0%} of the time, are left out; {remedy}")
    return times


def _candidates(model: Model, by_name: dict[str, list[Position]], record: Record) -> list[Position]:
    """Returns the ops that a row may refer to, or none for a node that the runtime added."""
    if record.is_in_any_subgraph and (index := record.index) is not None:
        kind = _kind_of(record)
        kind = kind if kind in OP_NAMES.values() or "delegate" in kind else "custom"
        graphs = [graph for graph in model.graphs if index < len(graph.ops)]
        found = [(graph.index, index) for graph in graphs if graph.ops[index].kind == kind]
        if found or "delegate" in kind:
            return found
    position = _locate(model, by_name, record)
    return [position] if position else []


def _kind_of(record: Record) -> str:
    return op_kind((record.kind or "").partition("/")[0])


def _name_of(model: Model, subgraph: int, op: Op) -> str:
    return model.graphs[subgraph].tensors[op.outputs[0]].name if op.outputs else ""


def _locate(model: Model, by_name: dict[str, list[Position]], record: Record) -> Position | None:
    """Returns the position of a row's op, or None for a node that the runtime added."""
    if record.is_runtime_node:
        return None
    remedy = f"give the profile of {model.label}"
    if record.index is None:
        name = record.name or ""
        found = [p for p in by_name.get(name, []) if record.subgraph in (None, p[0])]
        if len(found) != 1:
            problem = "several ops are" if found else "no op is"
            remedy = "add the columns 'subgraph' and 'index'" if found else remedy
            guess = "" if name in by_name else hint(name, by_name)
            raise TacError(f"{record.place}: {problem} called {quoted(name)}{guess}; {remedy}")
        [(subgraph, index)] = found
    else:
        subgraph, index = record.subgraph or 0, record.index
    ops = model.graphs[subgraph].ops if subgraph < len(model.graphs) else []
    kind = _kind_of(record)
    if index >= len(ops):
        if "delegate" in kind:
            return None
        raise TacError(f"{record.place}: subgraph {subgraph} has no op {index}; {remedy}")
    op, name = ops[index], _name_of(model, subgraph, ops[index])
    if kind and op.kind not in (kind, "custom"):
        given = quoted(record.kind or "")[1:-1]
        if kind not in OP_NAMES.values():
            given += f", which is no op{hint(kind, OP_NAMES.values())}"
        raise TacError(f"{record.place}: op {index} is {op.kind}, not {given}; {remedy}")
    # benchmark_model lists all the outputs, and in CSV it replaces their commas with tabs.
    if record.name and not f"{record.name},".replace("\t", ",").startswith(f"{name}," * bool(name)):
        raise TacError(
            f"{record.place}: op {index} is '{name}', not {quoted(record.name)}; {remedy}"
        )
    return subgraph, index
