"""Finds and runs the compiler's executables."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tac_opt.support.errors import TacError, one_line
from tac_opt.support.outputs import PathLike


def execute(name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs an executable, found beside this command, on PATH, or where pip puts commands."""
    folders = [
        str(Path(sys.argv[0]).absolute().parent),
        sysconfig.get_path("scripts"),
        None,  # PATH
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    ]
    program = next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)
    if program is None:
        raise TacError(f"{name}: not found; put the folder that holds it on PATH")
    try:
        return subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            check=False,
        )
    except OSError as error:
        raise TacError(f"{program}: cannot run it: {error.strerror}; build it again") from error


def compile_model(source: PathLike, *flags: str, job: str = "compile") -> str:
    """Runs tac-opt, and returns its standard output."""
    result = execute("tac-opt", os.path.abspath(source), *flags)
    if result.returncode:
        errors = [line for line in result.stderr.splitlines() if "error: " in line]
        reason = one_line(errors[0].partition("error: ")[2] if errors else result.stderr)
        reason = reason.removeprefix(f"{os.path.abspath(source)}: ")
        raise TacError(f"{source}: tac-opt cannot {job} it: {reason}")
    return result.stdout


def convert(source: Path, output: Path) -> None:
    compile_model(source, "-o", str(output), job="convert")
