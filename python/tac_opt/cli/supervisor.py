"""The entry point of `tac-runtime`, which runs the command in a worker process.

LiteRT's kernels and delegates can crash, and they ignore Ctrl-C while they run. The parent process
turns a crash or an interrupt into one message, and removes the scratch files.
"""

import io
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Sequence

from tac_opt.support.errors import fail

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_CLEAN_UP = 2


def main(arguments: Sequence[str] | None = None) -> int:
    # A signal that the caller ignores, as nohup does, stays ignored.
    stops = {number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN}
    awaited = stops | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        with tempfile.TemporaryDirectory(prefix="tac-", ignore_cleanup_errors=True) as scratch:
            context = multiprocessing.get_context("fork")
            worker = context.Process(target=_work, args=(arguments, scratch, stops))
            worker.start()
            # SIGCHLD also arrives when the worker is suspended or resumed.
            while (received := signal.sigwait(awaited)) == signal.SIGCHLD and worker.is_alive():
                pass
            worker.terminate()
            worker.join(_SECONDS_TO_CLEAN_UP)
            worker.kill()
            worker.join()
    except OSError as error:
        return fail(f"cannot start: {error.strerror}; set TMPDIR to a folder that has room")
    status = worker.exitcode or 0
    if status and received in stops:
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


def _work(arguments: Sequence[str] | None, scratch: str, stops: set[signal.Signals]) -> None:
    parent = multiprocessing.parent_process()
    assert parent and parent.pid
    parent_pid = parent.pid

    def interrupt(received: int, _: object) -> None:
        # The parent reports the interrupt. A library may turn the exception into a misleading one.
        os.kill(parent_pid, received)
        sys.stderr = io.StringIO()
        for number in stops:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    tempfile.tempdir = scratch
    try:
        # Signals are still blocked here, because an interrupted import can fail in other ways.
        from tac_opt.cli.dispatch import dispatch
    except Exception as error:
        sys.exit(fail(f"cannot start: {error!r}; install the package again, with its dependencies"))
    for number in stops:
        signal.signal(number, interrupt)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops | {signal.SIGCHLD})
    sys.exit(dispatch(arguments))
