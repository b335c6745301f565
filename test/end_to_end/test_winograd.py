"""Winograd's convolutions agree with plain ones on every kernel set, and at other input sizes."""

import numpy as np
import pytest
from contents import op_kinds
from resized import results_at

from tac_opt.litert import KERNELS, schema
from tac_opt.model_builder import Model, table

RELU6 = schema.ActivationFunctionType.RELU6


def network(height=26, width=29, padding=0, activation=0, signature=None, half=False, **fields):
    """A 1x1 convolution, which fixes the number of channels, and then a 3x3 one."""
    model, rng = Model(), np.random.default_rng(0)
    graph = model.main

    def convolve(x, filters, shape, **fields):
        bias = graph.constant(rng.normal(0, 1, shape[-1]))
        options = table("Conv2DOptions", **{"strideH": 1, "strideW": 1} | fields)
        stated = signature and [*signature, shape[-1]]
        return graph.op(
            "conv_2d", x, filters, bias, options=options, shape=shape, shapeSignature=stated
        )

    x = graph.input([1, height, width, 2], shapeSignature=signature and [*signature, 2])
    x = convolve(x, graph.constant(rng.normal(0, 0.5, [17, 1, 1, 2])), [1, height, width, 17])
    filters = graph.constant(rng.normal(0, 0.1, [20, 3, 3, 17]), "float16" if half else "float32")
    filters = graph.op("dequantize", filters) if half else filters
    shape = [1, height - 2 * padding, width - 2 * padding, 20]
    fields |= {"padding": padding, "fusedActivationFunction": activation}
    graph.returns(convolve(x, filters, shape, **fields))
    return model


@pytest.mark.parametrize("tile", [2, 4])
@pytest.mark.parametrize(
    "case",
    [
        {"height": 24, "width": 28},
        {"activation": RELU6},
        {"height": 27, "padding": schema.Padding.VALID},
        {"height": 1, "width": 130},
        {"signature": [-1, 26, 29]},
    ],
    ids=str,
)
def test_results_are_the_sources_or_an_error(tac_opt, tmp_path, tile, case):
    model = network(**case)
    source, output = model.save(tmp_path / "in.tflite"), tmp_path / "out.tflite"
    tac_opt(source, f"--decompose=winograd_{tile}x{tile}", "-o", output)
    assert op_kinds(output).count("conv_2d") == 1 + (tile + 2) ** 2
    _, height, width, channels = model.main.shape(0)
    for kernels in KERNELS:
        for batch, more in (1, 0), (3, 0), (1, 1), (1, 2), (2, tile), (1, -width + 3):
            shape = [batch, height + max(more, 0), width + more, channels]
            [expected], got = results_at(source, kernels, shape), results_at(output, kernels, shape)
            assert got or more % tile or more < 0
            if got:
                np.testing.assert_allclose(got[0], expected, atol=2e-4, strict=True)


@pytest.mark.parametrize(
    "case", [{"signature": [1, -1, 29]}, {"half": True}, {"dilationWFactor": 2}], ids=str
)
def test_other_convolutions_stay(tac_opt, tmp_path, case):
    source = network(**case).save(tmp_path / "in.tflite")
    tac_opt(source, "-tac-apply-rewrites=names=winograd_2x2,winograd_4x4", "-o", "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == op_kinds(source)
