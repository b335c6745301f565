"""Reads the folder that `tac-opt --emit-devices` writes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tac_opt.litert import KERNELS
from tac_opt.runtimes.backend import MAX_THREADS, Backend
from tac_opt.runtimes.call_sequence import CallSequence, Step
from tac_opt.runtimes.model import Entry, Model
from tac_opt.support.errors import quoted
from tac_opt.support.inputs import read_json
from tac_opt.support.json_fields import Field
from tac_opt.support.outputs import PathLike

_REMEDY = "write the folder with tac-opt --emit-devices"
_MAX_DEVICES = 256
_MAX_ITEMS = 1_000_000
_MAX_US = 1e18
_SHARED_KEYS = ("signature", "inputs", "outputs", "predicted_us")

#: A device's model, and its entries by signature.
_Device = tuple[Model, dict[str, Entry]]


@dataclass
class Schedule:
    #: The call sequence of each signature.
    sequences: dict[str | None, CallSequence]
    #: The model and the profiled back end of each device.
    models: dict[str, Model]
    runtimes: dict[str, Backend]


def files_of_schedule(path: PathLike | None) -> list[Path]:
    """Returns the models that a schedule names, or nothing if `path` is not a folder."""
    if not path or not os.path.isdir(path):
        return []
    return list(_files(_root(Path(path)), Path(path)).values())


def read_schedule(folder: Path) -> Schedule:
    root = _root(folder)
    models = {device: Model(file) for device, file in _files(root, folder).items()}
    devices = {
        device: (model, {entry.signature: entry for entry in model.entries if entry.signature})
        for device, model in models.items()
    }
    sequences: dict[str | None, CallSequence] = {}
    for entry in root["entries"].items(_MAX_ITEMS):
        entry.allow(*_SHARED_KEYS, "subgraph", "signature_inputs", "signature_outputs", "steps")
        signature = None if entry["signature"].value is None else entry["signature"].text()
        if signature in sequences:
            raise entry["signature"].error("an earlier entry has it too")
        sequences[signature] = _call_sequence(entry, devices)
    if not sequences:
        raise root["entries"].error("it is empty")
    listed = root.get("runtimes")
    runtimes = listed.members(_MAX_DEVICES) if listed else {}
    backends = {device: _backend(runtime) for device, runtime in runtimes.items()}
    return Schedule(sequences, models, backends)


def _root(folder: Path) -> Field:
    file = folder / "schedule.json"
    root = Field(read_json(file, _REMEDY), str(file), _REMEDY)
    if type(root["version"].value) not in (int, float):
        raise root["version"].error("it must be a number")
    if root["version"].value != 1:
        raise root["version"].error("only version 1 is known")
    root.allow("version", "files", "file_bytes", "runtimes", "entries")
    return root


def _files(root: Field, folder: Path) -> dict[str, Path]:
    names = root["files"].members(_MAX_DEVICES)
    return {device: folder / _file_name(name) for device, name in names.items()}


def _file_name(field: Field) -> str:
    name = field.text()
    if name in ("", ".", "..") or "/" in name or not name.isprintable():
        raise field.error(f"{quoted(name)} is not the name of a file in the folder")
    return name


def _backend(runtime: Field) -> Backend:
    runtime.allow("kernels", "threads", "delegate")
    delegate = runtime.get("delegate")
    return Backend(
        runtime["kernels"].choice("set of kernels", KERNELS),
        runtime["threads"].integer(1, MAX_THREADS),
        delegate.text() if delegate else None,
    )


def _call_sequence(scheduled: Field, devices: Mapping[str, _Device]) -> CallSequence:
    inputs = [wire.text() for wire in scheduled["inputs"].items(_MAX_ITEMS)]
    steps, wires = [], set(inputs)
    for field in scheduled["steps"].items(_MAX_ITEMS):
        steps.append(_step(field, devices))
        if missing := set(steps[-1].inputs) - wires:
            raise field.error(f"no input or earlier step gives it {quoted(min(missing))}")
        wires.update(steps[-1].outputs)
    outputs = [wire.choice("wire", wires) for wire in scheduled["outputs"].items(_MAX_ITEMS)]
    return CallSequence(inputs, outputs, steps, _predicted_us(scheduled))


def _step(scheduled: Field, devices: Mapping[str, _Device]) -> Step:
    scheduled.allow(*_SHARED_KEYS, "device")
    device = scheduled["device"].choice("device", devices)
    model, entries = devices[device]
    entry = entries[scheduled["signature"].choice("signature", entries)]
    inputs, outputs = entry.input_names, entry.output_names
    return Step(model, entry, inputs, outputs, device, _predicted_us(scheduled))


def _predicted_us(scheduled: Field) -> float | None:
    predicted = scheduled.get("predicted_us")
    return predicted.number(0, _MAX_US) if predicted else None
