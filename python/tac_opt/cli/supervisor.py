"""The command `tac-runtime`.

The work is done in a child process. LiteRT's kernels and delegates can crash, and they ignore
Ctrl-C while they run. The parent turns either into a message, and removes the scratch files.
"""

import io
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from tac_opt.support.errors import fail

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_UNWIND = 2
_SECONDS_TO_LEAVE_A_FINALIZER = 0.001
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    stops = {number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    # If it is ignored, the child's status is lost.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        with tempfile.TemporaryDirectory(prefix="tac-", ignore_cleanup_errors=True) as scratch:
            lifeline, held_end = os.pipe()
            if not (child := os.fork()):
                os.close(held_end)
                tempfile.tempdir = scratch
                _work(arguments, stops, lifeline)
            status, was_stopped = _wait_for(child, stops)
    except OSError as error:
        return fail(f"cannot start: {error.strerror}; set TMPDIR to a folder that has room")
    if status == _INTERRUPTED or (status < 0 and was_stopped):
        return fail("interrupted; no file was written")
    if status == -signal.SIGKILL:
        return fail("killed, perhaps for lack of memory; use smaller samples, or fewer at once")
    if status < 0:
        command = " ".join(sys.argv[1:] if arguments is None else arguments)
        return fail(
            f"{command}: LiteRT crashed ({signal.strsignal(-status)}); use a model, samples and "
            "delegate that the stock interpreter runs"
        )
    return status


def _work(arguments: Sequence[str] | None, stops: set[signal.Signals], lifeline: int) -> NoReturn:
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        # Ctrl-C arrives twice, from the terminal and from the parent.
        for number in stops:
            signal.signal(number, lambda *_: None)
        # Native code can turn this exception into another, whose message would mislead.
        sys.stderr = io.StringIO()
        raise KeyboardInterrupt

    def interrupt_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops what a finalizer raises, such as that of LiteRT's interpreter."""
        if dropped.exc_type is KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_LEAVE_A_FINALIZER)
        else:
            sys.__unraisablehook__(dropped)

    def end_with_parent() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    status = 1
    try:
        threading.Thread(target=end_with_parent, daemon=True).start()
        # Signals wait until this is done, as an interrupted import can fail in other ways.
        from tac_opt.cli.dispatch import dispatch

        sys.unraisablehook = interrupt_again
        for number in (*stops, signal.SIGALRM):
            signal.signal(number, interrupt)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
        status = dispatch(arguments)
    except Exception as error:
        fail(f"cannot start: {error!r}; install the package again, with its dependencies")
    finally:
        os._exit(_INTERRUPTED if was_interrupted and status else status)


def _wait_for(child: int, stops: set[signal.Signals]) -> tuple[int, bool]:
    """Its exit status, or minus its signal; and whether it was asked to stop."""
    was_stopped = False

    def send(number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    def stop(number: int, _: object) -> None:
        nonlocal was_stopped
        if not was_stopped:
            was_stopped = True
            send(number)
            signal.alarm(_SECONDS_TO_UNWIND)

    signal.signal(signal.SIGALRM, lambda *_: send(signal.SIGKILL))
    for number in stops:
        signal.signal(number, stop)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    signal.alarm(0)
    return status, was_stopped
