"""Reads the folder that `tac-opt --emit-devices` writes.

tac-run parses and checks the schedule, and applies the rules that choose each device's back end.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tac_opt.compiler.executables import execute
from tac_opt.runtimes.backend import Backend
from tac_opt.runtimes.call_sequence import CallSequence, Step
from tac_opt.runtimes.model import Entry, Model
from tac_opt.support.errors import TacError, quoted
from tac_opt.support.outputs import PathLike

_REMEDY = "write the folder again with tac-opt --emit-devices"

#: A device's model, and its entries by signature.
_Device = tuple[Model, dict[str, Entry]]


@dataclass
class Schedule:
    #: The call sequence of each signature.
    sequences: dict[str | None, CallSequence]
    #: The model of each device, and the back end of each that was profiled on the CPU.
    models: dict[str, Model]
    runtimes: dict[str, Backend]


def files_of_schedule(path: PathLike | None) -> list[Path]:
    """Returns the models that a schedule names, or nothing if `path` is not a folder."""
    if not path or not os.path.isdir(path):
        return []
    return [Path(path, name) for name in _printed(path, "--print-schedule")["files"].values()]


def read_schedule(folder: Path) -> Schedule:
    root = _printed(folder, "--print-schedule")
    models = {device: Model(folder / name) for device, name in root["files"].items()}
    devices = {
        device: (model, {entry.signature: entry for entry in model.entries if entry.signature})
        for device, model in models.items()
    }
    sequences = {entry["signature"]: _call_sequence(entry, devices) for entry in root["entries"]}
    return Schedule(sequences, models, _backends(root))


def choose_backends(
    folder: PathLike, chosen: Mapping[str, Backend], threads: int | None, allow_cpu: bool
) -> dict[str, Backend]:
    """Returns each device's back end: the caller's choice, or else what the schedule names."""
    flags = [f"--device={device}={backend.kernels}" for device, backend in chosen.items()]
    ruled = _backends(_printed(folder, "--print-backends", *flags, *["--allow-cpu"] * allow_cpu))
    backends = {device: chosen.get(device, backend) for device, backend in ruled.items()}
    if threads is None:
        return backends
    return {device: replace(backend, threads=threads) for device, backend in backends.items()}


def _printed(folder: PathLike, *flags: str) -> Any:
    path = os.fspath(Path(folder))
    result = execute("tac-run", f"./{path}" if path.startswith("-") else path, *flags)
    if result.returncode:
        raise TacError(result.stderr.strip().removeprefix("tac-run: error: "))
    # `execute` decodes by the locale, and this text is UTF-8 in any locale.
    return json.loads(os.fsencode(result.stdout))


def _backends(root: Any) -> dict[str, Backend]:
    return {
        device: Backend(runtime["kernels"], runtime["threads"], runtime.get("delegate"))
        for device, runtime in root.get("runtimes", {}).items()
        if "accelerator" not in runtime
    }


def _call_sequence(entry: Any, devices: Mapping[str, _Device]) -> CallSequence:
    steps = [_step(step, *devices[step["device"]]) for step in entry["steps"]]
    # The steps run one at a time here, so a total that counts on overlap does not apply.
    predicted_us = None if entry.get("concurrent") else entry.get("predicted_us")
    return CallSequence(entry["inputs"], entry["outputs"], steps, predicted_us)


def _step(step: Any, model: Model, entries: Mapping[str, Entry]) -> Step:
    name = f"signature {quoted(step['signature'])}"
    if (entry := entries.get(step["signature"])) is None:
        raise TacError(f"{model.label}: there is no {name}, which schedule.json names; {_REMEDY}")
    inputs, outputs = entry.input_names, entry.output_names
    if (sorted(inputs), sorted(outputs)) != (sorted(step["inputs"]), sorted(step["outputs"])):
        raise TacError(
            f"{model.label}: {name} has other inputs or outputs than schedule.json lists; {_REMEDY}"
        )
    return Step(model, entry, inputs, outputs, step["device"], step.get("predicted_us"))
