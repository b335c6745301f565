"""MobileNet v1, v2 and v4, and EfficientNet-lite, which is made of v2's blocks."""

import math
from collections.abc import Sequence

from benchmarks.architectures.layers import RELU, RELU6, Layers, Precision
from tac_opt.model_builder import Model

# Each stage of v4 is its channels and its blocks, of which the first halves the image. A block is
# the kernels of the depthwise layers before and after its expansion, 0 for none, and the expansion.
V4Stage = tuple[int, Sequence[tuple[int, int, int]]]
V4_SMALL: list[V4Stage] = [
    (96, [(5, 5, 3), *[(0, 3, 2)] * 4, (3, 0, 4)]),
    (128, [(3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)]),
]
V4_MEDIUM: list[V4Stage] = [
    (80, [(3, 5, 4), (3, 3, 2)]),
    (160, [(3, 5, 6), (3, 3, 4), (3, 3, 4), (3, 5, 4), (3, 3, 4), (3, 0, 4), (0, 0, 2), (3, 0, 4)]),
    (256, [(5, 5, 6), (5, 5, 4), (3, 5, 4), (3, 5, 4), (0, 0, 4), (3, 0, 4),
           (3, 5, 2), (5, 5, 4), (0, 0, 4), (0, 0, 4), (5, 0, 2)]),
]  # fmt: skip
V4_LARGE: list[V4Stage] = [
    (96, [(3, 5, 4), (3, 3, 4)]),
    (192, [(3, 5, 4), *[(3, 3, 4)] * 3, (3, 5, 4), *[(5, 3, 4)] * 5, (3, 0, 4)]),
    (512, [(5, middle, 4) for middle in (5, 5, 5, 5, 0, 3, 0, 0, 3, 5, 0, 0, 0)]),
]


def widened(channels: int, width: float) -> int:
    """To the nearest multiple of 8, but never down by more than a tenth."""
    rounded = max(8, int(channels * width + 4) // 8 * 8)
    return rounded + 8 if rounded < 0.9 * channels * width else rounded


def v1_features(layers: Layers, image: int, width: float = 1) -> list[int]:
    """The result of each of the 13 blocks."""
    features = [layers.conv(image, widened(32, width), 3, 2)]
    for channels, repeats in [(64, 1), (128, 2), (256, 2), (512, 6), (1024, 2)]:
        for block in range(repeats):
            x = layers.depthwise(features[-1], 3, 2 if block == 0 and channels > 64 else 1)
            features.append(layers.conv(x, widened(channels, width)))
    return features[1:]


def v1(precision: Precision) -> Model:
    layers = Layers(precision, RELU6)
    x = v1_features(layers, layers.image(224))[-1]
    return layers.finish(layers.conv(layers.global_pool(x), 1001, linear=True))


def bottleneck(
    layers: Layers, x: int, channels: int, stride: int, block: tuple[int, int, int]
) -> int:
    before, after, expansion = block
    y = layers.depthwise(x, before, linear=True) if before else x
    if expansion > 1:
        y = layers.conv(y, layers.channels(x) * expansion)
    if after:
        y = layers.depthwise(y, after, stride)
    y = layers.conv(y, channels, linear=True)
    return layers.add(x, y) if stride == 1 and channels == layers.channels(x) else y


def v2_stages(
    layers: Layers, x: int, channels: Sequence[int], repeats: Sequence[int], kernels: Sequence[int]
) -> int:
    for stage, stride in enumerate([1, 2, 2, 2, 1, 2, 1]):
        block = (0, kernels[stage], 6 if stage else 1)
        for index in range(repeats[stage]):
            x = bottleneck(layers, x, channels[stage], 1 if index else stride, block)
    return x


def v2(precision: Precision, width: float) -> Model:
    layers = Layers(precision, RELU6)
    x = layers.conv(layers.image(224), widened(32, width), 3, 2)
    channels = [widened(count, width) for count in (16, 24, 32, 64, 96, 160, 320)]
    x = v2_stages(layers, x, channels, [1, 2, 3, 4, 3, 3, 1], [3] * 7)
    x = layers.global_pool(layers.conv(x, widened(1280, max(width, 1))))
    return layers.finish(layers.conv(x, 1001, linear=True))


def efficientnet_lite(precision: Precision, side: int, width: float, depth: float) -> Model:
    layers = Layers(precision, RELU6)
    x = layers.conv(layers.image(side), 32, 3, 2)
    channels = [widened(count, width) for count in (16, 24, 40, 80, 112, 192, 320)]
    repeats = [1, *(math.ceil(count * depth) for count in (2, 2, 3, 3, 4)), 1]
    x = v2_stages(layers, x, channels, repeats, [3, 3, 5, 3, 5, 5, 3])
    x = layers.reshape(layers.global_pool(layers.conv(x, 1280)), [1, 1280])
    return layers.finish(layers.dense(x, 1000))


def v4(
    precision: Precision,
    side: int,
    stem: int,
    fused_blocks: Sequence[tuple[int, int]],
    stages: Sequence[V4Stage],
) -> Model:
    """A fused block is the channels of a 3x3 convolution that halves the image, and of a 1x1."""
    layers = Layers(precision, RELU)
    x = layers.conv(layers.image(side), stem, 3, 2)
    for expanded, channels in fused_blocks:
        x = layers.conv(layers.conv(x, expanded, 3, 2), channels)
    for channels, blocks in stages:
        for index, block in enumerate(blocks):
            x = bottleneck(layers, x, channels, 1 if index else 2, block)
    x = layers.conv(layers.global_pool(layers.conv(x, 960)), 1280)
    return layers.finish(layers.conv(x, 1001, linear=True))


def v4_small(precision: Precision) -> Model:
    return v4(precision, 224, 32, [(32, 32), (96, 64)], V4_SMALL)


def v4_medium(precision: Precision) -> Model:
    return v4(precision, 256, 32, [(128, 48)], V4_MEDIUM)


def v4_large(precision: Precision) -> Model:
    return v4(precision, 384, 24, [(96, 48)], V4_LARGE)
