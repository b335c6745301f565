"""Write .tflite models op by op, through LiteRT's own schema classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np

from tac_opt.litert import Array, schema


def table(name: str, /, **fields: Any) -> Any:
    """A table of the schema. Fields have the camel-case names of its classes."""
    result = getattr(schema, name + "T")()
    for key, value in fields.items():
        if not hasattr(result, key):
            raise AttributeError(f"{name} has no field {key}")
        setattr(result, key, value)
    return result


def affine(scale: float | Array, zero_point: int = 0, axis: int = 0) -> Any:
    scales = np.atleast_1d(np.asarray(scale, np.float32))
    return table(
        "QuantizationParameters",
        scale=scales,
        zeroPoint=np.full(len(scales), zero_point, np.int64),
        quantizedDimension=axis,
    )


class Subgraph:
    """Builds one subgraph. Its methods take and return tensors as indices."""

    def __init__(self, model: "Model", name: str) -> None:
        self.model = model
        self.index = len(model.root.subgraphs)
        self.root = table("SubGraph", name=name, tensors=[], inputs=[], outputs=[], operators=[])
        model.root.subgraphs.append(self.root)

    def tensor(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        index = len(self.root.tensors)
        defaults = {"name": f"t{index}", "hasRank": True}
        kind = getattr(schema.TensorType, dtype.upper())
        self.root.tensors.append(table("Tensor", shape=list(shape), type=kind, **defaults | fields))
        return index

    def input(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        self.root.inputs.append(self.tensor(shape, dtype, **fields))
        return len(self.root.tensors) - 1

    def constant(self, values: Any, dtype: str = "float32", **fields: Any) -> int:
        array = np.asarray(values, dtype)
        return self.tensor(array.shape, dtype, buffer=self.model.buffer(array.tobytes()), **fields)

    def shape(self, tensor: int) -> list[int]:
        return list(self.root.tensors[tensor].shape)

    def operator(
        self, kind: str, inputs: Sequence[int], outputs: Sequence[int], options: Any = None
    ) -> Any:
        """`kind` is a builtin's name in lower case, or else a custom op's code."""
        op = table("Operator", opcodeIndex=self.model.code(kind))
        op.inputs, op.outputs = list(inputs), list(outputs)
        if options is not None:
            name = type(options).__name__.removesuffix("T")
            if hasattr(schema.BuiltinOptions, name):
                op.builtinOptionsType = getattr(schema.BuiltinOptions, name)
                op.builtinOptions = options
            else:
                op.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
                op.builtinOptions2 = options
        self.root.operators.append(op)
        return op

    def output_op(
        self,
        kind: str,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: Any,
        count: int,
        **fields: Any,
    ) -> None:
        """Adds an op whose `count` results are outputs of the subgraph."""
        outputs = [self.tensor(shape, **fields) for _ in range(count)]
        self.operator(kind, inputs, outputs, options)
        self.root.outputs += outputs

    def op(
        self,
        kind: str,
        *inputs: int,
        options: Any = None,
        shape: Sequence[int] | None = None,
        **result: Any,
    ) -> int:
        """An op with one result, by default shaped like its first operand."""
        output = self.tensor(self.shape(inputs[0]) if shape is None else shape, **result)
        self.operator(kind, inputs, [output], options)
        return output

    def returns(self, *outputs: int, signature: str | None = None) -> None:
        self.root.outputs = list(outputs)
        if signature is None:
            return

        def names(prefix: str, tensors: Sequence[int]) -> list[Any]:
            return [
                table("TensorMap", name=f"{prefix}{position}", tensorIndex=tensor)
                for position, tensor in enumerate(tensors)
            ]

        definition = table("SignatureDef", signatureKey=signature, subgraphIndex=self.index)
        definition.inputs = names("input", self.root.inputs)
        definition.outputs = names("output", outputs)
        self.model.root.signatureDefs.append(definition)


class Model:
    def __init__(self) -> None:
        self.root = table("Model", version=3, buffers=[table("Buffer")], operatorCodes=[])
        self.root.subgraphs, self.root.metadata, self.root.signatureDefs = [], [], []
        self.codes: dict[str, int] = {}
        self.main = self.subgraph("main")

    def subgraph(self, name: str) -> Subgraph:
        return Subgraph(self, name)

    def buffer(self, data: bytes) -> int:
        self.root.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.root.buffers) - 1

    def metadata(self, name: str, data: bytes) -> None:
        self.root.metadata.append(table("Metadata", name=name, buffer=self.buffer(data)))

    def code(self, kind: str) -> int:
        if kind not in self.codes:
            is_builtin = kind.islower() and kind.isidentifier()
            number = getattr(schema.BuiltinOperator, kind.upper() if is_builtin else "CUSTOM")
            code = table("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
            code.customCode = None if is_builtin else kind
            self.codes[kind] = len(self.codes)
            self.root.operatorCodes.append(code)
        return self.codes[kind]

    def set_version(self, kind: str, version: int) -> None:
        self.root.operatorCodes[self.code(kind)].version = version

    def to_bytes(self) -> bytes:
        builder = flatbuffers.Builder(1 << 16)
        builder.Finish(self.root.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def save(self, path: Path) -> Path:
        path.write_bytes(self.to_bytes())
        return path
