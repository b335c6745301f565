"""TFLite Micro, with the reference kernels that its Python package is built with."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from tac_opt.litert import Array
from tac_opt.stacks.stack import RefusalError, Runner, Stack, UnrunnableError
from tac_opt.support.errors import TacError, one_line
from tac_opt.support.outputs import PathLike

# The sizes of arena to try in turn, and the word in each message about a lack of memory.
_ARENA_BYTES = (8 << 20, 128 << 20, 1 << 30)
_LACKS_MEMORY = "Requested"
_STANDARD_ERROR = 2
_Result = TypeVar("_Result")


class Arena(NamedTuple):
    """The bytes of the arena that a model uses, on a 64-bit machine."""

    #: Activations and the kernels' scratch buffers.
    head: int
    #: The interpreter's bookkeeping, and the model's state.
    tail: int


def _runtime() -> Any:
    try:
        from tflite_micro.python.tflite_micro import runtime
    except ImportError as error:
        raise TacError(
            "micro: TFLite Micro is not installed; run pip install 'tac-opt[micro]', or pip "
            "install --pre tflite-micro pyyaml"
        ) from error
    return runtime


def _logged(call: Callable[[], _Result]) -> tuple[_Result, str]:
    """Returns the call's result and the runtime's log, or raises `RefusalError` with that log.

    The runtime's exceptions give no cause: its kernels write that to standard error.
    """
    sys.stderr.flush()
    with tempfile.TemporaryFile() as log:

        def text() -> str:
            log.seek(0)
            return log.read().decode(errors="replace")

        saved = os.dup(_STANDARD_ERROR)
        os.dup2(log.fileno(), _STANDARD_ERROR)
        try:
            return call(), text()
        except (RuntimeError, ValueError) as error:
            lines = [line.strip().rstrip(".") for line in text().splitlines() if line.strip()]
            raise RefusalError("; ".join(lines[:2]) or one_line(error)) from error
        finally:
            os.dup2(saved, _STANDARD_ERROR)
            os.close(saved)


def _load(content: bytes) -> Any:
    load = partial(_runtime().Interpreter.from_bytes, content)
    for size in _ARENA_BYTES[:-1]:
        try:
            return _logged(partial(load, arena_size=size))[0]
        except RefusalError as error:
            if _LACKS_MEMORY not in str(error):
                raise
    return _logged(partial(load, arena_size=_ARENA_BYTES[-1]))[0]


class _Interpreter:
    """A loaded model. Its state lasts from one call to the next."""

    def __init__(self, model: Path) -> None:
        content = model.read_bytes()
        self._outputs = _runtime().schema_fb.Model.GetRootAs(content).Subgraphs(0).OutputsLength()
        self._micro = _load(content)

    def run(self, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        if subgraph != 0:
            raise UnrunnableError("it has no signatures, and runs only subgraph 0")
        try:
            for position, value in enumerate(inputs):
                self._micro.set_input(value, position)
        except ValueError as error:
            raise UnrunnableError(one_line(error)) from error
        status, log = _logged(self._micro.invoke)
        if status != 0:
            raise RefusalError(one_line(log) or f"it stops with status {status}")
        try:
            return [np.array(self._micro.get_output(i)) for i in range(self._outputs)]
        except (SystemError, ValueError) as error:
            raise UnrunnableError(one_line(error.__cause__ or error)) from error

    def arena(self) -> Arena:
        _, log = _logged(self._micro.print_allocations)
        sizes = dict(re.findall(r"Arena allocation (head|tail) (\d+)", log))
        return Arena(int(sizes["head"]), int(sizes["tail"]))


def arena_of(path: PathLike) -> Arena:
    """Loads the model in this process, and returns the arena that the runtime then reports.

    Raises `RefusalError` if it does not load. A model that the runtime cannot run may also abort
    the process.
    """
    return _Interpreter(Path(path)).arena()


class Micro(Stack):
    device = "CPU"
    runs_whole_models = True
    target_keys: ClassVar[Mapping[str, Any]] = {"fixed_sizes": True, "flat_only": True}

    def version(self) -> str:
        _runtime()
        return f"TFLite Micro {version('tflite-micro')}"

    def compile(self, model: Path) -> Runner:
        return _Interpreter(model).run
