"""Any output form of tac-opt, as calls of models that stand for the source's entries."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.backend import Backend
from tac_opt.errors import TacError
from tac_opt.executables import convert
from tac_opt.litert import Array, load, read_tensor, runtime_errors
from tac_opt.model import Entry, Model, Tensor


@dataclass
class Step:
    model: Model
    entry: Entry
    #: Wires, in the order of the subgraph's inputs and outputs.
    inputs: list[str]
    outputs: list[str]
    device: str = ""
    predicted_us: float | None = None


@dataclass
class Route:
    inputs: list[str]
    outputs: list[str]
    steps: list[Step]
    predicted_us: float | None = None

    def run(
        self, source: Entry, inputs: list[Array], call: Callable[[Step, list[Array]], list[Array]]
    ) -> list[Array]:
        """Takes inputs in the types of `source`, and returns dequantized outputs."""
        tensors = [source.graph.tensors[index] for index in source.graph.inputs]
        wires = dict(zip(self.inputs, zip(tensors, inputs, strict=True), strict=True))
        for step in self.steps:
            graph = step.entry.graph
            arguments = [
                _converted(*wires[wire], graph.tensors[index])
                for wire, index in zip(step.inputs, graph.inputs, strict=True)
            ]
            results = call(step, arguments)
            for wire, index, value in zip(step.outputs, graph.outputs, results, strict=True):
                wires[wire] = graph.tensors[index], value
        return [wires[wire][0].real(wires[wire][1]) for wire in self.outputs]


def _converted(tensor: Tensor, value: Array, wanted: Tensor) -> Array:
    return value if tensor.encoding == wanted.encoding else wanted.stored(tensor.real(value))


@dataclass
class Program:
    label: str
    #: By signature.
    routes: dict[str | None, Route]
    is_one_file: bool
    #: By device, in a schedule: its model, and the back end that its costs were measured on.
    models: dict[str, Model] = field(default_factory=dict)
    runtimes: dict[str, Backend] = field(default_factory=dict)

    def route_for(self, source: Model, entry: Entry) -> Route:
        route = self.routes.get(entry.signature)
        name = f"signature '{entry.signature}'" if entry.signature else "unnamed entry"
        remedy = f"name an output that tac-opt made from {source.label}"
        if route is None:
            raise TacError(f"{self.label}: it lacks the source's {name}; {remedy}")
        counts = len(entry.graph.inputs), len(entry.graph.outputs)
        if (len(route.inputs), len(route.outputs)) != counts:
            raise TacError(f"{self.label}: the {name} has other inputs or outputs; {remedy}")
        patterns = {
            wire: entry.graph.tensors[index].pattern
            for wire, index in zip(route.inputs, entry.graph.inputs, strict=True)
        }
        for step in route.steps:
            for wire, index in zip(step.inputs, step.entry.graph.inputs, strict=True):
                tensor = step.entry.graph.tensors[index]
                if patterns.get(wire, tensor.pattern) != tensor.pattern:
                    raise TacError(
                        f"{self.label}: input '{tensor.name}' has another shape; {remedy}"
                    )
        return route


def open_model(path: Path, scratch: Path) -> Model:
    """MLIR is converted into the file `scratch`."""
    if path.suffix not in (".mlir", ".mlirbc"):
        return Model(path)
    convert(path, scratch)
    return Model(scratch, str(path))


def open_program(path: Path, scratch: Path) -> Program:
    return open_schedule(path) if path.is_dir() else flat_program(open_model(path, scratch))


def open_schedule(path: Path) -> Program:
    file = path / "schedule.json"
    try:
        schedule = json.loads(file.read_bytes())
        if schedule["version"] != 1:
            raise ValueError("unknown version")
        models = {device: Model(path / name) for device, name in schedule["files"].items()}
        routes = {entry["signature"]: _route(entry, models) for entry in schedule["entries"]}
        runtimes = {
            device: Backend(
                own["kernels"], int(own["threads"]), own.get("delegate") and str(own["delegate"])
            )
            for device, own in schedule.get("runtimes", {}).items()
        }
    except (OSError, AttributeError, LookupError, TypeError, ValueError) as error:
        problem = error.strerror if isinstance(error, OSError) else f"it is damaged at {error}"
        raise TacError(
            f"{file}: {problem}; write the folder with tac-opt --emit-devices"
        ) from error
    return Program(str(path), routes, is_one_file=False, models=models, runtimes=runtimes)


def flat_program(model: Model) -> Program:
    routes = {}
    for entry in model.entries:
        inputs = [f"input{index}" for index in range(len(entry.graph.inputs))]
        outputs = [f"output{index}" for index in range(len(entry.graph.outputs))]
        routes[entry.signature] = Route(inputs, outputs, [Step(model, entry, inputs, outputs)])
    return Program(model.label, routes, is_one_file=True)


def _route(scheduled: Any, models: dict[str, Model]) -> Route:
    steps, wires = [], set(scheduled["inputs"])
    for step in scheduled["steps"]:
        model = models[step["device"]]
        entry = {entry.signature: entry for entry in model.entries}[step["signature"]]
        inputs = [entry.name_of(tensor, entry.inputs) for tensor in entry.graph.inputs]
        outputs = [entry.name_of(tensor, entry.outputs) for tensor in entry.graph.outputs]
        if missing := set(inputs) - wires:
            raise KeyError(min(missing))
        wires.update(outputs)
        steps.append(Step(model, entry, inputs, outputs, step["device"], _predicted_us(step)))
    if missing := set(scheduled["outputs"]) - wires:
        raise KeyError(min(missing))
    return Route(scheduled["inputs"], scheduled["outputs"], steps, _predicted_us(scheduled))


def _predicted_us(scheduled: Any) -> float | None:
    return float(scheduled["predicted_us"]) if "predicted_us" in scheduled else None


class Interpreters:
    """Runs steps on the stock interpreter, with each file exactly as it is."""

    def __init__(self, kernels: str) -> None:
        self._kernels = kernels
        self._loaded: dict[Model, Any] = {}

    def reset(self) -> None:
        # Only a new interpreter forgets its resource variables.
        self._loaded.clear()

    def call(self, step: Step, inputs: list[Array]) -> list[Array]:
        entry, graph = step.entry, step.entry.graph
        with runtime_errors(f"{step.model.label}: subgraph {graph.index}"):
            if step.model not in self._loaded:
                self._loaded[step.model] = load(self._kernels, model_path=str(step.model.path))
            runtime = self._loaded[step.model]
            if graph.index:
                names = [entry.name_of(tensor, entry.inputs) for tensor in graph.inputs]
                runner = runtime.get_signature_runner(entry.signature)
                results = runner(**dict(zip(names, inputs, strict=True)))
                return [np.asarray(results[entry.name_of(t, entry.outputs)]) for t in graph.outputs]
            for tensor, value in zip(graph.inputs, inputs, strict=True):
                runtime.resize_tensor_input(tensor, np.array(value.shape, np.int32))
            runtime.allocate_tensors()
            for tensor, value in zip(graph.inputs, inputs, strict=True):
                if value.size:
                    runtime.set_tensor(tensor, value)
            runtime.invoke()
            return [read_tensor(runtime, tensor) for tensor in graph.outputs]
