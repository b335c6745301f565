"""The command `tac-runtime`."""

import argparse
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = parser.parse_args(arguments)
        _COMMANDS[options.command].run(options)
    except TacError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("interrupted; no file was written")
    except MemoryError:
        return _fail("out of memory; use smaller samples, or split the data into several files")
    return 0


def _fail(message: str) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return 1
