"""By default, verify reports the worse of XNNPACK and the built-in kernels."""

import math

import numpy as np
import pytest
from runtime_command import Runtime

from tac_opt import TacError, verify
from tac_opt.model_builder import Model, affine, table

INT8 = {"dtype": "int8", "quantization": affine(1 / 255, -128)}


def long_mean(path, **fields):
    """In int8, XNNPACK gets the mean of so many elements wrong on x86 without VNNI."""
    model = Model()
    graph = model.main
    x, axes = graph.input([1, 4, 20_000], name="x", **fields), graph.constant([2], "int32")
    options = table("ReducerOptions")
    graph.returns(graph.op("mean", x, axes, options=options, shape=[1, 4], name="y", **fields))
    return model.save(path)


def wide_resize(path, **fields):
    """In int8, the positions that the built-in kernel samples drift along the row."""
    model = Model()
    graph = model.main
    x, size = graph.input([1, 2, 96, 2], name="x", **fields), graph.constant([2, 640], "int32")
    result = {"options": table("ResizeBilinearOptions"), "shape": [1, 2, 640, 2], "name": "y"}
    graph.returns(graph.op("resize_bilinear", x, size, **result, **fields))
    return model.save(path)


def dense(path, output_scale):
    """XNNPACK refuses it if the output's scale is far under the product of the others."""
    model = Model()
    graph = model.main
    x = graph.input([1, 4], "int8", quantization=affine(1))
    weights = graph.constant(np.ones((2, 4)), "int8", quantization=affine(1))
    result = {"shape": [1, 2], "dtype": "int8", "quantization": affine(output_scale)}
    options = table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", x, weights, -1, options=options, **result))
    return model.save(path)


@pytest.mark.parametrize(
    ("make", "shape", "worse", "better"),
    [
        (long_mean, [4, 20_000], "xnnpack", "optimized"),
        (wide_resize, [2, 96, 2], "optimized", "xnnpack"),
    ],
)
def test_the_worse_kernels_are_reported_and_traced(tmp_path, make, shape, worse, better):
    np.save(tmp_path / "d.npy", np.random.default_rng(0).random([2, *shape]) ** 3)
    paths = make(tmp_path / "a.tflite"), make(tmp_path / "b.tflite", **INT8), tmp_path / "d.npy"
    low, high = (verify(*paths, kernels=name).min_snr_db for name in (worse, better))
    if worse == "xnnpack" and low > 30:
        pytest.skip("XNNPACK's sums do not wrap on this processor")
    assert low < 30 < high
    result = verify(*paths)
    assert (result.min_snr_db, result.outputs[0].kernels) == (low, worse)
    assert result.kernels == ["optimized", "xnnpack"]
    assert (result.layers[0].name, result.layers[0].own_snr_db) == ("y", pytest.approx(low, abs=1))
    runtime, command = Runtime(tmp_path), ["verify", *paths, "--min-snr=30"]
    assert f"({worse} kernels)" in runtime.fails(*command)
    runtime(*command, f"--kernels={better}")


def test_kernels_that_run_only_the_source_are_an_error(tmp_path):
    paths = dense(tmp_path / "a.tflite", 1), dense(tmp_path / "b.tflite", 1e-3)
    with pytest.raises(TacError, match=r"b\.tflite: subgraph 0, on the xnnpack kernels"):
        verify(*paths)


def test_kernels_that_cannot_run_the_source_are_left_out(tmp_path):
    path = dense(tmp_path / "a.tflite", 1e-3)
    result = verify(path, path)
    assert (result.min_snr_db, result.kernels) == (math.inf, ["optimized"])
    assert "xnnpack kernels were left out" in Runtime(tmp_path)("verify", path, path).stdout
    with pytest.raises(TacError, match="on the xnnpack kernels"):
        verify(path, path, kernels="xnnpack")
