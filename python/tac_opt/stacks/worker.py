"""The child process that holds a stack, and answers the calls of `StackProcess`."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from tac_opt.litert import Array
from tac_opt.stacks.interpreter import interpreter_runner
from tac_opt.stacks.registry import stack_class
from tac_opt.stacks.stack import CrashError, RefusalError, Runner, Stack, UnrunnableError
from tac_opt.support.errors import TacError, one_line


class _Session:
    def __init__(self, name: str, settings: Mapping[str, str]) -> None:
        self._name, self._settings = name, settings
        self._runners: dict[Path, Runner] = {}

    @cached_property
    def stack(self) -> Stack:
        return stack_class(self._name)(self._settings)

    def version(self) -> str:
        return self.stack.version()

    def compile(self, model: Path, only_calls: bool) -> bool:
        runner = (self.stack.compile_calls if only_calls else self.stack.compile)(model)
        if runner:
            self._runners[model] = runner
        return runner is not None

    def run(self, model: Path, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        return [np.asarray(output) for output in self._runners[model](subgraph, inputs)]

    def release(self, model: Path) -> None:
        self._runners.pop(model, None)

    def run_on_cpu(self, model: Path, kernels: str, inputs: Sequence[Array]) -> list[Array]:
        return interpreter_runner(model, kernels)(0, inputs)


def _serve(connection: Connection, session: _Session) -> None:
    """Each reply is a result and an error, of which one is None."""
    while True:
        try:
            method, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send((getattr(session, method)(*arguments), None))
        except (RefusalError, UnrunnableError, TacError) as error:
            connection.send((None, error))
        except (RuntimeError, ValueError) as error:
            # LiteRT refuses a model with these.
            connection.send((None, RefusalError(one_line(error) or type(error).__name__)))
        except Exception as error:
            connection.send((None, CrashError(f"it raises {one_line(repr(error))}")))


def main(connection: Connection) -> None:
    """The work is done in a fork, which is replaced after a crash far sooner than Python starts."""
    name, settings = connection.recv()
    while True:
        if (child := os.fork()) == 0:
            _serve(connection, _Session(name, settings))
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        # This fails, and so ends the loop, once the other side has gone.
        connection.send((None, CrashError.of_status(status)))


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
