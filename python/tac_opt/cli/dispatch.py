"""Runs the subcommand that the arguments name, and turns each failure into one message."""

import argparse
import io
import os
import sys
import textwrap
import traceback
from collections.abc import Iterable, Sequence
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
_OVERVIEW = """\
Runs .tflite models on LiteRT, to calibrate, tune and check what tac-opt writes.

  tac-runtime tune model.tflite photos/ --config=galaxy-s25 -o tuned.tflite
  tac-runtime calibrate model.tflite data.npz -o ranges.json
  tac-runtime verify model.tflite int8.tflite data.npz --min-snr=20
  tac-runtime profile model.tflite -o host.json

Each command has a --help of its own."""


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


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """Keeps the examples' lines, and puts them first by leaving the flags out of the usage."""

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: Iterable[Any],
        prefix: str | None = None,
    ) -> None:
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, groups, prefix)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, **options)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise TacError(f"{message}; see {self.prog} --help")


def dispatch(arguments: Sequence[str] | None) -> int:
    parser = _Parser(prog="tac-runtime", description=_OVERVIEW)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument(
        "--litert-library",
        action=_PrintLibrary,
        nargs=0,
        help="print the path of libLiteRt.so, for tac-run --litert",
    )
    subparsers = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary, _, examples = (command.__doc__ or "").partition("\n")
        text = f"{summary}\n{textwrap.indent(examples, '  ')}"
        command.add_arguments(subparsers.add_parser(name, help=summary, description=text))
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
