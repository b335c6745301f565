"""Runs tac-runtime as a user would."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from conftest import ROOT, TAC_OPT, Compiler

COMMAND = [sys.executable, "-m", "tac_opt"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "python")}
DELEGATE = TAC_OPT.with_name("libtac-test-delegate.so")


def without_notices(stderr):
    """LiteRT announces XNNPACK itself."""
    return [line for line in stderr.splitlines() if not line.startswith("INFO: ")]


class Runtime(Compiler):
    def attempt(self, *arguments, **options):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
            check=False,
            timeout=120,
            **options,
        )

    def fails(self, *arguments):
        message = super().fails(*arguments)
        assert len(without_notices(message)) == 1, message
        return message

    @contextmanager
    def started(self, *arguments, until=None):
        """The process, once it has tried its output's folder, or `until` holds of its TMPDIR."""
        stamp = self.folder.stat().st_mtime_ns
        until = until or (lambda _: self.folder.stat().st_mtime_ns != stamp)
        with (
            tempfile.TemporaryDirectory() as scratch,
            subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                cwd=self.folder,
                env=ENVIRONMENT | {"TMPDIR": scratch},
                stderr=subprocess.PIPE,
                text=True,
                # A test run in the background ignores interrupts, and its children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            ) as process,
        ):
            try:
                while not until(scratch) and process.poll() is None:
                    time.sleep(0.005)
                yield process, scratch
            finally:
                process.kill()

    def is_interrupted(self, *arguments, until=None, after_seconds=0.1):
        """Ctrl-C must leave the folder as it was, and no scratch files."""
        before = self.contents()
        with self.started(*arguments, until=until) as (process, scratch):
            time.sleep(after_seconds)
            process.send_signal(signal.SIGINT)
            _, message = process.communicate(timeout=60)
            assert os.listdir(scratch) == []
        assert process.returncode == 1
        assert without_notices(message) == ["error: interrupted; no file was written"]
        assert self.contents() == before
