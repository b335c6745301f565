"""Drives a stack in a child process, so that a crash or a hang costs only one answer."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Self

from tac_opt.litert import Array
from tac_opt.stacks.registry import settings_for, stack_class
from tac_opt.stacks.stack import CrashError, RefusalError
from tac_opt.support.errors import TacError

DEFAULT_TIMEOUT = 30.0
_STARTING_SECONDS, _CPU_SECONDS, _MOST_SECONDS = 120, 15, 1e6
_LOG_TAIL_BYTES = 2000


class StackProcess:
    """Every method raises `RefusalError` if the stack fails at its job."""

    def __init__(
        self, name: str, options: Mapping[str, str] | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        self.name, self.stack = name, stack_class(name)
        self._settings = settings_for(name, self.stack, options or {})
        self._timeout = min(timeout, _MOST_SECONDS)
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self.version = ""

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        # Another Python gets this package alone, and none of the packages beside it.
        (self._folder / "tac_opt").symlink_to(Path(__file__).parents[1])
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._scratch.cleanup()

    def compile(self, model: Path, only_calls: bool = False) -> bool:
        """Returns whether the result can `run` here."""
        return bool(self._call("compile", model, only_calls))

    def run(self, model: Path, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        return list(self._call("run", model, subgraph, inputs))

    def release(self, model: Path) -> None:
        if self._child:
            self._call("release", model)

    def run_on_cpu(self, model: Path, kernels: str, inputs: Sequence[Array]) -> list[Array]:
        """Runs subgraph 0 on LiteRT's own kernels, which may crash or hang too."""
        return list(self._call("run_on_cpu", model, kernels, inputs, timeout=_CPU_SECONDS))

    def _start(self) -> None:
        python, variables = self.stack.launcher()
        paths = [
            str(self._folder),
            *([] if python else os.environ.get("PYTHONPATH", "").split(":")),
        ]
        variables |= {"PYTHONPATH": ":".join(filter(None, paths)), "TMPDIR": str(self._folder)}
        ours, theirs = Pipe()
        with theirs, (self._folder / "log").open("wb") as log:
            child = subprocess.Popen(
                [
                    python or sys.executable,
                    "-P",
                    "-m",
                    "tac_opt.stacks.worker",
                    f"{theirs.fileno()}",
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | variables,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        self._child = child, ours
        ours.send((self.name, self._settings))
        try:
            self.version = self._call("version", timeout=_STARTING_SECONDS)
        except RefusalError as error:
            tail = (self._folder / "log").read_bytes()[-_LOG_TAIL_BYTES:].decode(errors="replace")
            last = tail.strip().splitlines()[-1:] if isinstance(error, CrashError) else []
            raise TacError(
                f"{self.name}: the stack does not start: {': '.join([str(error), *last])}; check "
                "how it is installed"
            ) from error

    def _stop(self) -> int:
        """Ends the child and any program that it has started, and returns its exit status."""
        if not self._child:
            return 0
        (child, connection), self._child = self._child, None
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        connection.close()
        return child.wait()

    def _call(self, method: str, *arguments: Any, timeout: float | None = None) -> Any:
        if not self._child:
            self._start()
        assert self._child
        child, connection = self._child
        timeout = timeout or self._timeout
        try:
            connection.send((method, arguments))
            if not connection.poll(timeout):
                self._stop()
                raise CrashError(f"it gives no answer in {timeout:g} s")
            result, error = connection.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
            raise CrashError.of_status(self._stop()) from None
        if error:
            raise error
        return result
