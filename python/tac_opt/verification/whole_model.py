"""Runs a flat model, exactly as it is written, on a stack that is a whole runtime."""

import tempfile
from pathlib import Path

from tac_opt.litert import Array
from tac_opt.runtimes.call_sequence import Step
from tac_opt.runtimes.model import Model
from tac_opt.runtimes.program import Program
from tac_opt.runtimes.tracing import EMULATED_OPS
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.stack import RefusalError, UnrunnableError
from tac_opt.support.errors import TacError, quoted
from tac_opt.verification.on_stack import StackRefusalError, refused_among

_REMEDY = "compile it for a system whose host has this runtime, such as --config=cortex-m"


class WholeModelRunner:
    def __init__(self, stack: StackProcess, program: Program, folder: Path) -> None:
        if not program.is_one_file:
            raise TacError(
                f"{program.label}: {stack.name} cannot follow a schedule of models per device; "
                "verify the flat model that -o writes"
            )
        [self._model] = {step.model for own in program.sequences.values() for step in own.steps}
        if any(op.kind == "stablehlo_composite" for g in self._model.graphs for op in g.ops):
            raise TacError(
                f"{program.label}: it has composites, which {stack.name} cannot load; {_REMEDY}, "
                "without --composites"
            )
        self._stack, self._folder = stack, Path(tempfile.mkdtemp(dir=folder))
        # The stack keeps one state for each path, and the source may be the same file.
        self._path = self._folder / "model.tflite"
        self._path.symlink_to(self._model.path.absolute())
        #: Whether any sample has run on the stack.
        self.has_run = False
        self.reset()

    def reset(self) -> None:
        try:
            self._stack.compile(self._path)
        except RefusalError as error:
            raise self._refusal(self._model, str(error)) from error

    def call(self, step: Step, inputs: list[Array]) -> list[Array]:
        self.has_run = True
        try:
            return self._stack.run(self._path, step.entry.graph.index, inputs)
        except (RefusalError, UnrunnableError) as error:
            raise TacError(
                f"{self._model.label}: {self._stack.name} loads it, but cannot run it: {error}; "
                f"{_REMEDY}"
            ) from error

    def _refusal(self, model: Model, reason: str) -> TacError:
        # An op with state or a body cannot be asked about alone.
        ops = [(g, op) for g in model.graphs for op in g.ops if op.kind not in EMULATED_OPS]
        refused = list(refused_among(self._stack, model, ops, self._folder))
        what = "it"
        if refused:
            first = refused[0]
            what = f"{len(refused)} of its ops, first {first.op} {quoted(first.name)}"
            reason = first.reason
        return StackRefusalError(
            f"{model.label}: {self._stack.name} refuses {what}: {reason}; {_REMEDY}", refused
        )
