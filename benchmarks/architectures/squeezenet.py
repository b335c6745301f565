"""SqueezeNet 1.0."""

from benchmarks.architectures.layers import RELU, Layers, Precision
from tac_opt.model_builder import Model


def squeezenet(precision: Precision) -> Model:
    layers = Layers(precision, RELU)
    x = layers.conv(layers.image(224), 96, 7, 2)
    for stage in [(16, 16, 32), (32, 48, 48, 64), (64,)]:
        x = layers.max_pool(x)
        for squeezed in stage:
            x = layers.conv(x, squeezed)
            x = layers.concatenate(layers.conv(x, 4 * squeezed), layers.conv(x, 4 * squeezed, 3))
    return layers.finish(layers.global_pool(layers.conv(x, 1001)))
