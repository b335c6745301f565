"""Write a float image classifier and a folder of photos to tune it on, with no download.

python -m examples.make_demo FOLDER

The network is a small MobileNet with random weights, and the photos are random patterns. So the
results show how the tools work, and say nothing of a trained model's accuracy.
"""

import math
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table

CLASSES = 10
#: The channels and the stride of each depthwise separable block.
BLOCKS = ((32, 1), (64, 2), (64, 1), (128, 2), (128, 1))


def make_model(side: int) -> Model:
    model, rng = Model(), np.random.default_rng(0)
    graph = model.main

    def parameters(shape: list[int], channels: int) -> tuple[int, int]:
        """Returns weights that keep the size of the activations, and a bias."""
        spread = math.sqrt(2 * channels / math.prod(shape))
        weights = graph.constant(rng.normal(0, spread, shape))
        return weights, graph.constant(rng.normal(0, 0.1, channels))

    def convolve(x: int, name: str, kernel: int, stride: int, channels: int | None = None) -> int:
        """With no `channels`, the convolution is depthwise."""
        _, height, _, depth = graph.shape(x)
        if channels is None:
            kind, options = "depthwise_conv_2d", table("DepthwiseConv2DOptions", depthMultiplier=1)
            channels, filter_shape = depth, [1, kernel, kernel, depth]
        else:
            kind, options = "conv_2d", table("Conv2DOptions")
            filter_shape = [channels, kernel, kernel, depth]
        options.strideH = options.strideW = stride
        options.fusedActivationFunction = schema.ActivationFunctionType.RELU6
        shape = [1, height // stride, height // stride, channels]
        operands = parameters(filter_shape, channels)
        return graph.op(kind, x, *operands, options=options, shape=shape, name=name)

    x = convolve(graph.input([1, side, side, 3], name="image"), "stem", 3, 2, 16)
    for index, (channels, stride) in enumerate(BLOCKS):
        x = convolve(x, f"block{index}/depthwise", 3, stride)
        x = convolve(x, f"block{index}/pointwise", 1, 1, channels)

    depth = graph.shape(x)[3]
    axes = graph.constant([1, 2], "int32")
    x = graph.op("mean", x, axes, options=table("ReducerOptions"), shape=[1, depth], name="pool")
    operands, options = parameters([CLASSES, depth], CLASSES), table("FullyConnectedOptions")
    x = graph.op(
        "fully_connected", x, *operands, options=options, shape=[1, CLASSES], name="logits"
    )
    scores = graph.op("softmax", x, options=table("SoftmaxOptions", beta=1.0), name="scores")
    graph.returns(scores, signature="serving_default")
    return model


def write_demo(folder: Path, side: int = 224, photos: int = 32) -> None:
    """Writes model.tflite, for images of `side` pixels each way, and photos/."""
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    make_model(side).save(folder / "model.tflite")
    rng = np.random.default_rng(1)
    for index in range(photos):
        patches = Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8))
        patches.resize((320, 240), Image.Resampling.BICUBIC).save(folder / f"photos/{index}.jpg")


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
