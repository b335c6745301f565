"""Input past a stated limit is refused, and input at the limit is taken."""

import json

import flatbuffers
import pytest
from conftest import EXAMPLE
from graphs import chain

from tac_opt.litert import schema
from tac_opt.model_builder import Model, table


def negating(shape):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.input(shape)))
    return model


def nested(depth, last_calls=None):
    model = Model()
    graphs = [model.main, *(model.subgraph(f"body{level}") for level in range(depth))]
    for graph, callee in zip(graphs, [*range(1, depth + 1), last_calls], strict=True):
        x = graph.input([2])
        options = table("StableHLOCompositeOptions", name="a.b", decompositionSubgraphIndex=callee)
        graph.returns(
            graph.op("neg", x)
            if callee is None
            else graph.op("stablehlo_composite", x, options=options)
        )
    return model


def with_external_weights(path, offset=0):
    model = Model()
    model.main.returns(model.main.op("neg", model.main.tensor([4], externalBuffer=0x80000001)))
    model.root.externalBufferGroups = [table("ExternalBufferGroup", name=path)]
    model.root.externalBuffers = [table("ExternalBuffer", id=0x80000001, offset=offset, length=16)]
    return model


@pytest.mark.parametrize(
    "model",
    [negating([1] * 64), negating([2**28, 2**28]), nested(64), with_external_weights("a/../w.bin")],
)
def test_model_at_a_limit(tac_opt, tmp_path, model):
    assert tac_opt.plan(model.save(tmp_path / "model.tflite"), "pixel4")["gap"] < 1e-9


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (negating([1] * 65), "rank of 65 is over the limit of 64"),
        (negating([2**31 - 1] * 3), "shape overflows"),
        (nested(65), "nested more than 64 deep"),
        (nested(0, last_calls=0), "recursion"),
        (nested(3, last_calls=1), "recursion"),
        (with_external_weights("w.bin", offset=2**64 - 8), "overflow"),
    ],
)
def test_model_past_a_limit(refusal, model, message):
    assert message in refusal(model.to_bytes())


@pytest.mark.parametrize(
    "path", ["../w.bin", "a/../../w", "/w.bin", "..\\w.bin", "C:w.bin", "a\0b"]
)
def test_external_weights_outside_the_folder(refusal, path):
    assert "outside the model's folder" in refusal(with_external_weights(path).to_bytes())


class Shared:
    """Packs a table once, however often it is listed."""

    def __init__(self, part):
        self.part, self.offset = part, None

    def Pack(self, builder):
        self.offset = self.offset or self.part.Pack(builder)
        return self.offset


def test_small_file_of_very_many_ops(refusal):
    model = chain("neg")
    model.main.root.operators = [Shared(model.main.root.operators[0])] * 1001
    model.root.subgraphs = [Shared(model.main.root)] * 1000
    assert "1001000 ops, which is over the limit" in refusal(model.to_bytes())


def test_small_file_whose_shared_tables_would_fill_memory(refusal):
    model = chain("neg")
    model.main.root.tensors += [Shared(schema.TensorT(name="n" * 100_000))] * 20_000
    builder = flatbuffers.Builder()
    builder.Finish(model.root.Pack(builder), b"TFL3")
    assert "64 times" in refusal(bytes(builder.Output()))


@pytest.mark.parametrize("flag", ["--config", "--calibration"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("[" * 100_000, "nested more than 64 deep", id="deep"),
        pytest.param(json.dumps(dict.fromkeys(range(100_001))), "100000 keys", id="wide"),
    ],
)
def test_json_past_a_limit(tac_opt, tmp_path, flag, text, message):
    (tmp_path / "file.json").write_text(text)
    assert message in tac_opt.fails(EXAMPLE, "--quantize=int8", f"{flag}=file.json")


def test_text_past_the_limit_is_not_read(tac_opt, tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(2**29 + 1)
    result = tac_opt.attempt(EXAMPLE, "--config=big.json")
    assert result.returncode == 1
    assert "limit of 512 MB" in result.stderr


@pytest.mark.parametrize("opening", ["[", "{a = ", "tuple<", "array<"])
@pytest.mark.parametrize("arguments", [["deep.mlir"], [EXAMPLE, "--decompose=deep.mlir"]])
def test_deeply_nested_mlir(tac_opt, tmp_path, opening, arguments):
    (tmp_path / "deep.mlir").write_text("module attributes {a.b = " + opening * 100_000)
    assert "128" in tac_opt.fails(*arguments)


@pytest.mark.parametrize("arguments", [["/dev/zero"], [EXAMPLE, "--config=/dev/zero"], ["."]])
def test_path_that_is_no_file(tac_opt, arguments):
    assert "cannot be read" in tac_opt.fails(*arguments)
