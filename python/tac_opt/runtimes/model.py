"""A .tflite file, read into the schema's classes."""

import mmap
import os
import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt.compiler.executables import compile_model
from tac_opt.litert import Array, schema
from tac_opt.support.errors import TacError
from tac_opt.support.inputs import require_file
from tac_opt.support.outputs import PathLike

# Smaller files are read rather than mapped, because a mapping holds a file descriptor.
_MIN_MAPPED_BYTES = 16 << 20
OP_NAMES = {
    code: name.lower() for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}
_TYPE_NAMES = {code: name.lower() for name, code in vars(schema.TensorType).items()}


def op_kind(name: str) -> str:
    """Returns an op's canonical name, given `conv_2d`, `CONV_2D` or `tfl.conv_2d`."""
    return name.lower().removeprefix("tfl.")


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def _integers(vector: Any) -> list[int]:
    return [] if vector is None else [int(value) for value in vector]


@dataclass(frozen=True, eq=False)
class Tensor:
    table: Any
    name: str
    type: str
    shape: tuple[int, ...]
    #: The shape, with -1 for each dynamic dimension.
    shape_signature: tuple[int, ...]
    data: Array | None

    @property
    def is_constant(self) -> bool:
        return self.data is not None or bool(getattr(self.table, "externalBuffer", 0))

    @property
    def is_quantized(self) -> bool:
        scales = getattr(self.table.quantization, "scale", None)
        return "int" in self.type and scales is not None and len(scales) > 0 and any(scales)

    @property
    def encoding(self) -> tuple[object, ...]:
        """A key that is equal for tensors with the same type and quantization."""
        if not self.is_quantized:
            return (self.type,)
        parameters = self.table.quantization
        return self.type, list(parameters.scale), _integers(parameters.zeroPoint)

    def dequantize(self, value: Array) -> Array:
        """Returns the real numbers that a stored value represents."""
        if not self.is_quantized:
            return value
        scale, zero_point = self._parameters(value.ndim)
        return np.asarray((value - zero_point) * scale, np.float32)

    def to_storage(self, real: Array) -> Array:
        """Quantizes or casts real numbers to this tensor's type."""
        if self.type == "string":
            return np.char.encode(real) if real.dtype.kind == "U" else real
        if self.is_quantized:
            scale, zero_point = self._parameters(real.ndim)
            limits = np.iinfo(self.type)
            real = np.clip(np.round(real / scale) + zero_point, limits.min, limits.max)
        with np.errstate(all="ignore"):
            return np.asarray(real, self.type)

    def _parameters(self, rank: int) -> tuple[Array, Array]:
        parameters = self.table.quantization
        is_per_axis = len(parameters.scale) > 1
        axes = range(rank) if is_per_axis else ()
        shape = [-1 if axis == parameters.quantizedDimension else 1 for axis in axes]
        zero_point = _integers(parameters.zeroPoint) or [0]
        return np.reshape(parameters.scale, shape), np.reshape(zero_point, shape)


@dataclass(frozen=True, eq=False)
class Op:
    table: Any
    #: The builtin's name in lower case.
    kind: str
    inputs: list[int]
    outputs: list[int]

    @property
    def options(self) -> Any:
        return self.table.builtinOptions or self.table.builtinOptions2

    @property
    def operands(self) -> list[int]:
        """The inputs, without the optional ones that are omitted."""
        return [tensor for tensor in self.inputs if tensor >= 0]


@dataclass(frozen=True, eq=False)
class Graph:
    index: int
    name: str
    tensors: list[Tensor]
    ops: list[Op]
    inputs: list[int]
    outputs: list[int]

    @cached_property
    def computed(self) -> set[int]:
        """The inputs and results. Other tensors are constants, empty ones included, or state."""
        return {*self.inputs, *(tensor for op in self.ops for tensor in op.outputs)}


@dataclass(frozen=True, eq=False)
class Entry:
    """An entry point of the model: a signature, or subgraph 0 if no signature calls it."""

    signature: str | None
    graph: Graph
    #: These map the signature's names to tensor indices.
    inputs: dict[str, int]
    outputs: dict[str, int]

    @cached_property
    def input_names(self) -> list[str]:
        """The inputs' names in subgraph order, from the signature or else from the tensors."""
        return self._names(self.graph.inputs, self.inputs)

    @cached_property
    def output_names(self) -> list[str]:
        return self._names(self.graph.outputs, self.outputs)

    def _names(self, tensors: list[int], names: dict[str, int]) -> list[str]:
        first = {tensor: name for name, tensor in reversed(names.items())}
        return [first.get(t, self.graph.tensors[t].name or f"tensor{t}") for t in tensors]


