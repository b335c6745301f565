"""Ranges that were recorded for other weights are refused, wherever the weights differ."""

import json
import zlib

import numpy as np
import pytest

from tac_opt import calibrate
from tac_opt.litert import schema
from tac_opt.model_builder import Model, affine, table

SIZE = 1024


def ramp(change, dtype="float32"):
    """Only its last element depends on `change`."""
    values = (np.arange(SIZE) % 100).astype(dtype)
    values[-1] += change
    return values


def adding(make):
    """A builder of models that add what `make` gives to their input."""

    def build(change):
        model = Model()
        graph = model.main
        x = graph.input([SIZE])
        graph.returns(graph.op("add", x, make(model, graph, change)))
        return model

    return build


def dense(model, graph, change):
    return graph.constant(ramp(change))


def halved(model, graph, change):
    return graph.op("dequantize", graph.constant(ramp(change, "float16"), "float16"))


def dequantized(graph, quantization, change=0):
    stored = graph.constant(ramp(change, "int8"), "int8", quantization=quantization)
    return graph.op("dequantize", stored)


def quantized_values(model, graph, change):
    return dequantized(graph, affine(0.5), change)


def scale(model, graph, change):
    return dequantized(graph, affine(0.5 + change))


def last_channel_scale(model, graph, change):
    return dequantized(graph, affine(ramp(change) + 1))


def zero_point(model, graph, change):
    return dequantized(graph, affine(0.5, change))


def densified(model, graph, values, positions):
    kinds = schema.SparseIndexVector
    rows = table("DimensionMetadata", format=schema.DimensionType.DENSE, denseSize=1)
    columns = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=kinds.Int32Vector,
        arraySegments=table("Int32Vector", values=[0, len(positions)]),
        arrayIndicesType=kinds.Uint16Vector,
        arrayIndices=table("Uint16Vector", values=positions),
    )
    layout = table("SparsityParameters", traversalOrder=[0, 1], dimMetadata=[rows, columns])
    stored = graph.tensor([1, SIZE], buffer=model.buffer(values.tobytes()), sparsity=layout)
    return graph.op(
        "reshape", graph.op("densify", stored), graph.constant([SIZE], "int32"), shape=[SIZE]
    )


def sparse_values(model, graph, change):
    return densified(model, graph, ramp(change)[-200:], list(range(200)))


def sparse_indices(model, graph, change):
    return densified(model, graph, ramp(0)[-200:], [*range(199), 500 + change])


def branch(graph, body):
    options = table("IfOptions", thenSubgraphIndex=body.index, elseSubgraphIndex=body.index)
    return graph.op("if", graph.constant([True], "bool"), options=options, shape=[SIZE])


def read_in_a_branch(model, graph, change):
    body = model.subgraph("body")
    body.returns(body.op("neg", body.constant(ramp(change))))
    return branch(graph, body)


def returned_by_a_branch(model, graph, change):
    body = model.subgraph("body")
    body.returns(body.constant(ramp(change)))
    return branch(graph, body)


def block_scales(change):
    model = Model()
    graph = model.main
    x = graph.input([1, SIZE])
    scales = graph.constant((ramp(change)[-128:] + 1).reshape(4, 32), "float16")
    blocks = table("BlockwiseQuantization", scales=scales, zeroPoints=-1, blockSize=32)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    quantization = table("QuantizationParameters", detailsType=kind, details=blocks)
    data = model.buffer(bytes(range(256)) * 8)
    weights = graph.tensor([4, SIZE], "int4", buffer=data, quantization=quantization)
    options = table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", x, weights, -1, options=options, shape=[1, 4]))
    return model


def custom_options(change):
    """No sample reaches the custom op, which has no kernel."""
    model = adding(dense)(0)
    other = model.subgraph("other")
    other.returns(other.op("Compiled", other.input([1])))
    other.root.operators[0].customOptions = ramp(change).view(np.uint8)
    return model


ADDED = [dense, halved, quantized_values, scale, last_channel_scale, zero_point]
ADDED += [sparse_values, sparse_indices, read_in_a_branch, returned_by_a_branch]
BUILDERS = {make.__name__: adding(make) for make in ADDED}
BUILDERS |= {"block_scales": block_scales, "custom_options": custom_options}


@pytest.mark.parametrize("name", BUILDERS)
def test_one_changed_number_is_refused(tac_opt, tmp_path, name):
    source = BUILDERS[name](0).save(tmp_path / "a.tflite")
    BUILDERS[name](1).save(tmp_path / "b.tflite")
    calibrate(source, [np.ones(SIZE)], tmp_path / "ranges.json")
    flags = "--calibration=ranges.json", "--config=pixel4", "-o", "out.tflite"
    assert "made for another model (the constants" in tac_opt.fails("b.tflite", *flags)
    tac_opt("a.tflite", "-o", "a.mlir")
    for same in ("a.tflite", "a.mlir"):
        tac_opt(same, *flags)


def test_a_file_of_the_first_release_is_checked_as_far_as_its_checksum_goes(tac_opt, tmp_path):
    source = adding(dense)(0).save(tmp_path / "a.tflite")
    ranges = calibrate(source, [np.ones(SIZE)])
    [graph] = ranges["subgraphs"]
    [op] = graph["ops"]
    del graph["constants_xxh3"], op["constants_xxh3"]

    def flags(**checksum):
        content = ranges | {"subgraphs": [graph | {"ops": [op | checksum]}]}
        (tmp_path / "ranges.json").write_text(json.dumps(content))
        return source, "--calibration=ranges.json", "--quantize=int8", "-o", "out.tflite"

    checksum = zlib.crc32(ramp(0).tobytes()[:256])
    tac_opt(*flags(constants_crc32=checksum))
    assert "made for another model" in tac_opt.fails(*flags(constants_crc32=checksum ^ 1))
    assert "constants_xxh3" in tac_opt.fails(*flags())
    assert "hexadecimal" in tac_opt.fails(*flags(constants_xxh3="none"))
