"""The arena on TFLite Micro and the predicted time, before and after --objective=memory.

python -m benchmarks.memory FOLDER_OF_MODELS [--models REGEX] [--vela]

Heads and tails are as the runtime reports them. A model that it does not run is left out.
"""

import argparse
import json
import multiprocessing
import re
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import BIN, print_table
from tac_opt.runtimes.model import Model
from tac_opt.stacks import vela
from tac_opt.stacks.micro import Arena, Micro, arena_of
from tac_opt.stacks.stack import RefusalError, UnrunnableError


@dataclass(frozen=True)
class Run:
    arena: Arena
    outputs: list[bytes]


@dataclass(frozen=True)
class Row:
    model: Path
    before: Run
    after: Run
    plan: dict[str, Any]


def _run(path: Path) -> Run:
    graph, rng = Model(path).graphs[0], np.random.default_rng(0)
    tensors = [graph.tensors[index] for index in graph.inputs]
    inputs = [
        rng.uniform(0, 100 if own.is_quantized else 1, own.shape).astype(own.type)
        for own in tensors
    ]
    return Run(arena_of(path), [own.tobytes() for own in Micro({}).compile(path)(0, inputs)])


def run(path: Path) -> Run | None:
    """Runs the model in a child process, since a kernel may abort."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(_run, path).result()
        except (BrokenProcessPool, RefusalError, UnrunnableError, TypeError):
            return None


def row_of(model: Path, folder: Path) -> Row | None:
    written, report = folder / "written.tflite", folder / "plan.json"
    if not (before := run(model)):
        return None
    flags = ["--config=cortex-m", "--objective=memory", f"--report={report}", "-o", str(written)]
    result = subprocess.run(
        [BIN / "tac-opt", model, *flags], capture_output=True, text=True, check=False
    )
    if result.returncode or not (after := run(written)):
        print(f"{model.stem}: {result.stderr if result.returncode else 'the result does not run'}")
        return None
    return Row(model, before, after, json.loads(report.read_text()))


def vela_cells(model: Path) -> list[str]:
    try:
        compiled = vela.compile_model(model)
    except RefusalError:
        return ["", ""]
    if not all(compiled.verdicts.values()):
        return ["", ""]
    return [f"{compiled.sram_bytes:,}", f"{compiled.total_us / 1e3:.2f}"]


def cells_of(row: Row) -> list[str]:
    plan, sizes = row.plan, [*row.before.arena, *row.after.arena, row.plan["peak_bytes"]]
    return [
        row.model.stem,
        *(f"{size:,}" for size in sizes),
        *(f"{plan[key] / 1e3:.2f}" for key in ("source_us", "total_us")),
        f"{plan['memory'].get('tiling_work', 0):.0%}",
        "same" if row.before.outputs == row.after.outputs else "differ",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", default="", metavar="REGEX", help="only these models")
    parser.add_argument(
        "--vela",
        action="store_true",
        help="add Vela's figures for an Ethos-U55, where it puts the whole source on the NPU",
    )
    arguments = parser.parse_args()
    models = sorted(arguments.folder.glob("*.tflite"))
    with tempfile.TemporaryDirectory() as folder:
        found = (row_of(m, Path(folder)) for m in models if re.search(arguments.models, m.stem))
        rows = [row for row in found if row]
    header = ["Model", "Head", "Tail", "Head after", "Tail after", "peak_bytes"]
    header += ["Predicted, ms", "After, ms", "More work", "Output bits"]
    print_table(
        header + ["Vela: SRAM", "Vela: ms"] * arguments.vela,
        [cells_of(row) + (vela_cells(row.model) if arguments.vela else []) for row in rows],
    )
    errors = [abs(r.plan["peak_bytes"] / max(r.after.arena.head, 1) - 1) for r in rows]
    grown = sum(sum(row.after.arena) > sum(row.before.arena) for row in rows)
    short = sum(row.plan["memory"]["arena_bytes"] < sum(row.after.arena) for row in rows)
    print(
        f"Of {len(rows)} models, peak_bytes is the runtime's head in {errors.count(0)}, and at "
        f"most {max(errors, default=0):.1%} off. The arena grows in {grown}, and is over "
        f"arena_bytes in {short}."
    )


if __name__ == "__main__":
    main()
