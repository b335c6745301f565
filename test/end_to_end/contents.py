"""What a .tflite file holds, as plain data in which indices are replaced by what they refer to."""

import numpy as np

from tac_opt.litert import schema
from tac_opt.runtimes.model import OP_NAMES as BUILTIN_NAMES


def plain(value):
    if isinstance(value, np.ndarray | list):
        return [plain(item) for item in value] or None
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "Pack"):
        fields = {key: plain(field) for key, field in vars(value).items()}
        return {key: field for key, field in fields.items() if field is not None}
    return value


def unpack(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes())


def op_kinds(path):
    """The builtin name of each operator of each subgraph."""
    model = schema.Model.GetRootAs(path.read_bytes())
    codes = [model.OperatorCodes(i) for i in range(model.OperatorCodesLength())]
    names = [BUILTIN_NAMES[max(c.BuiltinCode(), c.DeprecatedBuiltinCode())] for c in codes]
    graphs = [model.Subgraphs(i) for i in range(model.SubgraphsLength())]
    return [names[g.Operators(i).OpcodeIndex()] for g in graphs for i in range(g.OperatorsLength())]


def buffer_bytes(path, buffer):
    if buffer.offset > 1:
        return path.read_bytes()[buffer.offset : buffer.offset + buffer.size]
    return b"" if buffer.data is None else bytes(buffer.data)


def metadata(path):
    model = unpack(path)
    return {
        m.name.decode(): buffer_bytes(path, model.buffers[m.buffer]) for m in model.metadata or []
    }


def contents(path):
    model = unpack(path)

    def data(index):
        return buffer_bytes(path, model.buffers[index])

    def tensor(subgraph, index):
        if index < 0:
            return None
        fields = plain(subgraph.tensors[index]) | {"buffer": data(subgraph.tensors[index].buffer)}
        details = fields.get("quantization", {}).get("details", {})
        for key in details.keys() & {"scales", "zeroPoints"}:
            details[key] = tensor(subgraph, details[key])
        return fields

    def with_tensors(subgraph, fields):
        for key in fields.keys() & {"inputs", "outputs", "intermediates"}:
            fields[key] = [tensor(subgraph, index) for index in fields[key]]
        return fields

    def operator(subgraph, op):
        fields = with_tensors(subgraph, plain(op))
        start, size = fields.pop("largeCustomOptionsOffset"), op.largeCustomOptionsSize
        fields["large"] = path.read_bytes()[start : start + size]
        return fields | {"opcodeIndex": plain(model.operatorCodes[op.opcodeIndex])}

    def graph(subgraph):
        tensors = [tensor(subgraph, index) for index in range(len(subgraph.tensors))]
        return with_tensors(subgraph, plain(subgraph)) | {
            "tensors": sorted(tensors, key=repr),
            "operators": [operator(subgraph, op) for op in subgraph.operators],
        }

    def signature(definition):
        fields = plain(definition)
        for entry in fields.get("inputs", []) + fields.get("outputs", []):
            entry["tensorIndex"] = tensor(
                model.subgraphs[definition.subgraphIndex], entry["tensorIndex"]
            )
        return fields

    return {
        "description": model.description,
        "subgraphs": [graph(subgraph) for subgraph in model.subgraphs],
        "signatures": [signature(definition) for definition in model.signatureDefs or []],
        "metadata": [(entry.name, data(entry.buffer)) for entry in model.metadata or []],
        "unnamed_metadata": [data(index) for index in plain(model.metadataBuffer) or []],
        "external": plain([model.externalBuffers, model.externalBufferGroups]),
    }
