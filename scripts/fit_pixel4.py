#!/usr/bin/env python3
"""Fit the pixel4 cost models to published whole-model latencies, and print the terms.

No per-op latencies are published for this phone. So each network is rebuilt here as a list of
layer sizes, and one set of terms per device and precision is fitted to all its networks at once.
docs/pixel4.md names the sources.
"""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Network:
    """For each op: its multiply-accumulates, and the elements that it reads and writes."""

    side: int
    channels: int = 3
    ops: list[tuple[int, int]] = field(default_factory=list)

    def convolve(
        self, channels: int, kernel: int, stride: int = 1, *, depthwise: bool = False
    ) -> None:
        side = math.ceil(self.side / stride)
        weights = kernel * kernel * channels * (1 if depthwise else self.channels)
        touched = self.side**2 * self.channels + weights + side**2 * channels
        self.ops.append((side**2 * weights, touched))
        self.side, self.channels = side, channels

    def bottleneck(self, expansion: int, channels: int, kernel: int, stride: int) -> None:
        is_residual = stride == 1 and channels == self.channels
        if expansion > 1:
            self.convolve(self.channels * expansion, 1)
        self.convolve(self.channels, kernel, stride, depthwise=True)
        self.convolve(channels, 1)
        if is_residual:
            self.ops.append((0, 3 * self.side**2 * channels))

    def classify(self) -> "Network":
        self.ops.append((0, self.side**2 * self.channels))
        self.side = 1
        self.convolve(1000, 1)
        self.ops += [(0, 2000)] * 2
        return self


def widened(channels: int, width: float) -> int:
    rounded = max(8, int(channels * width + 4) // 8 * 8)
    return rounded + 8 if rounded < 0.9 * channels * width else rounded


def mobilenet_v1() -> Network:
    network = Network(224)
    network.convolve(32, 3, 2)
    for channels in [64, 128, 128, 256, 256, *[512] * 6, 1024, 1024]:
        stride = 2 if channels > max(network.channels, 64) else 1
        network.convolve(network.channels, 3, stride, depthwise=True)
        network.convolve(channels, 1)
    return network.classify()


STRIDES = [1, 2, 2, 2, 1, 2, 1]


def bottlenecks(
    network: Network, channels: list[int], repeats: list[int], kernels: list[int]
) -> None:
    for stage, stride in enumerate(STRIDES):
        for block in range(repeats[stage]):
            network.bottleneck(
                6 if stage else 1, channels[stage], kernels[stage], 1 if block else stride
            )


def mobilenet_v2(width: float) -> Network:
    network = Network(224)
    network.convolve(widened(32, width), 3, 2)
    channels = [widened(c, width) for c in (16, 24, 32, 64, 96, 160, 320)]
    bottlenecks(network, channels, [1, 2, 3, 4, 3, 3, 1], [3] * 7)
    network.convolve(widened(1280, max(width, 1)), 1)
    return network.classify()


def efficientnet_lite(side: int, width: float, depth: float) -> Network:
    network = Network(side)
    network.convolve(32, 3, 2)
    channels = [widened(c, width) for c in (16, 24, 40, 80, 112, 192, 320)]
    repeats = [1, *(math.ceil(r * depth) for r in (2, 2, 3, 3, 4)), 1]
    bottlenecks(network, channels, repeats, [3, 3, 5, 3, 5, 5, 3])
    network.convolve(1280, 1)
    return network.classify()


LITE_SCALES = [(224, 1.0, 1.0), (240, 1.0, 1.1), (260, 1.1, 1.2), (280, 1.2, 1.4), (300, 1.4, 1.8)]
NETWORKS = {
    "MobileNet v1": mobilenet_v1(),
    **{f"MobileNet v2 {width}": mobilenet_v2(width) for width in (0.5, 1.0, 1.5, 2.0)},
    **{f"EfficientNet-lite{i}": efficientnet_lite(*scale) for i, scale in enumerate(LITE_SCALES)},
}
LITES = ["MobileNet v1", *(f"EfficientNet-lite{i}" for i in range(5))]
MOBILENETS = [name for name in NETWORKS if name.startswith("MobileNet")]


@dataclass
class Published:
    device: str
    bytes_per_element: int
    overhead_us: float  # the launch and the two moves, which the figures cannot tell from the rest
    networks: list[str]
    milliseconds: list[float]


FIGURES = [
    Published("CPU f32", 4, 0, LITES, [14.0, 12, 18, 26, 41, 76]),
    Published("CPU int8", 1, 0, LITES, [5.0, 6.5, 9.1, 12, 18, 30]),
    Published("GPU f32", 4, 1150, LITES, [9.0, 9.0, 12, 16, 23, 36]),
    Published("DSP int8", 1, 630, MOBILENETS, [3.2, 2.9, 3.9, 5.6, 6.9]),
]
# Rates stop at the published peaks of the memory and of the GPU; the DSP has none.
FIXED_US = np.arange(1, 61)
GMAC_PER_S = np.unique(np.geomspace(20, 518, 80).round())
GB_PER_S = np.unique(np.geomspace(2, 34, 60).round(1))


def fit(figures: Published) -> None:
    sizes = [np.array(NETWORKS[name].ops, float) for name in figures.networks]
    measured = np.array(figures.milliseconds) * 1000
    counts = np.array([len(ops) for ops in sizes])
    best = (math.inf, 0.0, 0.0, 0.0, measured)
    for gmac, gb in itertools.product(GMAC_PER_S, GB_PER_S):
        rates = np.array([gmac, gb / figures.bytes_per_element]) * 1000
        work = np.array([(ops / rates).max(axis=1).sum() for ops in sizes])
        predicted = figures.overhead_us + work + FIXED_US[:, None] * counts
        errors = (np.log(predicted / measured) ** 2).sum(axis=1)
        row = int(errors.argmin())
        if errors[row] < best[0]:
            best = (errors[row], FIXED_US[row], gmac, gb, predicted[row])
    print(f"{figures.device}: fixed_us {best[1]}, gmac_per_s {best[2]:g}, gb_per_s {best[3]:g}")
    for name, ops, actual, fitted in zip(figures.networks, sizes, measured, best[4], strict=True):
        print(
            f"  {name:20} {ops[:, 0].sum() / 1e9:5.2f} GMAC  published {actual / 1000:5.1f} ms  "
            f"fitted {fitted / 1000:5.1f} ms  {fitted / actual - 1:+4.0%}"
        )


if __name__ == "__main__":
    for published in FIGURES:
        fit(published)
