"""Files that a command reads because another input names them. No output may replace one."""

import os
from collections.abc import Iterable
from pathlib import Path

from tac_opt.errors import TacError, one_line
from tac_opt.executables import execute
from tac_opt.files import PathLike
from tac_opt.schedule import model_files


def files_of_config(config: PathLike) -> list[str]:
    """The config, those that it builds on, and their targets, costs, decompositions and plugins."""
    listing = execute("tac-opt", f"--list-config-files={config}")
    if listing.returncode:
        raise TacError(one_line(listing.stderr.removeprefix("tac-opt: error: ")))
    return listing.stdout.split("\n")[:-1]


def files_of_schedule(folder: PathLike | None) -> list[Path]:
    """Empty for anything but a folder."""
    return model_files(Path(folder)) if folder and os.path.isdir(folder) else []


def files_in_flags(flags: Iterable[str]) -> list[str]:
    """A flag of tac-opt may have its value in the next one, or several values with commas."""
    values = [value for flag in flags for value in (flag.removeprefix("@"), flag.partition("=")[2])]
    values += [part for value in values for part in value.split(",")]
    return [value for value in values if os.path.isfile(value)]
