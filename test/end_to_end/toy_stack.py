"""A stack with known rules, as a vendor would add one. It runs models on LiteRT's own kernels."""

import os
import time
from typing import ClassVar

import tac_opt
from tac_opt.runtimes.model import Model
from tac_opt.stacks.interpreter import interpreter_runner


class Toy(tac_opt.Stack):
    """It takes float ops up to rank 3 and a depth of 100, and int8 ones of any rank if they keep
    their scale. It computes `abs` wrongly, and `fault` says what `neg` does at rank 1."""

    options: ClassVar = {"fault": "none"}

    def version(self):
        return "Toy 1.0"

    def compile(self, model):
        [graph, *_] = Model(model, trusted=True).graphs
        for op in graph.ops:
            self._check(op.kind, graph.tensors[op.inputs[0]], graph.tensors[op.outputs[0]])
        run = interpreter_runner(model, "optimized")
        if any(op.kind == "abs" for op in graph.ops):
            return lambda subgraph, inputs: list(inputs)
        return run

    def _check(self, kind, x, result):
        if kind == "neg" and len(x.shape) == 1 and self.settings["fault"] == "crash":
            os.abort()
        if kind == "neg" and len(x.shape) == 1 and self.settings["fault"] == "hang":
            time.sleep(60)
        if kind == "neg" and len(x.shape) == 1 and self.settings["fault"] == "bug":
            raise KeyError(kind)
        if x.type == "float32":
            is_taken = len(x.shape) <= 3 and x.shape[-1:] <= (100,)
        else:
            is_taken = x.type == "int8" and x.is_quantized and x.encoding == result.encoding
        if kind not in ("relu", "neg", "abs", "zeros_like") or not is_taken:
            raise tac_opt.RefusalError(f"the toy has no such {kind}")


STACK = Toy
