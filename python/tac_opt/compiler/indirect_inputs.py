"""Finds the files that a command reads indirectly, so that no output overwrites one."""

import os
from collections.abc import Iterable

from tac_opt.compiler.executables import execute
from tac_opt.support.errors import TacError, one_line
from tac_opt.support.outputs import PathLike


def files_of_config(config: PathLike) -> list[str]:
    """Lists a config, its bases, and their targets, cost models, decompositions and plugins."""
    listing = execute("tac-opt", f"--list-config-files={config}")
    if listing.returncode:
        raise TacError(one_line(listing.stderr.removeprefix("tac-opt: error: ")))
    return listing.stdout.split("\n")[:-1]


def files_in_flags(flags: Iterable[str]) -> list[str]:
    """Lists the files that flags name, as `--flag=FILE`, `--flag FILE`, `@FILE` or with commas."""
    values = [value for flag in flags for value in (flag.removeprefix("@"), flag.partition("=")[2])]
    values += [part for value in values for part in value.split(",")]
    return [value for value in values if os.path.isfile(value)]
