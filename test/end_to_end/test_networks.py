"""The built-in costs against published latencies, through the benchmarks' commands."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from inference import invoke, load, random_inputs
from runtime_command import ENVIRONMENT


def benchmark(name, *arguments):
    """Runs a benchmark, and returns each row of its Markdown tables as a dict by heading."""
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]
    result = subprocess.run(
        command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    rows = []
    for table in result.stdout.split("\n\n"):
        if table.startswith("|"):
            header, _, *body = (line[2:-2].split(" | ") for line in table.splitlines())
            rows += [dict(zip(header, cells, strict=True)) for cells in body]
    return rows


def shapes(interpreter):
    return {tensor["index"]: list(tensor["shape"]) for tensor in interpreter.get_tensor_details()}


@pytest.mark.parametrize(
    ("network", "precision"),
    [("MobileNet v2 0.5", "int8"), ("SqueezeNet", "float32"), ("SSD MobileNet v1", "uint8")],
)
def test_the_runtime_runs_it_and_infers_the_same_shapes(tmp_path, network, precision):
    benchmark("networks", tmp_path, f"--network={network}", f"--precision={precision}")
    [path] = tmp_path.iterdir()
    interpreter = load(path)
    stored = shapes(interpreter)
    invoke(interpreter, random_inputs(interpreter, np.random.default_rng(0)))
    assert stored.items() <= shapes(interpreter).items()


def test_multiply_accumulates_match_the_published_counts():
    # docs/figures.md gives the differences for these.
    loose = ("MobileNetV4", "Efficient", "MobileNet v2 1.5", "MobileNet v2 2")
    rows = [r for r in benchmark("networks", "--precision=uint8") if r["Published GMAC"] != "-"]
    assert len(rows) >= 16
    for row in rows:
        tolerance = 0.09 if row["Network"].startswith(loose) else 0.005
        published = pytest.approx(float(row["Published GMAC"]), rel=tolerance)
        assert float(row["Rebuilt GMAC"]) == published, row


def test_mobilenet_v1_is_predicted_within_30_percent():
    rows = [row for row in benchmark("latency", "--network=MobileNet v1") if "Error" in row]
    assert {row["Device"] for row in rows} == {"CPU", "GPU", "DSP", "TPU"}
    for row in rows:
        assert abs(int(row["Error"].strip("*%"))) <= 30, row


def test_the_dsp_cost_model_is_what_the_fit_gives():
    [row] = benchmark("fit_costs", "--check", "--device=DSP")
    assert (row["System"], row["Device"]) == ("pixel4", "DSP")
