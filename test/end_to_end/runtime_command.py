"""Runs tac-runtime as a user would."""

import os
import signal
import subprocess
import sys
import time

from conftest import ROOT, TAC_OPT, Compiler

COMMAND = [sys.executable, "-m", "tac_opt"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "python")}
DELEGATE = TAC_OPT.with_name("libtac-test-delegate.so")


def without_notices(stderr):
    """LiteRT announces XNNPACK itself."""
    return [line for line in stderr.splitlines() if not line.startswith("INFO: ")]


class Runtime(Compiler):
    def attempt(self, *arguments):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
            check=False,
            timeout=120,
        )

    def fails(self, *arguments):
        message = super().fails(*arguments)
        assert len(without_notices(message)) == 1, message
        return message

    def is_interrupted(self, *arguments):
        """Ctrl-C, once the command has staged its output, must leave the folder as it was."""
        before = self.contents()
        names = set(self.folder.iterdir())
        with subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=ENVIRONMENT,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background ignores interrupts, and its children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
        ) as process:
            try:
                while set(self.folder.iterdir()) == names and process.poll() is None:
                    time.sleep(0.02)
                time.sleep(0.1)
                process.send_signal(signal.SIGINT)
                _, message = process.communicate(timeout=60)
            finally:
                process.kill()
        assert process.returncode == 1
        assert without_notices(message) == ["error: interrupted; no file was written"]
        assert self.contents() == before
