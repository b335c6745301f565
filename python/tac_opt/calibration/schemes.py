"""Quantizes one LSTM with tac-opt, so that a probe can run its real kernels in the op's place.

An LSTM rounds its state at every step, and its gates saturate. No disturbance of its operands or
its result would show what that does over a sequence.
"""

import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tac_opt.calibration.constants_hash import ConstantsHasher
from tac_opt.calibration.ranges import Range
from tac_opt.compiler.executables import compile_model
from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.submodel import Submodel, SubmodelRunner, weight_decoders
from tac_opt.support.errors import TacError

SCHEMES = ("int8", "dynamic", "weight-only", "fp16")
_FLAGS = ("--min-snr=off", "--simplify=off", "--min-weight-elements=1")


class QuantizedOp:
    """Runs a model of one quantized op, under the tensor indices of the op that it replaces."""

    def __init__(self, model: Model, replaced: Op) -> None:
        self._graph, self._result = model.graphs[0], replaced.outputs[0]
        self._runner = SubmodelRunner(
            model, self._graph, self._graph.ops, {}, results=self._graph.outputs
        )
        self.inputs = replaced.inputs[:1]

    def run(self, values: Mapping[int, Array], state: dict[int, Array]) -> dict[int, Array]:
        # Its state may be integers, so that is kept under negative indices, which no tensor has.
        own = {~tensor: value for tensor, value in state.items() if tensor < 0}
        results = self._runner.run({self._graph.inputs[0]: values[self.inputs[0]]}, own)
        state |= {~tensor: value for tensor, value in own.items()}
        return {self._result: results[self._graph.outputs[0]]}


def quantized_forms(
    model: Model, graph: Graph, op: Op, ranges: Mapping[int, Range], cell: Range
) -> Iterator[tuple[str, QuantizedOp]]:
    """Yields the op in each scheme that applies to it. `ranges` has those of its data."""
    alone = Submodel(model, graph, [op], weight_decoders(graph))
    if alone.inputs != op.inputs[:1]:
        return
    with tempfile.TemporaryDirectory() as folder:
        source, calibration = Path(folder, "float.tflite"), Path(folder, "ranges.json")
        source.write_bytes(alone.to_plain_bytes())
        own = Model(source, trusted=True).graphs[0]
        content = _calibration(own, ranges[op.inputs[0]], ranges[op.outputs[0]], cell)
        calibration.write_text(json.dumps(content))
        for scheme in SCHEMES:
            output = Path(folder, f"{scheme}.tflite")
            flags = f"--quantize={scheme}", f"--calibration={calibration}", "-o", str(output)
            try:
                compile_model(source, *flags, *_FLAGS)
                compiled = Model(output, trusted=True)
                if scheme != "int8" or any(t.type == "int16" for t in compiled.graphs[0].tensors):
                    yield scheme, QuantizedOp(compiled, op)
            except TacError:
                # With no figure for this scheme, tac-opt estimates its noise.
                continue


def _calibration(graph: Graph, data: Range, result: Range, cell: Range) -> dict[str, Any]:
    """Returns a calibration file for a graph that ends in the LSTM."""

    def entry(own: Range) -> dict[str, float]:
        return dict(zip(("min", "max"), own.bounds() or (), strict=False))

    hasher = ConstantsHasher()
    ops: list[dict[str, Any]] = [
        {"op": op.kind, "constants_xxh3": hasher.of_op(graph, op), "outputs": [{}]}
        for op in graph.ops
    ]
    ops[-1] |= {"outputs": [entry(result)], "cell_state": entry(cell)}
    return {"version": 1, "subgraphs": [{"calls": 1, "inputs": [entry(data)], "ops": ops}]}
