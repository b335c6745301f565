"""Records what no tensor of the graph shows: an LSTM's cell, and how fast a variable changes."""

import math
from collections.abc import Mapping

import numpy as np

from tac_opt.calibration.ranges import Range, RangeOptions
from tac_opt.litert import Array
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.submodel import SubmodelRunner, weight_decoders

_CELL_OPERAND = 19


def is_float_lstm(graph: Graph, op: Op) -> bool:
    """Whether the op is a fused LSTM over a sequence, with float data and a cell that it keeps."""
    if op.kind != "unidirectional_sequence_lstm" or len(op.inputs) <= _CELL_OPERAND:
        return False
    cell = graph.tensors[op.inputs[_CELL_OPERAND]]
    is_data = op.inputs[0] in graph.computed and graph.tensors[op.inputs[0]].type == "float32"
    return is_data and cell.type == "float32" and bool(cell.table.isVariable)


class CellRecord:
    """The range of an LSTM's cell over all time steps.

    After a call, the cell holds only its last value. So the op runs again, one step at a time.
    """

    def __init__(self, model: Model, graph: Graph, op: Op) -> None:
        self._op = op
        self._runner = SubmodelRunner(model, graph, [op], weight_decoders(graph))
        self._state: dict[int, Array] = {}
        self.range = Range(RangeOptions())

    def reset(self) -> None:
        self._state = {}

    def add(self, values: Mapping[int, Array]) -> None:
        """`values` are the tensors of one run of the op's subgraph."""
        data, cell = self._op.inputs[0], self._op.inputs[_CELL_OPERAND]
        if data not in values or not values.keys() >= set(self._runner.inputs):
            return
        given = {tensor: values[tensor] for tensor in self._runner.inputs}
        axis = 0 if getattr(self._op.options, "timeMajor", False) else 1
        cells = []
        for step in range(values[data].shape[axis]):
            self._runner.run(given | {data: values[data].take([step], axis)}, self._state)
            cells.append(self._state[cell])
        self.range.add(np.array(cells, np.float32))


class ChangeRecord:
    """How much one write changes a float variable, over the elements that it changes at all."""

    def __init__(self) -> None:
        self._squares, self._count = 0.0, 0

    def add(self, before: Array, after: Array) -> None:
        if before.shape == after.shape:
            with np.errstate(all="ignore"):
                change = np.ravel(after - before)
            change = change[np.isfinite(change) & (change != 0)].astype(np.float64)
            self._squares += float(change @ change)
            self._count += change.size

    def root_mean_square(self) -> float:
        return math.sqrt(self._squares / max(self._count, 1))
