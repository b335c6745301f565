"""The command `tac-runtime`."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from tac_opt.commands import calibrate, profile, run, tune, verify
from tac_opt.errors import TacError, printable

_COMMANDS = {"calibrate": calibrate, "verify": verify, "profile": profile, "run": run, "tune": tune}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise TacError(f"{message}; see {self.prog} --help")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="tac-runtime", description="Runs .tflite models on LiteRT for tac-opt.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    # Unwinding is what removes a half-written file.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        options = parser.parse_args(arguments)
        _COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except TacError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("interrupted; no file was written")
    except OSError as error:
        # What is still buffered would fail again as the interpreter exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _fail(f"{error.filename or 'standard output'}: {error.strerror}")
    except MemoryError:
        return _fail("out of memory; use smaller samples, or split the data into several files")
    return 0


def _fail(message: str) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return 1
