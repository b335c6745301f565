"""The commands that fit the phones' costs, and the one that reports what is on their NPUs."""

import csv

import pytest
from conftest import ROOT
from graphs import chain
from test_networks import benchmark

DATA = ROOT.parent / "shared/data"
needs_measurements = pytest.mark.skipif(not DATA.is_dir(), reason=f"{DATA} is absent")


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def held_out(rows):
    return [row for row in rows if row.get("Role") == "held out"]


def kernel(network, side, us_per_pixel):
    """A row for a 1x1 convolution with a fused activation."""
    sizes = {"Input_shape": side, "Output_shape": side, "Input_channel": 32, "Filter": 32}
    return {
        "model": network,
        "operation": "CONV_2D",
        "feature": str(sizes | {"Stride": 1, "Kernel": 1, "Group": 1, "FLOPS": "-"}),
        "pixel4|gpu|float": 5 + us_per_pixel * side * side,
        "pixel4|gpu|kernel": "convolution_2d_0_linked_:_relu_1",
    }


def test_the_gpu_fit_follows_the_fitted_networks_alone(tmp_path):
    kernels = [kernel(name, side, 0.1) for name, side in zip("abc", (10, 30, 50), strict=True)]
    measurements = write_csv(tmp_path / "gpu.csv", [*kernels, kernel("d", 100, 0.7)])
    [row] = held_out(benchmark("phones.fit_gpu", measurements))
    assert row["Network"] == "d"
    assert float(row["Predicted, ms"]) == pytest.approx(1.005, rel=0.02)


def test_the_npu_fit_follows_the_fitted_networks_alone(tmp_path):
    depths = {"a": 4, "b": 16, "c": 8}
    for name, depth in depths.items():
        chain(*["conv_2d"] * depth, side=256).save(tmp_path / f"{name}.tflite")

    def predictions(last_ms):
        times = {"a": 0.5, "b": 1.7, "c": last_ms}
        common = {"component": "", "precision": "float", "unit": "NPU"}
        rows = [
            common | {"model": name, "device": f"Samsung Galaxy {phone}", "ms": ms}
            for name, ms in times.items()
            for phone in ("S24", "S25")
        ]
        report = benchmark("phones.fit_npu", write_csv(tmp_path / "npu.csv", rows), tmp_path)
        return [float(row["Predicted, ms"]) for row in held_out(report)]

    assert predictions(0.9) == predictions(9) == pytest.approx([0.9, 0.9], rel=0.1)


def test_coverage_names_what_the_npu_refuses(tmp_path):
    chain(*["conv_2d"] * 4, "zeros_like", side=256).save(tmp_path / "m.tflite")
    rows = benchmark("phones.coverage", tmp_path)
    assert [row["Ops on the NPU"] for row in rows] == ["4 of 5"] * 2
    assert rows[0]["What is held back"] == "1 `zeros_like`: zeros_like is not supported"


@needs_measurements
def test_the_pixel_4_gpu_is_what_the_fit_gives_and_predicts_other_networks():
    rows = held_out(benchmark("phones.fit_gpu", DATA / "gpu_op_latencies.csv", "--check"))
    errors = [abs(int(row["Error"].strip("*%"))) for row in rows]
    assert len(errors) == 20
    assert sum(error <= 20 for error in errors) >= 16


@needs_measurements
def test_the_scaled_costs_follow_those_that_they_are_scaled_from():
    rows = held_out(benchmark("phones.scale", DATA / "phone_latencies.csv", "--check"))
    assert len(rows) == 8
    assert all(abs(int(row["Error"].strip("*%"))) <= 30 for row in rows)
