"""Write classifier_int8.tflite: a small int8 image classifier with random weights.

python -m examples.make_classifier

On pixel4 its convolutions suit the DSP. The float input and output, and the per-channel
FULLY_CONNECTED, are things that the DSP refuses.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import Model, Subgraph, affine, table

ACTIVATION_SCALE = 6 / 255
CLASSES = 10


def activation(name: str) -> dict[str, Any]:
    return {"name": name, "dtype": "int8", "quantization": affine(ACTIVATION_SCALE, -128)}


def parameters(
    graph: Subgraph, rng: np.random.Generator, name: str, shape: list[int], axis: int
) -> tuple[int, int]:
    """Weights, scaled so that activations keep their size from layer to layer, and a bias."""
    channels = shape[axis]
    scales = rng.uniform(0.8, 1.2, channels) * math.sqrt(6 * channels / math.prod(shape)) / 127
    values = rng.integers(-127, 128, shape)
    weights = graph.constant(
        values, "int8", name=f"{name}/weights", quantization=affine(scales, axis=axis)
    )
    bias = graph.constant(
        rng.integers(-200, 200, channels),
        "int32",
        name=f"{name}/bias",
        quantization=affine(scales * ACTIVATION_SCALE),
    )
    return weights, bias


def make_classifier() -> Model:
    model, rng = Model(), np.random.default_rng(0)
    graph = model.main
    relu6 = schema.ActivationFunctionType.RELU6

    def convolve(x: int, name: str, channels: int, kernel: int, stride: int = 1) -> int:
        _, side, _, depth = graph.shape(x)
        options = table("Conv2DOptions", strideW=stride, strideH=stride)
        options.fusedActivationFunction = relu6
        operands = parameters(graph, rng, name, [channels, kernel, kernel, depth], 0)
        shape = [1, side // stride, side // stride, channels]
        return graph.op("conv_2d", x, *operands, options=options, shape=shape, **activation(name))

    def convolve_depthwise(x: int, name: str) -> int:
        options = table("DepthwiseConv2DOptions", strideW=1, strideH=1, depthMultiplier=1)
        options.fusedActivationFunction = relu6
        operands = parameters(graph, rng, name, [1, 3, 3, graph.shape(x)[3]], 3)
        return graph.op("depthwise_conv_2d", x, *operands, options=options, **activation(name))

    x = graph.op("quantize", graph.input([1, 224, 224, 3], name="image"), **activation("pixels"))
    x = convolve(x, "stem", 32, 3, stride=2)
    for block in ("block1", "block2", "block3"):
        y = convolve_depthwise(convolve(x, f"{block}/expand", 64, 1), f"{block}/depthwise")
        y = convolve(y, f"{block}/project", 32, 1)
        x = graph.op("add", x, y, options=table("AddOptions"), **activation(f"{block}/add"))

    axes = graph.constant([1, 2], "int32", name="pool/axes")
    x = graph.op(
        "mean", x, axes, options=table("ReducerOptions"), shape=[1, 32], **activation("pool")
    )
    x = graph.op(
        "fully_connected",
        x,
        *parameters(graph, rng, "logits", [CLASSES, 32], 0),
        options=table("FullyConnectedOptions"),
        shape=[1, CLASSES],
        name="logits",
        dtype="int8",
        quantization=affine(0.1),
    )
    x = graph.op("dequantize", x, name="logits_float")
    scores = graph.op("softmax", x, options=table("SoftmaxOptions", beta=1.0), name="scores")
    graph.returns(scores, signature="serving_default")

    versions = {"conv_2d": 3, "depthwise_conv_2d": 3, "fully_connected": 4}
    for kind, version in (versions | dict.fromkeys(["add", "mean", "dequantize"], 2)).items():
        model.set_version(kind, version)
    return model


if __name__ == "__main__":
    make_classifier().save(Path(__file__).with_name("classifier_int8.tflite"))
