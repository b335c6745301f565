"""Gets a stack's verdict on each op of a model, and the facts about that op."""

import copy
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.compiler.executables import compile_model
from tac_opt.litert import Array
from tac_opt.probing.features import FEATURES, VERSION, Feature
from tac_opt.runtimes.model import Graph, Model, Op, Tensor
from tac_opt.runtimes.submodel import Submodel, weight_decoders
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.stack import CrashError, RefusalError, UnrunnableError
from tac_opt.verification.snr import Snr

_NAMES = sorted({name for feature in FEATURES for name in feature.names})
# A right result differs from LiteRT's by rounding alone. Where anything is quantized, a stack may
# round at other points.
_LEAST_FLOAT_DB, _LEAST_ROUNDED_DB, _MOST_STEPS = 40, 24, 2


class Verdict(Enum):
    ACCEPTED = "accepted"
    REFUSED = "refused"
    WRONG = "computed wrongly"
    CRASHED = "crashed or hung"
    #: The stack takes it, but its results could not be compared with LiteRT's.
    UNCHECKED = "not checked"


@dataclass
class Facts:
    """What tac-opt says about one op."""

    kind: str
    #: Its subgraph, and its position there.
    place: tuple[int, int]
    values: dict[Feature, Any]
    #: The operands and options that it has.
    names: set[str]
    types: set[str]
    needed_version: int
    #: Equal for ops of the same types, shapes and options.
    key: str


@dataclass
class Observation:
    facts: Facts
    verdict: Verdict
    reason: str = ""


def facts_of_ops(path: Path) -> dict[tuple[int, int], Facts]:
    """Returns the facts by subgraph and position."""
    others = [f"[{', '.join(f'{name} != null' for name in _NAMES)}]", "[x.type for x in data]"]
    expressions = [*others, "op.needed_version", *(feature.expression for feature in FEATURES)]
    flags = [f"--evaluate={expression}" for expression in expressions]
    found = {}
    for line in compile_model(path, *flags, "--drop-unknown-fields", job="read").splitlines():
        row = json.loads(line)
        has_names, types, needed, *values = row["values"]
        names = {name for name, has_it in zip(_NAMES, has_names, strict=True) if has_it}
        own = dict(zip(FEATURES, values, strict=True))
        place = row["subgraph"], row["index"]
        found[place] = Facts(row["op"], place, own, names, set(types), needed, row["key"])
    return found


def set_version(model: Model, op: Op, facts: Facts, version: int) -> None:
    """Gives the op an operator code of its own."""
    codes = model.root.operatorCodes
    codes.append(copy.copy(codes[op.table.opcodeIndex]))
    op.table.opcodeIndex = len(codes) - 1
    codes[-1].version = facts.values[VERSION] = version


@dataclass
class Question:
    """Some ops of a subgraph, which get one verdict, with the ops that expand their constants."""

    model: Model
    graph: Graph
    ops: Sequence[Op]
    decoders: Mapping[int, Op]
    #: The values of those inputs that random ones would not suit.
    values: Mapping[int, Array] = field(default_factory=dict)

    @staticmethod
    def of_each_op(model: Model, graph: Graph) -> Iterator["Question"]:
        decoders = weight_decoders(graph)
        skipped = set(decoders.values())
        return (Question(model, graph, [op], decoders) for op in graph.ops if op not in skipped)

    @cached_property
    def submodel(self) -> Submodel:
        read = {tensor for op in self.ops for tensor in op.operands}
        results = [tensor for op in self.ops for tensor in op.outputs if tensor not in read]
        return Submodel(self.model, self.graph, self.ops, self.decoders, results=results)

    @property
    def expansions(self) -> list[Op]:
        ops = list(self.ops)
        for op in ops:
            ops.extend(self.decoders[t] for t in op.operands if t in self.decoders)
        return ops[len(self.ops) :]


