"""Finds the tensors at which noise is measured: a model's outputs, as far as those vary smoothly.

An `arg_max` or a non-maximum suppression either hides a small disturbance or turns it into a large
one. So where such an op follows the last layer, its float operands stand in for its results.
"""

from tac_opt.runtimes.model import Graph, Op
from tac_opt.runtimes.tracing import EMULATED_OPS

_LAYERS = {"conv_2d", "depthwise_conv_2d", "transpose_conv", "fully_connected", "batch_matmul"}
_STEP_FUNCTIONS = {"custom", "ceil", "floor", "floor_div", "floor_mod", "round", "sign"}


def watched_tensors(graph: Graph, constants: set[int]) -> set[int]:
    def floats(tensors: list[int]) -> set[int]:
        return {t for t in tensors if graph.tensors[t].type == "float32" and t not in constants}

    def is_discrete(op: Op) -> bool:
        if op.kind in EMULATED_OPS | {"shape", "rank"} or not floats(op.operands):
            return False
        return op.kind in _STEP_FUNCTIONS or len(floats(op.outputs)) < len(op.outputs)

    before_layers: set[int] = set()
    for op in reversed(graph.ops):
        if op.kind in _LAYERS or not before_layers.isdisjoint(op.outputs):
            before_layers.update(op.operands)

    watched = floats(graph.outputs)
    after_discrete: set[int] = set()
    for op in graph.ops:
        if not after_discrete.isdisjoint(op.operands) or (
            is_discrete(op) and before_layers.isdisjoint(op.outputs)
        ):
            watched |= floats(op.operands)
            after_discrete.update(op.outputs)
    return watched - after_discrete - set(graph.inputs)
