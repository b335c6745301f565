"""Rebuilds the networks of gpu_op_latencies.csv as .tflite models.

A row describes one GPU kernel: an op, and in the kernel's name the elementwise ops that were fused
into it. The rows do not say how the kernels are connected, so each gets inputs of its own.
"""

import ast
import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.architectures.layers import LINEAR, Layers
from tac_opt.model_builder import Model, table

BINARY_OPTIONS = {"add": "AddOptions", "mul": "MulOptions", "minimum": "MaximumMinimumOptions"}


@dataclass(frozen=True)
class Kernel:
    operation: str
    #: The row's features that are numbers.
    sizes: Mapping[str, int]
    #: The builtins that were fused into it, in order.
    fused: list[str]
    measured_us: float


def read_networks(path: Path) -> dict[str, list[Kernel]]:
    """The Pixel 4's kernels of each network, in order of the networks' names."""
    networks: dict[str, list[Kernel]] = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            features = ast.literal_eval(row["feature"])
            sizes = {name: int(value) for name, value in features.items() if value != "-"}
            names = re.findall(r"linked_:_([a-z_]+)_\d+", row["pixel4|gpu|kernel"])
            fused = [name.replace("sigmoid", "logistic") for name in names]
            kernel = Kernel(row["operation"], sizes, fused, float(row["pixel4|gpu|float"]))
            networks.setdefault(row["model"], []).append(kernel)
    return dict(sorted(networks.items()))


class KernelLayers(Layers):
    def __init__(self) -> None:
        super().__init__("float32", LINEAR)

    def kernel(self, kernel: Kernel) -> int:
        """Adds the kernel's op and then one op for each that was fused into it."""
        x = self._first_op(kernel.operation, kernel.sizes)
        for previous, kind in zip([None, *kernel.fused], kernel.fused, strict=False):
            if kind not in BINARY_OPTIONS:
                x = self.op(kind, x)
                continue
            # An add after a mul is the shift of a batch normalization. Any other is a residual.
            shape = self.graph.shape(x)
            is_residual = kind == "add" and previous != "mul"
            other = self.graph.input(shape) if is_residual else self.constant(shape[-1:])
            x = self.op(kind, x, other, options=table(BINARY_OPTIONS[kind]))
        return x

    def _first_op(self, operation: str, sizes: Mapping[str, int]) -> int:
        channels = sizes["Input_channel"]
        if operation == "FULLY_CONNECTED":
            return self.dense(self.graph.input([1, channels]), sizes["Filter"])
        side = sizes["Input_shape"]
        x = self.graph.input([1, side, side, channels])
        if operation == "MEAN":
            axes = self.graph.constant([1, 2], "int32")
            options = table("ReducerOptions", keepDims=True)
            return self.op("mean", x, axes, options=options, shape=[1, 1, 1, channels])
        if operation == "CONCATENATION":
            # Only the first input's channels are given, so the others share the rest evenly.
            count, rest = sizes["Kernel"] - 1, sizes["Filter"] - channels
            shares = [(rest + i) // count for i in range(count)]
            return self.concatenate(x, *(self.graph.input([1, side, side, n]) for n in shares))
        return self._window_op(operation, x, sizes)

    def _window_op(self, operation: str, x: int, sizes: Mapping[str, int]) -> int:
        window, stride, side = sizes["Kernel"], sizes["Stride"], sizes["Output_shape"]
        valid = self._sides(x, (window, window), stride, valid=True)[0] == side
        if self._sides(x, (window, window), stride, valid)[0] != side:
            raise ValueError(f"no padding gives the result of this {operation}: {sizes}")
        if operation.endswith("POOL_2D"):
            return self._pool(operation.lower(), x, window, stride, valid)
        if operation == "DEPTHWISE_CONV_2D":
            kind, options = (
                "depthwise_conv_2d",
                self._window("DepthwiseConv2DOptions", stride, valid),
            )
            options.depthMultiplier = sizes["Filter"]
            channels = self.channels(x) * sizes["Filter"]
            parameters = self._parameters([1, window, window, channels], axis=3)
        else:
            kind, options = "conv_2d", self._window("Conv2DOptions", stride, valid)
            channels, depth = sizes["Filter"], self.channels(x) // sizes["Group"]
            parameters = self._parameters([channels, window, window, depth], axis=0)
        return self.op(kind, x, *parameters, options=options, shape=[1, side, side, channels])


def rebuild(kernels: Sequence[Kernel]) -> Model:
    layers = KernelLayers()
    layers.graph.returns(*(layers.kernel(kernel) for kernel in kernels))
    return layers.model
