"""LiteRT's back ends, and a way to call a subgraph with the least overhead."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from tac_opt.litert import KERNELS, Array, interpreter, load
from tac_opt.support.errors import TacError, one_line

MAX_THREADS = 1024


@dataclass(frozen=True)
class Backend:
    """A set of kernels, or a delegate library over the optimized ones."""

    kernels: str = "xnnpack"
    threads: int = 1
    delegate: str | None = None
    options: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.kernels not in KERNELS:
            raise TacError(
                f"there are no kernels '{self.kernels}'; choose from {', '.join(KERNELS)}"
            )
        if not 1 <= self.threads <= MAX_THREADS:
            raise TacError(f"--threads is {self.threads}; give 1 to {MAX_THREADS}")

    @staticmethod
    def parse(text: str, threads: int = 1) -> "Backend":
        """`text` is a kernel set's name, or `LIBRARY[,KEY=VALUE...]`."""
        if text in KERNELS:
            return Backend(text, threads)
        library, *pairs = text.split(",")
        if bad := [pair for pair in pairs if "=" not in pair]:
            raise TacError(f"{text}: '{bad[0]}' is not an option; write LIBRARY,KEY=VALUE")
        backend = Backend("optimized", threads, library, dict(p.split("=", 1) for p in pairs))
        backend._delegates()
        return backend

    @property
    def files(self) -> list[str]:
        """The delegate's library, and the values of its options, which may be paths."""
        return [self.delegate, *self.options.values()] if self.delegate else []

    def load(self, **model: Any) -> Any:
        delegates = self._delegates()
        return load(
            self.kernels, num_threads=self.threads, experimental_delegates=delegates, **model
        )

    def to_json(self) -> dict[str, Any]:
        library = {"delegate": os.path.basename(self.delegate)} if self.delegate else {}
        return {"kernels": self.kernels, "threads": self.threads} | library

    def __str__(self) -> str:
        name = os.path.basename(self.delegate) if self.delegate else self.kernels
        return name if self.threads == 1 else f"{name}, {self.threads} threads"

    def _delegates(self) -> list[Any]:
        """Loads a new delegate, because many delegates can serve only one interpreter."""
        if self.delegate is None:
            return []
        # The loader does not look in the current folder for a bare name.
        path = os.path.abspath(self.delegate) if os.path.isfile(self.delegate) else self.delegate
        try:
            # LiteRT's own loader leaves a traceback behind when these are missing.
            library = ctypes.CDLL(path or ".")
            _ = library.tflite_plugin_create_delegate, library.tflite_plugin_destroy_delegate
            return [interpreter.load_delegate(path, dict(self.options))]
        except (AttributeError, OSError, ValueError) as error:
            raise TacError(
                f"{self.delegate}: cannot load it as a delegate: {one_line(error)}; name an "
                f"external delegate's library, or one of {', '.join(KERNELS)}"
            ) from error


class Call:
    """One subgraph of a loaded model.

    The public signature runner resizes, allocates and copies on every call, which takes longer than
    many ops. So this drives the interpreter's wrapper as that runner does, a step at a time.
    """

    def __init__(self, runtime: Any, subgraph: int, inputs: Sequence[int]) -> None:
        self._wrapper = runtime._interpreter
        self._subgraph, self._inputs = subgraph, inputs
        self.invoke = partial(self._wrapper.Invoke, subgraph)
        # The wrapper only borrows the model's bytes and the delegates, and `invoke` may outlive us.
        vars(self.invoke)["owner"] = runtime

    def prepare(self, values: Sequence[Array]) -> "Call":
        for tensor, value in zip(self._inputs, values, strict=True):
            shape = np.array(value.shape, np.int32)
            self._wrapper.ResizeInputTensor(tensor, shape, False, self._subgraph)
        self._wrapper.AllocateTensors(self._subgraph)
        self.feed(values)
        return self

    def feed(self, values: Sequence[Array]) -> None:
        for tensor, value in zip(self._inputs, values, strict=True):
            if value.size:
                self.set(tensor, value)

    def set(self, tensor: int, value: Array) -> None:
        self._wrapper.SetTensor(tensor, value, self._subgraph)

    def view(self, tensor: int) -> Array:
        """Returns a tensor's value without copying it. It is valid until the next call."""
        view: Array = self._wrapper.tensor(self._wrapper, tensor, self._subgraph)
        return view

    def copy(self, tensor: int) -> Array:
        return np.asarray(self._wrapper.GetTensor(tensor, self._subgraph))

    def delegates(self, tensor: int) -> bool:
        """Whether a delegate computes this output of subgraph 0."""
        return any(
            self._wrapper.NodeName(node) == "DELEGATE" and tensor in self._wrapper.NodeOutputs(node)
            for node in range(self._wrapper.NumNodes())
        )


def invoke_all(calls: Sequence[Call]) -> Callable[[], object]:
    return calls[0].invoke if len(calls) == 1 else lambda: [call.invoke() for call in calls]
