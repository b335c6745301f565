"""Inception v1 and v4, and Inception-ResNet v2, without the heads that only training uses."""

from benchmarks.architectures.layers import RELU, Kernel, Layers, Precision
from tac_opt.model_builder import Model

ROW3, COLUMN3, ROW7, COLUMN7 = (1, 3), (3, 1), (1, 7), (7, 1)
# For each block: the 1x1 branch, both layers of the two 3x3 branches, and the pooled branch.
V1_STAGES = [
    [(64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)],
    [
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ],
    [(256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)],
]


class Branches(Layers):
    def chain(self, x: int, *steps: tuple[int, Kernel]) -> int:
        """A convolution for each pair of channels and kernel."""
        for channels, kernel in steps:
            x = self.conv(x, channels, kernel)
        return x

    def halve(self, x: int, channels: int) -> int:
        return self.conv(x, channels, 3, 2, valid=True)

    def stem(self) -> int:
        x = self.conv(self.halve(self.image(299), 32), 32, 3, valid=True)
        return self.conv(x, 64, 3)

    def fork(self, x: int) -> int:
        return self.concatenate(self.conv(x, 256, ROW3), self.conv(x, 256, COLUMN3))

    def residual(self, x: int, *branches: int) -> int:
        update = self.conv(self.concatenate(*branches), self.channels(x), linear=True)
        return self.add(x, self.scale(update), RELU)

    def classify(self, x: int) -> Model:
        return self.finish(self.dense(self.global_pool(x), 1001))


def v1(precision: Precision) -> Model:
    """As TensorFlow has it, with 3x3 kernels where the paper has 5x5."""
    net = Branches(precision, RELU)
    x = net.max_pool(net.conv(net.image(224), 64, 7, 2), valid=False)
    x = net.chain(x, (64, 1), (192, 3))
    for blocks in V1_STAGES:
        x = net.max_pool(x, valid=False)
        for direct, wide_in, wide_out, narrow_in, narrow_out, pooled in blocks:
            x = net.concatenate(
                net.conv(x, direct),
                net.chain(x, (wide_in, 1), (wide_out, 3)),
                net.chain(x, (narrow_in, 1), (narrow_out, 3)),
                net.conv(net.max_pool(x, stride=1, valid=False), pooled),
            )
    return net.finish(net.conv(net.global_pool(x), 1001, linear=True))


def v4(precision: Precision) -> Model:
    net = Branches(precision, RELU)
    x = net.stem()
    x = net.concatenate(net.max_pool(x), net.halve(x, 96))
    x = net.concatenate(
        net.conv(net.conv(x, 64), 96, 3, valid=True),
        net.conv(net.chain(x, (64, 1), (64, ROW7), (64, COLUMN7)), 96, 3, valid=True),
    )
    x = net.concatenate(net.halve(x, 192), net.max_pool(x))
    for _ in range(4):
        x = net.concatenate(
            net.conv(x, 96),
            net.chain(x, (64, 1), (96, 3)),
            net.chain(x, (64, 1), (96, 3), (96, 3)),
            net.conv(net.average_pool(x), 96),
        )
    x = net.concatenate(
        net.halve(x, 384), net.halve(net.chain(x, (192, 1), (224, 3)), 256), net.max_pool(x)
    )
    for _ in range(7):
        x = net.concatenate(
            net.conv(x, 384),
            net.chain(x, (192, 1), (224, ROW7), (256, COLUMN7)),
            net.chain(x, (192, 1), (192, COLUMN7), (224, ROW7), (224, COLUMN7), (256, ROW7)),
            net.conv(net.average_pool(x), 128),
        )
    x = net.concatenate(
        net.halve(net.conv(x, 192), 192),
        net.halve(net.chain(x, (256, 1), (256, ROW7), (320, COLUMN7)), 320),
        net.max_pool(x),
    )
    for _ in range(3):
        x = net.concatenate(
            net.conv(x, 256),
            net.fork(net.conv(x, 384)),
            net.fork(net.chain(x, (384, 1), (448, COLUMN3), (512, ROW3))),
            net.conv(net.average_pool(x), 256),
        )
    return net.classify(x)


def resnet_v2(precision: Precision) -> Model:
    net = Branches(precision, RELU)
    x = net.max_pool(net.conv(net.conv(net.max_pool(net.stem()), 80), 192, 3, valid=True))
    x = net.concatenate(
        net.conv(x, 96),
        net.chain(x, (48, 1), (64, 5)),
        net.chain(x, (64, 1), (96, 3), (96, 3)),
        net.conv(net.average_pool(x), 64),
    )
    for _ in range(10):
        x = net.residual(
            x,
            net.conv(x, 32),
            net.chain(x, (32, 1), (32, 3)),
            net.chain(x, (32, 1), (48, 3), (64, 3)),
        )
    x = net.concatenate(
        net.halve(x, 384), net.halve(net.chain(x, (256, 1), (256, 3)), 384), net.max_pool(x)
    )
    for _ in range(20):
        x = net.residual(x, net.conv(x, 192), net.chain(x, (128, 1), (160, ROW7), (192, COLUMN7)))
    x = net.concatenate(
        net.halve(net.conv(x, 256), 384),
        net.halve(net.conv(x, 256), 288),
        net.halve(net.chain(x, (256, 1), (288, 3)), 320),
        net.max_pool(x),
    )
    for _ in range(10):
        x = net.residual(x, net.conv(x, 192), net.chain(x, (192, 1), (224, ROW3), (256, COLUMN3)))
    return net.classify(net.conv(x, 1536))
