"""Two CPU cores as two devices: pipelines, and overlap within one frame. Needs a quiet machine.

python -m benchmarks.throughput [--keep=DIR] MODEL...

The models are profiled as two one-thread XNNPACK devices. Those that take over 5 ms on one core are
then run by tac-run in turns: the best plan for one core, the same file on LiteRT's own two threads,
and the throughput plan. A model with two towers of convolutions is run with and without overlap.
Each figure is the median of the turns.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import print_table
from tac_opt import Backend, profile
from tac_opt.compiler.executables import compile_model, execute
from tac_opt.litert import LIBRARY
from tac_opt.model_builder import Model, table

LEAST_US, TURNS, TURN_US = 5000, 5, 400_000
ONE_CORE = "--forbid-subgraph=.*=B"


def two_towers(path: Path) -> Path:
    model, rng = Model(), np.random.default_rng(0)
    graph, options = model.main, table("Conv2DOptions", strideW=1, strideH=1)

    def tower(x: int, layers: int) -> int:
        for _ in range(layers):
            weights = graph.constant(rng.normal(0, 0.06, (32, 3, 3, 32)))
            x = graph.op("conv_2d", x, weights, graph.constant(np.zeros(32)), options=options)
        return x

    stem = tower(graph.input([1, 64, 64, 32]), 1)
    graph.returns(graph.op("add", tower(stem, 8), tower(stem, 8)))
    return model.save(path)


def config_for(model: Path, folder: Path) -> Path:
    config = folder / f"{model.stem}.json"
    if not config.exists():
        profile([model], config, devices={"A": Backend(), "B": Backend()}, generated=[])
    return config


def emit(model: Path, config: Path, name: str, *flags: str) -> str:
    folder = config.with_name(f"{model.stem}-{name}")
    compile_model(model, f"--config={config}", f"--emit-devices={folder}", *flags)
    return str(folder)


def timed(arguments: Sequence[str], frames: int) -> Any:
    with tempfile.NamedTemporaryFile() as report:
        flags = [f"--litert={LIBRARY}", f"--frames={frames}", f"--json={report.name}"]
        result = execute("tac-run", *arguments, *flags)
        return None if result.returncode else json.loads(Path(report.name).read_text())


def in_turns(runs: Mapping[str, Sequence[str]], frames: int) -> dict[str, Any]:
    """Returns the report of each run's median turn."""
    turns = [{name: timed(own, frames) for name, own in runs.items()} for _ in range(TURNS)]
    return {
        name: sorted((turn[name] for turn in turns), key=lambda own: own["period_us"])[TURNS // 2]
        for name in runs
    }


def pipeline_row(model: Path, folder: Path) -> list[Any] | None:
    whole = folder / f"{model.stem}-whole"
    compile_model(model, "--config=litert-cpu", f"--emit-devices={whole}")
    if (first := timed([str(whole)], 5)) is None or first["latency_us"] < LEAST_US:
        return None
    config = config_for(model, folder)
    alone = emit(model, config, "alone", ONE_CORE)
    runs = {"one": [alone], "threads": [alone, "--threads=2"]}
    runs["pipeline"] = [emit(model, config, "pipeline", "--objective=throughput")]
    reports = in_turns(runs, max(int(TURN_US / first["latency_us"]), 40))
    one, threads, pipeline = (report["period_us"] for report in reports.values())
    error = reports["pipeline"]["predicted_period_us"] / pipeline - 1
    steps = len(reports["pipeline"]["steps"])
    return [model.stem, one / 1e3, steps, one / pipeline, f"{error:+.0%}", one / threads]


def print_overlap(folder: Path) -> None:
    model = two_towers(folder / "two_towers.tflite")
    serial, concurrent = config_for(model, folder), folder / "concurrent.json"
    concurrent.write_text(json.dumps({"extends": serial.name, "concurrent": True}))
    runs = {"Serial": [emit(model, serial, "serial")]}
    runs["Overlapped"] = [emit(model, concurrent, "overlapped")]
    rows = [
        [name, own["latency_us"] / 1e3, own["predicted_us"] / 1e3]
        for name, own in in_turns(runs, 50).items()
    ]
    print_table(["Two towers", "Measured (ms)", "Predicted (ms)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the profiles here, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        rows = [row for model in options.models if (row := pipeline_row(model, folder))]
        if rows:
            means = [statistics.geometric_mean(row[column] for row in rows) for column in (3, 5)]
            rows.append(["Geometric mean", "", "", means[0], "", means[1]])
        header = ["Model", "One core (ms)", "Steps", "Pipeline", "Error of period", "Two threads"]
        print_table(header, rows)
        print_overlap(folder)


if __name__ == "__main__":
    main()
