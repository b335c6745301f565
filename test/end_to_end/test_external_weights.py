"""Every output of a model with external weights loads from where it is written."""

import subprocess

import numpy as np
import pytest
from ai_edge_litert.compiled_model import CompiledModel
from conftest import translate

from tac_opt.model_builder import Model, table

WEIGHTS = np.arange(4, dtype=np.float32)


def save_source(folder, name="weights.bin"):
    model = Model()
    graph = model.main
    weights = graph.tensor([4], externalBuffer=0x80000001)
    graph.returns(graph.op("add", graph.input([4]), weights), signature="main")
    model.root.externalBufferGroups = [table("ExternalBufferGroup", name=name)]
    model.root.externalBuffers = [table("ExternalBuffer", id=0x80000001, length=16, packing="")]
    (folder / name).parent.mkdir(parents=True)
    WEIGHTS.tofile(folder / name)
    return model.save(folder / "model.tflite")


def assert_adds_weights(path):
    model = CompiledModel.from_file(str(path))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(np.ones(4, np.float32))
    model.run_by_index(0, inputs, outputs)
    np.testing.assert_array_equal(outputs[0].read(4, np.float32), WEIGHTS + 1)


@pytest.mark.parametrize("name", ["weights.bin", "data/weights.bin"])
def test_flat_model_and_models_per_device(tac_opt, tmp_path, name):
    source = save_source(tmp_path / "source", name)
    flags = ["--config=pixel4", "--strategy=host", "--emit-devices=out"]
    for output in ("flat.tflite", "out/flat.tflite", "source/flat.tflite", "flat.tflite"):
        assert "warning" not in tac_opt(source, *flags, "-o", output).stderr
        assert_adds_weights(tmp_path / output)
        assert_adds_weights(tmp_path / "out/CPU.tflite")
    assert_adds_weights(source)


@pytest.mark.parametrize("between", ["model.mlir", "model.mlirbc"])
def test_by_way_of_mlir(tac_opt, tmp_path, between):
    tac_opt(save_source(tmp_path / "source"), "-o", between)
    (tmp_path / "last").mkdir()
    tac_opt(between, "-o", "last/model.tflite")
    assert_adds_weights(tmp_path / "last/model.tflite")


def test_source_on_standard_input(tac_opt, tmp_path):
    with save_source(tmp_path / "source").open("rb") as source:
        tac_opt("-", "-o", "out.tflite", stdin=source)
    assert_adds_weights(tmp_path / "out.tflite")


def test_piped_source_needs_its_weights_beside_the_output(tac_opt, tmp_path):
    text = tac_opt(save_source(tmp_path / "source")).stdout
    (tmp_path / "out").mkdir()
    command = ["tac-opt", "-", "-o", "out/model.tflite"]
    result = subprocess.run(
        command, cwd=tmp_path, input=text, capture_output=True, text=True, check=False
    )
    assert (result.returncode, list((tmp_path / "out").iterdir())) == (1, [])
    assert "out/weights.bin" in result.stderr
    WEIGHTS.tofile(tmp_path / "out/weights.bin")
    subprocess.run(command, cwd=tmp_path, input=text, text=True, check=True)
    assert_adds_weights(tmp_path / "out/model.tflite")


def test_translate(tmp_path):
    translate(save_source(tmp_path / "source"), "-device-specs=GPU", "-o", tmp_path / "out.tflite")
    assert_adds_weights(tmp_path / "out.tflite")


def test_other_weights_of_the_same_name_are_kept(tac_opt, tmp_path):
    source = save_source(tmp_path / "source")
    (WEIGHTS * 2).tofile(tmp_path / "weights.bin")
    assert "in the way" in tac_opt.fails(source, "-o", "out.tflite")


def test_missing_weights(tac_opt, tmp_path):
    source = save_source(tmp_path / "source")
    (tmp_path / "source/weights.bin").unlink()
    assert "'weights.bin', which is not beside it" in tac_opt.fails(source, "-o", "out.tflite")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("weights.tflite", ["-o", "source/weights.tflite"]),
        ("weights.tflite", ["-o", "weights.tflite"]),
        ("weights.json", ["--config=pixel4", "--report=source/weights.json"]),
        ("CPU.tflite", ["--config=pixel4", "--strategy=host", "--emit-devices=source"]),
        ("CPU.tflite", ["--config=pixel4", "--strategy=host", "--emit-devices=out"]),
    ],
)
def test_no_output_takes_the_place_of_the_weights(tac_opt, tmp_path, name, flags):
    assert name in tac_opt.fails(save_source(tmp_path / "source", name), *flags)