class Judge:
    def __init__(self, stack: StackProcess, folder: Path) -> None:
        self._stack, self._path = stack, folder / "op.tflite"

    def ask(self, question: Question, is_valid: bool) -> tuple[Verdict, str] | None:
        """Returns the verdict and any reason. Ops that LiteRT cannot run get none, unless they are
        known to be valid."""
        self._path.unlink(missing_ok=True)
        self._path.write_bytes(question.submodel.to_plain_bytes())
        reference = self._reference(question)
        if reference is None and not is_valid:
            return None
        try:
            if not self._stack.compile(self._path):
                return Verdict.ACCEPTED, ""
            if reference is None:
                return Verdict.UNCHECKED, "LiteRT's own kernels cannot run it alone"
            return self._check(question, *reference)
        except CrashError as error:
            return Verdict.CRASHED, str(error)
        except RefusalError as error:
            return Verdict.REFUSED, str(error)
        except UnrunnableError as error:
            return Verdict.UNCHECKED, str(error)
        finally:
            self._stack.release(self._path)

    def _reference(self, question: Question) -> tuple[list[Array], list[Array]] | None:
        """Returns inputs that suit the op, and its results on the built-in kernels."""
        tensors, submodel = question.graph.tensors, question.submodel
        if any(tensors[t].type not in np.sctypeDict for t in submodel.inputs):
            return None
        for domain in ("signed", "positive", "zero"):
            inputs = [
                question.values[t] if t in question.values else _random(tensors[t], domain, t)
                for t in submodel.inputs
            ]
            try:
                results = self._stack.run_on_cpu(self._path, "optimized", inputs)
            except CrashError:
                return None
            except RefusalError:
                continue
            if [r.shape for r in results] != [tensors[t].shape for t in submodel.outputs]:
                return None
            if all(r.dtype.kind != "f" or np.isfinite(r).all() for r in results):
                return inputs, results
        return None

    def _check(
        self, question: Question, inputs: list[Array], expected: list[Array]
    ) -> tuple[Verdict, str]:
        actual = self._stack.run(self._path, 0, inputs)
        error = _disagreement(question, expected, actual)
        if error:
            # The optimized kernels have faults of their own.
            try:
                expected = self._stack.run_on_cpu(self._path, "reference", inputs)
            except RefusalError:
                return Verdict.WRONG, error
            error = _disagreement(question, expected, actual) and error
        return (Verdict.WRONG if error else Verdict.ACCEPTED), error


def _random(tensor: Tensor, domain: str, seed: int) -> Array:
    """Returns values that stay away from zero, of which some are equal."""
    rng, shape = np.random.default_rng(seed), tensor.shape
    if tensor.type == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    values = np.where(rng.random(shape) < 0.2, 0.4, rng.uniform(0.1, 0.9, shape))
    if domain == "signed":
        values = values * rng.choice([-1, 1], shape)
    if tensor.is_quantized:
        steps = 128 if tensor.type.endswith("8") else 256
        values = values * steps * float(tensor.table.quantization.scale[0])
    elif "int" in tensor.type:
        values = np.sign(values) * np.ceil(np.abs(values) * 6) * (domain != "zero")
        values = np.abs(values) if tensor.type.startswith("u") else values
    return tensor.to_storage(np.asarray(values))


def _disagreement(question: Question, expected: Sequence[Array], actual: Sequence[Array]) -> str:
    """Returns how the results differ by more than rounding, or "" if they do not."""
    if len(actual) != len(expected):
        return f"it gives {len(actual)} results"
    tensors = question.graph.tensors
    touched = [tensors[t] for op in question.ops for t in op.operands + op.outputs]
    is_rounded = any(t.is_quantized or t.type in ("float16", "int4") for t in touched)
    for index, want, got in zip(question.submodel.outputs, expected, actual, strict=True):
        tensor, snr = tensors[index], Snr()
        if want.size != got.size:
            return f"its result has the shape {list(got.shape)}"
        # LiteRT's buffers give a scalar one dimension.
        snr.add(tensor.dequantize(want), tensor.dequantize(got.reshape(want.shape)))
        least: float = _LEAST_ROUNDED_DB if is_rounded else _LEAST_FLOAT_DB
        if tensor.is_quantized:
            steps = np.abs(want.astype(np.int64) - got.reshape(want.shape)).max(initial=0)
            least = -math.inf if steps <= _MOST_STEPS else least
        elif want.dtype.kind != "f":
            least = math.inf
        if not snr.decibels >= least:
            return f"its result has an SNR of {snr.decibels:.0f} dB"
    return ""
