"""Ops and measured time before and after simplifying, and how the pass's own time grows.

python -m benchmarks.simplify [--fixed] MODEL...
python -m benchmarks.simplify

The two models take turns on LiteRT's default interpreter, for 3 seconds or at least 9 calls each,
and the medians count. --fixed passes --input-shape.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import BIN, op_kinds, print_table, runnable_models
from tac_opt.litert import load
from tac_opt.model_builder import Model, table

SECONDS = 3
LEAST_PAIRS = 9


def caller(path: Path) -> Callable[[], object]:
    """Loads the model on LiteRT's default interpreter, with fixed inputs."""
    model, rng = load("xnnpack", model_path=str(path)), np.random.default_rng(0)
    model.allocate_tensors()
    for detail in model.get_input_details():
        is_float = np.issubdtype(detail["dtype"], np.floating)
        values = rng.uniform(0, 1, detail["shape"]) if is_float else np.ones(detail["shape"])
        model.set_tensor(detail["index"], values.astype(detail["dtype"]))
    model.invoke()
    call: Callable[[], object] = model.invoke
    return call


def milliseconds(*paths: Path) -> list[float]:
    """The median times of models that take turns, so that they meet the same noise."""
    calls = [caller(path) for path in paths]
    times: list[list[float]] = [[] for _ in paths]
    end = time.monotonic() + SECONDS
    while len(times[0]) < LEAST_PAIRS or (time.monotonic() < end and len(times[0]) < 2000):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [1e3 * statistics.median(own) for own in times]


def input_shapes(path: Path) -> list[str]:
    return [
        f"--input-shape={detail['name']}={'x'.join(map(str, detail['shape']))}"
        for detail in load("optimized", model_path=str(path)).get_input_details()
    ]


def compare(paths: list[Path], is_fixed: bool, folder: Path) -> None:
    changed = {}
    for path in paths:
        flags = input_shapes(path) if is_fixed else []
        output = folder / path.name
        command = [str(BIN / "tac-opt"), str(path), "--simplify=on", *flags, "-o", str(output)]
        if (
            ": simplified "
            in subprocess.run(command, capture_output=True, text=True, check=True).stderr
        ):
            changed[path] = output
    runnable = {model.path for model in runnable_models(map(str, changed))}
    rows = []
    for path, output in changed.items():
        row: list[object] = [path.stem, len(op_kinds(path)), len(op_kinds(output)), "", "", ""]
        if path in runnable:
            before, after = milliseconds(path, output)
            row[3:] = [f"{before:.3f}", f"{after:.3f}", before / after]
        rows.append(row)
    print_table(["Model", "Ops before", "After", "ms before", "After", "Speed-up"], rows)
    print(f"The other {len(paths) - len(changed)} models are unchanged.\n")


def channels_first_network(blocks: int) -> Model:
    """Residual blocks of seven ops, as PyTorch exports them. All their adds form one region."""
    model, rng = Model(), np.random.default_rng(0)
    graph = model.main
    x = graph.input([1, 8, 6, 6])
    options = table("Conv2DOptions", padding=1, strideH=1, strideW=1)
    for _ in range(blocks):
        edges = graph.constant([[0, 0], [0, 0], [1, 1], [1, 1]], "int32")
        y = graph.op("pad", x, edges, shape=[1, 8, 8, 8])
        y = graph.op("transpose", y, graph.constant([0, 2, 3, 1], "int32"))
        layer = [graph.constant(rng.normal(0, 0.1, shape)) for shape in ([8, 3, 3, 8], [8])]
        y = graph.op("conv_2d", y, *layer, options=options, shape=[1, 6, 6, 8])
        y = graph.op("transpose", y, graph.constant([0, 3, 1, 2], "int32"), shape=[1, 8, 6, 6])
        y = graph.op(
            "mul", y, graph.constant(rng.uniform(1, 2, [8, 1, 1])), options=table("MulOptions")
        )
        x = graph.op("relu", graph.op("add", x, y, options=table("AddOptions")))
    graph.returns(x)
    return model


def print_growth(folder: Path) -> None:
    counts = (3_003, 30_030)
    paths = [channels_first_network(n // 7).save(folder / f"{n}.tflite") for n in counts]
    times: list[list[float]] = [[] for _ in paths]
    for _ in range(LEAST_PAIRS):
        for path, own in zip(paths, times, strict=True):
            command = [
                str(BIN / "tac-opt"),
                str(path),
                "--simplify=on",
                "-o",
                str(folder / "out.tflite"),
            ]
            start = time.perf_counter()
            subprocess.run(command, capture_output=True, check=True)
            own.append(time.perf_counter() - start)
    few, many = map(statistics.median, times)
    header = [*(f"{count:,} ops, s" for count in counts), "Ratio"]
    print_table(header, [[f"{few:.3f}", f"{many:.3f}", f"{many / few:.1f}"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--fixed", action="store_true", help="pass --input-shape for each input")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.models:
            compare(arguments.models, arguments.fixed, Path(folder))
        else:
            print_growth(Path(folder))


if __name__ == "__main__":
    main()
