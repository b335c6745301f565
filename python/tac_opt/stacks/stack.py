"""The interface of a stack: the software that compiles models for a device, and may run them."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from tac_opt.litert import Array

#: Runs a subgraph, given its index. Inputs and outputs are in the subgraph's order.
Runner = Callable[[int, Sequence[Array]], list[Array]]
#: By subgraph and position: whether a stack takes the op. Ops that it discards are left out.
Verdicts = dict[tuple[int, int], bool]


class RefusalError(Exception):
    """The stack does not take the model. The message is its reason."""


class CrashError(RefusalError):
    """The stack crashed, hung or raised an unexpected error. It may have lost what it compiled."""

    @staticmethod
    def of_status(status: int) -> "CrashError":
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return CrashError(f"it crashes ({cause})")


class UnrunnableError(Exception):
    """The stack took the model, but these inputs or outputs cannot be passed to it from here."""


class Stack(ABC):
    """The software that compiles models for a device. Subclass it to probe and verify your own.

    Either set `STACK` to the class in a file, and pass that file's path, or register the class in
    your package under the entry point group `tac_opt.stacks`. The values of its options are in
    `self.settings`. It is created and used in a child process, so it may crash, hang or print.
    """

    #: The options that it takes, each with its default. None marks one that must be given.
    options: ClassVar[Mapping[str, str | None]] = {}
    #: Keys of the target that asking cannot find, such as `float_precision`.
    target_keys: ClassVar[Mapping[str, Any]] = {}
    #: The usual name of its device in a system.
    device: ClassVar[str] = "NPU"
    #: Whether it is a whole runtime, which runs subgraph 0 of a flat model whatever its placement.
    runs_whole_models: ClassVar[bool] = False

    def __init__(self, settings: Mapping[str, str]) -> None:
        """Raises `TacError` if the software is missing, with a message on how to install it."""
        self.settings = settings

    @classmethod
    def launcher(cls) -> tuple[Path | None, dict[str, str]]:
        """Returns the child's Python, or None for this one, and more environment variables."""
        return None, {}

    @abstractmethod
    def version(self) -> str:
        """Returns the name and version of the software."""

    @abstractmethod
    def compile(self, model: Path) -> Runner | None:
        """Compiles every op of the model for the device, or raises `RefusalError`.

        Returns a function `run(subgraph, inputs)` that gives the list of outputs as NumPy arrays,
        or None if the result cannot run on this machine.
        """

    def compile_calls(self, model: Path) -> Runner | None:
        """Compiles the model's `odml.npu_call` composites, and leaves the rest to the CPU."""
        raise RefusalError("it is not a vendor's plugin, so it ignores odml.npu_call")
