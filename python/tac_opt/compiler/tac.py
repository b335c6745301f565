"""The Python entry point of Google's TAC."""

import os
import sys
from collections.abc import Sequence

from tac_opt.compiler.executables import execute
from tac_opt.support.outputs import PathLike


def run_tac(model_path: PathLike, targets: Sequence[str], output_path: PathLike) -> bool:
    """Places a model on `targets`, such as ["GPU", "CPU"], as Google's TAC does.

    It runs tac-translate, and returns whether that succeeded; if not, it says why on stderr. An
    empty argument raises `ValueError`.
    """
    arguments = {"model_path": model_path, "targets": targets, "output_path": output_path}
    for name, value in arguments.items():
        if not value:
            raise ValueError(f"{name} is empty")
    devices = targets if isinstance(targets, str) else ",".join(targets)
    result = execute(
        "tac-translate",
        os.path.abspath(model_path),
        f"--device-specs={devices}",
        "-o",
        os.path.abspath(output_path),
    )
    sys.stderr.write(result.stderr)
    return result.returncode == 0
