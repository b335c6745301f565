"""Runs the subcommand that the arguments name, and turns each failure into one message."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from tac_opt import __version__
from tac_opt.cli import calibrate, probe, profile, run, tune, verify
from tac_opt.litert import LIBRARY
from tac_opt.support.errors import TacError, fail, one_line

_COMMANDS = {
    "calibrate": calibrate,
    "verify": verify,
    "profile": profile,
    "probe": probe,
    "run": run,
    "tune": tune,
}


class _StoreOnce(argparse.Action):
    """Stores a flag's value, and refuses a second one that differs."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        first = vars(namespace).setdefault("given_values", {}).setdefault(self.dest, values)
        if first is not values and first != values:
            raise TacError(f"{option_string} is given twice, as {first} and {values}; keep one")
        setattr(namespace, self.dest, values)


class _PrintLibrary(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(LIBRARY)
        parser.exit()


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise TacError(f"{message}; see {self.prog} --help")


def dispatch(arguments: Sequence[str] | None) -> int:
    parser = _Parser(prog="tac-runtime", description="Runs .tflite models on LiteRT for tac-opt.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument(
        "--litert-library",
        action=_PrintLibrary,
        nargs=0,
        help="print the path of libLiteRt.so, for tac-run --litert",
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The locale may be unable to encode a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # argparse ends --help and --version with SystemExit.
        with suppress(SystemExit):
            options = parser.parse_args(arguments)
            _COMMANDS[options.command].run(options)
        print(end="", flush=True)
    except TacError as error:
        return fail(str(error))
    except OSError as error:
        return fail(f"{error.filename or 'standard output'}: {error.strerror}")
    except MemoryError:
        return fail("out of memory; use smaller samples, or split the data into several files")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return fail(
            f"a fault in tac-runtime, at {os.path.basename(frame.filename)}:{frame.lineno}: "
            f"{type(error).__name__}: {one_line(error)}; report it with the command and its files"
        )
    return 0
