"""Extracts consecutive ops of a subgraph into a model that returns all of their results."""

import copy
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import flatbuffers
import numpy as np

from tac_opt.litert import Array, load, read_tensor, runtime_errors, schema
from tac_opt.runtimes.model import Graph, Model, Op

# Kernels call these bodies once per element, so they stay inside the runtime.
_ELEMENT_BODIES = (
    "bodySubgraphIndex",
    "comparatorSubgraphIndex",
    "updateComputationSubgraphIndex",
)
_ALIGNMENT = 16
# The places of `Model.buffers` and `Buffer.offset` in their vtables.
_MODEL_BUFFERS_SLOT, _BUFFER_OFFSET_SLOT = 12, 6


def weight_decoders(graph: Graph) -> dict[int, Op]:
    """Maps the result of each DEQUANTIZE or DENSIFY of a constant to that op."""
    decoders: dict[int, Op] = {}
    for op in graph.ops:
        if op.kind in ("dequantize", "densify") and all(
            graph.tensors[tensor].is_constant or tensor in decoders for tensor in op.operands
        ):
            decoders |= dict.fromkeys(op.outputs, op)
    return decoders


def _packed(root: Any) -> bytes:
    builder = flatbuffers.Builder(1024)
    builder.Finish(root.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _set_buffer_offset(tables: bytearray, index: int, offset: int) -> None:
    """Overwrites the offset that a buffer has in a packed model, which saves packing it again."""
    model = flatbuffers.Table(tables, int.from_bytes(tables[:4], "little"))
    entry = model.Vector(model.Offset(_MODEL_BUFFERS_SLOT)) + 4 * index
    buffer = flatbuffers.Table(tables, model.Indirect(entry))
    struct.pack_into("<Q", tables, buffer.Pos + buffer.Offset(_BUFFER_OFFSET_SLOT), offset)


class _Writer:
    """Copies ops into a new model, with only the tensors and data that they use."""

    def __init__(self, source: Model) -> None:
        self._source = source
        self._data: list[Array] = []
        #: The new index of each buffer, which tensors may share.
        self._buffers: dict[int, int] = {}
        self._root = copy.copy(source.root)
        self._root.subgraphs, self._root.operatorCodes = [], []
        self._root.buffers = [schema.BufferT()]
        self._root.metadata = self._root.metadataBuffer = self._root.signatureDefs = None

    def add(
        self, graph: Graph, ops: Sequence[Op], inputs: Sequence[int], outputs: Sequence[int]
    ) -> dict[int, int]:
        """Appends a subgraph, and returns the new index of each tensor."""
        table = schema.SubGraphT()
        self._root.subgraphs.append(table)
        table.tensors = []
        indices: dict[int, int] = {}

        def renumber(index: int) -> int:
            if index < 0 or index in indices:
                return indices.get(index, -1)
            indices[index] = len(table.tensors)
            tensor = copy.copy(graph.tensors[index].table)
            table.tensors.append(tensor)
            tensor.buffer = self._buffer(tensor.buffer, graph.tensors[index].data)
            if hasattr(getattr(tensor.quantization, "details", None), "zeroPoints"):
                tensor.quantization = copy.deepcopy(tensor.quantization)
                details = tensor.quantization.details
                details.scales = renumber(details.scales)
                details.zeroPoints = renumber(details.zeroPoints)
            return indices[index]

        table.inputs = [renumber(tensor) for tensor in inputs]
        table.outputs = [renumber(tensor) for tensor in outputs]
        table.operators = [self._operator(op) for op in ops]
        for operator in table.operators:
            for field in ("inputs", "outputs", "intermediates"):
                if (tensors := getattr(operator, field)) is not None:
                    setattr(operator, field, [renumber(int(tensor)) for tensor in tensors])
        return indices

    def _buffer(self, index: int, data: Array | None) -> int:
        if data is None:
            return 0
        if index not in self._buffers:
            buffer = schema.BufferT()
            buffer.offset, buffer.size = 1, len(data)
            self._root.buffers.append(buffer)
            self._data.append(data)
            self._buffers[index] = len(self._data)
        return self._buffers[index]

    def _operator(self, op: Op) -> Any:
        operator = copy.copy(op.table)
        code = self._source.root.operatorCodes[operator.opcodeIndex]
        if code not in self._root.operatorCodes:
            self._root.operatorCodes.append(code)
        operator.opcodeIndex = self._root.operatorCodes.index(code)
        for field in _ELEMENT_BODIES:
            if hasattr(operator.builtinOptions2, field):
                body = self._source.graphs[getattr(operator.builtinOptions2, field)]
                operator.builtinOptions2 = copy.copy(operator.builtinOptions2)
                setattr(operator.builtinOptions2, field, len(self._root.subgraphs))
                self.add(body, body.ops, body.inputs, body.outputs)
        return operator

    def to_plain_bytes(self) -> bytes:
        """Serializes the model with its weights inside the flatbuffer, as every tool reads it."""
        root = copy.copy(self._root)
        root.buffers = [schema.BufferT(), *(schema.BufferT(data) for data in self._data)]
        return _packed(root)

    def to_bytes(self) -> bytes:
        """Serializes the model.

        Weights follow the flatbuffer, aligned and free of its 2 GB limit.
        """
        tables = bytearray(_packed(self._root))
        end = len(tables)
        parts: list[Any] = []
        for index, data in enumerate(self._data, 1):
            padding = -end % _ALIGNMENT
            _set_buffer_offset(tables, index, end + padding)
            end += padding + len(data)
            parts += [bytes(padding), data.data]
        return b"".join([tables, *parts, bytes(_ALIGNMENT)])


class Submodel:
    """A model that holds some ops of a subgraph, and the ops that decode their weights."""

    def __init__(
        self,
        model: Model,
        graph: Graph,
        ops: Sequence[Op],
        decoders: Mapping[int, Op],
        constants: Sequence[int] = (),
        results: Sequence[int] | None = None,
    ) -> None:
        """The outputs are the values of `constants`, and `results` or else all those of `ops`."""
        if results is None:
            results = [tensor for op in ops for tensor in op.outputs]
        self.outputs = [*constants, *results]
        #: The tensors that a call must be given, apart from variable tensors.
        self.inputs: list[int] = []
        self.variables: list[int] = []
        copied: list[Op] = []
        available: set[int] = set()

        def require(tensor: int) -> None:
            if tensor in available or graph.tensors[tensor].is_constant:
                return
            available.add(tensor)
            if tensor in decoders:
                include(decoders[tensor])
            elif graph.tensors[tensor].table.isVariable:
                self.variables.append(tensor)
            elif tensor in graph.computed:
                self.inputs.append(tensor)

        def include(op: Op) -> None:
            for tensor in op.operands:
                require(tensor)
            copied.append(op)
            available.update(op.outputs)

        for tensor in constants:
            require(tensor)
        for op in ops:
            include(op)
        self._writer = _Writer(model)
        #: The new index of each tensor.
        self.indices = self._writer.add(graph, copied, self.inputs, self.outputs)

    def to_bytes(self) -> bytes:
        return self._writer.to_bytes()

    def to_plain_bytes(self) -> bytes:
        return self._writer.to_plain_bytes()


class SubmodelRunner(Submodel):
    def __init__(
        self,
        model: Model,
        graph: Graph,
        ops: Sequence[Op],
        decoders: Mapping[int, Op],
        constants: Sequence[int] = (),
        kernels: str = "optimized",
        results: Sequence[int] | None = None,
    ) -> None:
        super().__init__(model, graph, ops, decoders, constants, results)
        self._place = f"{model.label}: subgraph {graph.index}"
        self._shapes: list[tuple[int, ...]] | None = None
        with runtime_errors(self._place):
            # Preserving tensors also keeps ops from working in place, but turns XNNPACK off.
            self._runtime = load(
                kernels,
                model_content=self.to_bytes(),
                experimental_preserve_all_tensors=kernels != "xnnpack",
            )

    def _allocate(self, shapes: list[tuple[int, ...]], may_delegate: bool = True) -> None:
        for tensor, shape in zip(self.inputs, shapes, strict=True):
            self._runtime.resize_tensor_input(self.indices[tensor], np.array(shape, np.int32))
        try:
            self._runtime.allocate_tensors()
        except RuntimeError as error:
            if not may_delegate or "unresolved custom op" not in str(error):
                raise
            # Only XNNPACK has kernels for some of MediaPipe's ops.
            self._runtime = load("xnnpack", model_content=self.to_bytes())
            self._allocate(shapes, may_delegate=False)

    def run(self, values: Mapping[int, Array], state: dict[int, Array]) -> dict[int, Array]:
        """Runs the ops and updates `state`. A variable tensor that is not in `state` is reset."""
        with runtime_errors(self._place):
            shapes = [values[tensor].shape for tensor in self.inputs]
            if shapes != self._shapes:
                self._shapes = None
                self._allocate(shapes)
                self._shapes = shapes
            runtime, indices = self._runtime, self.indices
            if self.variables:
                runtime.reset_all_variables()
            given = {tensor: values[tensor] for tensor in self.inputs}
            given |= {tensor: state[tensor] for tensor in self.variables if tensor in state}
            for tensor, value in given.items():
                if value.size:
                    runtime.set_tensor(indices[tensor], value)
            runtime.invoke()
            state |= {tensor: read_tensor(runtime, indices[tensor]) for tensor in self.variables}
        results = {}
        for tensor in self.outputs:
            # NumPy lacks some types. That is an error only if a later submodel reads the value.
            with suppress(ValueError):
                results[tensor] = read_tensor(runtime, indices[tensor])
        return results
