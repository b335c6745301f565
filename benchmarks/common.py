"""What the benchmarks share."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tac_opt.runtimes.model import Model

BIN = Path(__file__).resolve().parent.parent / "build" / "bin"
PEERS = Path(__file__).resolve().with_name("peers.py")

# For the package's functions that run tac-opt.
os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"


def runnable_models(paths: Iterable[str]) -> list[Model]:
    """Returns the models that LiteRT runs. Each is tried in a subprocess, as some crash it."""
    models = []
    for path in paths:
        command = [f"{BIN}/tac-runtime", "verify", path, path, "--no-layers", "--samples=1"]
        result = subprocess.run([*command, "--kernels=xnnpack"], capture_output=True, check=False)
        if result.returncode:
            print(f"The runtime does not run {Path(path).name}.", file=sys.stderr)
        else:
            models.append(Model(path))
    return models


def op_kinds(path: Path) -> list[str]:
    """The builtin of each operator of each subgraph."""
    return [op.kind for graph in Model(path, trusted=True).graphs for op in graph.ops]


def percentiles(values: Sequence[float], *ranks: float) -> list[float]:
    return [float(np.percentile(values, rank)) for rank in ranks]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("| " + " | ".join(cells) + " |")
    print()
