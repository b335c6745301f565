"""Single ops that are ready to be timed: generated ones, and those of a model."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tac_opt.litert import Array
from tac_opt.profiling.draft import noise
from tac_opt.profiling.forms import Form, forms_of, forms_on_sample
from tac_opt.profiling.generated import generate
from tac_opt.runtimes.backend import Backend, Call
from tac_opt.runtimes.excerpt import Selection, weight_decoders
from tac_opt.runtimes.model import Graph, Model, Op, Tensor
from tac_opt.runtimes.stepper import DRIVEN_OPS, Run, Stepper
from tac_opt.samples.loading import Data, Sample, first_sample
from tac_opt.support.outputs import PathLike, write_scratch

# Larger data gives way to shared noise, or many models' tensors would not fit in memory.
_LARGEST_KEPT_BYTES = 1 << 16


@dataclass
class Specimen:
    selection: Selection
    inputs: list[Array]
    boundary_bytes: int

    def load(self, backend: Backend) -> Call:
        selection = self.selection
        tensors = [selection.indices[tensor] for tensor in selection.inputs]
        call = Call(backend.load(model_content=selection.to_bytes()), 0, tensors)
        call.prepare(self.inputs).invoke()
        return call

    def is_delegated(self, call: Call) -> bool:
        selection = self.selection
        return any(call.delegates(selection.indices[tensor]) for tensor in selection.outputs)


def _specimen(graph: Graph, selection: Selection, inputs: list[Array]) -> Specimen:
    outputs = [graph.tensors[tensor] for tensor in selection.outputs]
    bits = [math.prod(t.shape) * int(re.sub(r"\D", "", t.type) or 8) for t in outputs]
    return Specimen(selection, inputs, sum(value.nbytes for value in inputs) + sum(bits) // 8)


def generated_specimens(kinds: Collection[str], scratch: Path) -> dict[Form, Specimen]:
    specimens = {}
    for draft in generate(kinds):
        model = Model(write_scratch(scratch / "generated.tflite", draft.to_bytes()), is_own=True)
        graph = model.graphs[0]
        for (_, position), form in forms_of(model.path).items():
            selection = Selection(model, graph, [graph.ops[position]], {})
            tensors = [graph.tensors[tensor] for tensor in selection.inputs]
            specimens[form] = _specimen(graph, selection, [noise(t.shape, t.type) for t in tensors])
    return specimens


@dataclass
class Subject:
    """A user's model, with the ops that one call of each signature runs."""

    model: Model
    sample: Sample
    specimens: dict[Form, Specimen] = field(default_factory=dict)
    counts: Counter[Form] = field(default_factory=Counter)
    #: Forms by the file's stale shapes, each with the one form that it turns out to be.
    aliases: dict[Form, Form] = field(default_factory=dict)

    def load(self, backend: Backend) -> list[Call]:
        return load_calls(self.model, self.sample, backend)


def load_calls(model: Model, sample: Sample, backend: Backend) -> list[Call]:
    runtime, calls = backend.load(model_path=str(model.path)), []
    for entry, inputs in sample.items():
        calls.append(Call(runtime, entry.graph.index, entry.graph.inputs).prepare(inputs))
        calls[-1].invoke()
    return calls


def dissect(path: PathLike, data: Data | None, scratch: Path) -> Subject:
    model = Model(path)
    subject = Subject(model, first_sample(model, data))
    forms = forms_on_sample(model, subject.sample, scratch)
    if all(
        entry.graph.tensors[tensor].shape == value.shape
        for entry, inputs in subject.sample.items()
        for tensor, value in zip(entry.graph.inputs, inputs, strict=True)
    ):
        subject.aliases = _aliases(forms_of(path), forms)
    decoders = {graph: weight_decoders(graph) for graph in model.graphs}

    def add(graph: Graph, op: Op, form: Form, values: Mapping[int, Array]) -> None:
        selection = Selection(model, graph, [op], decoders[graph])
        if all(tensor in values for tensor in selection.inputs):
            inputs = [_stand_in(graph.tensors[t], values[t]) for t in selection.inputs]
            subject.specimens[form] = _specimen(graph, selection, inputs)

    def observe(run: Run) -> None:
        values = run.inputs | {t: v for made in run.results.values() for t, v in made.items()}
        for position, op in enumerate(run.graph.ops):
            form = forms.get((run.graph.index, position))
            if form and op in run.results:
                subject.counts[form] += 1
                if form not in subject.specimens and op.kind not in DRIVEN_OPS:
                    add(run.graph, op, form, values)

    stepper = Stepper(model, observe)
    for entry, inputs in subject.sample.items():
        stepper.run(entry.graph, inputs)
    return subject


def _aliases(stored: Mapping[Any, Form], real: Mapping[Any, Form]) -> dict[Form, Form]:
    pairs = {stored[position]: form for position, form in real.items()}
    unclear = {
        stored[position] for position, form in real.items() if pairs[stored[position]] != form
    }
    return {own: form for own, form in pairs.items() if own != form and own not in unclear}


def _stand_in(tensor: Tensor, value: Array) -> Array:
    is_number = tensor.type == "float32" or tensor.is_quantized
    is_large = value.nbytes > _LARGEST_KEPT_BYTES
    return noise(value.shape, tensor.type) if is_number and is_large else value