class Model:
    def __init__(self, path: PathLike, label: str | None = None, *, trusted: bool = False) -> None:
        """`label` replaces the path in messages. A `trusted` file is not checked by tac-opt."""
        self.path = Path(path)
        self.label = label or str(path)
        self._content = self._read()
        if not trusted:
            # Only tac-opt checks offsets and references, and can say what another kind of file is.
            compile_model(path, "--list-ops", "--drop-unknown-fields", job="read")
        if self._content[4:8] != b"TFL3":
            raise TacError(
                f"{self.label}: it is not a .tflite file; convert it with tac-opt -o FILE.tflite"
            )
        try:
            self.root = schema.ModelT.InitFromPackedBuf(self._content, 0)
            self.graphs = [self._graph(*pair) for pair in enumerate(self.root.subgraphs)]
            self.entries = self._entries()
        except (struct.error, AttributeError, LookupError, TypeError, ValueError) as error:
            raise TacError(
                f"{self.label}: the flatbuffer is damaged or cut short; export the model again"
            ) from error

    @cached_property
    def has_state(self) -> bool:
        """Whether a call may depend on earlier calls. Any custom op is assumed to keep state."""
        return any(
            any(t.table.isVariable or t.type == "resource" for t in graph.tensors)
            or any(op.kind == "custom" for op in graph.ops)
            for graph in self.graphs
        )

    @cached_property
    def has_variables(self) -> bool:
        """Whether the model has resource variables, or recurrent ops with variable tensors."""
        return any(
            op.kind == "var_handle" or any(graph.tensors[t].table.isVariable for t in op.operands)
            for graph in self.graphs
            for op in graph.ops
        )

    @property
    def has_loops(self) -> bool:
        return any(op.kind.endswith("while") for graph in self.graphs for op in graph.ops)

    @property
    def external_files(self) -> list[Path]:
        """The files that hold its external weights."""
        groups = getattr(self.root, "externalBufferGroups", None) or []
        return [self.path.parent / os.fsdecode(group.name or b"") for group in groups]

    def buffer_bytes(self, index: int) -> Array | None:
        buffer = self.root.buffers[index]
        is_inline = buffer.data is not None and len(buffer.data) > 0
        return buffer.data if is_inline else self._bytes_at(buffer.offset, buffer.size)

    def _read(self) -> bytes | mmap.mmap:
        try:
            if self.path.is_dir():
                return b""
            require_file(self.path)
            if self.path.stat().st_size < _MIN_MAPPED_BYTES:
                return self.path.read_bytes()
            with self.path.open("rb") as stream:
                return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            message = f"{self.label}: cannot read it: {error.strerror}; name a .tflite file"
            raise TacError(message) from error

    def _bytes_at(self, offset: int, size: int) -> Array | None:
        return np.frombuffer(self._content, np.uint8, size, offset) if offset > 1 and size else None

    def _tensor(self, table: Any) -> Tensor:
        data = self.buffer_bytes(table.buffer) if table.buffer else None
        shape = tuple(_integers(table.shape))
        shape_signature = tuple(_integers(table.shapeSignature)) or shape
        kind = _TYPE_NAMES.get(table.type, "unknown")
        return Tensor(table, _text(table.name), kind, shape, shape_signature, data)

    def _op(self, table: Any) -> Op:
        code = self.root.operatorCodes[table.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        if table.customOptions is None:
            table.customOptions = self._bytes_at(
                table.largeCustomOptionsOffset, table.largeCustomOptionsSize
            )
        table.largeCustomOptionsOffset = table.largeCustomOptionsSize = 0
        kind = OP_NAMES.get(number, f"builtin_{number}")
        return Op(table, kind, _integers(table.inputs), _integers(table.outputs))

    def _graph(self, index: int, table: Any) -> Graph:
        tensors = [self._tensor(tensor) for tensor in table.tensors or []]
        ops = [self._op(op) for op in table.operators or []]
        inputs, outputs = _integers(table.inputs), _integers(table.outputs)
        used = [*inputs, *outputs, *(t for op in ops for t in op.operands + op.outputs)]
        if not all(0 <= tensor < len(tensors) for tensor in used):
            raise IndexError("no such tensor")
        return Graph(index, _text(table.name), tensors, ops, inputs, outputs)

    def _entries(self) -> list[Entry]:
        def names(maps: Any) -> dict[str, int]:
            return {_text(item.name): item.tensorIndex for item in maps or []}

        entries = [
            Entry(
                _text(definition.signatureKey),
                self.graphs[definition.subgraphIndex],
                names(definition.inputs),
                names(definition.outputs),
            )
            for definition in self.root.signatureDefs or []
        ]
        if not any(entry.graph.index == 0 for entry in entries):
            entries.insert(0, Entry(None, self.graphs[0], {}, {}))
        return entries
