"""An output may take the source's place only if it computes the same."""

import shutil
import subprocess

import numpy as np
import pytest
from conftest import EXAMPLE, ROOT, TAC_OPT
from graphs import chain
from inference import invoke, load
from systems import device, system

from tac_opt.model_builder import Model, affine

REFUSAL = "this is also"


def gpu_with(ops, **target):
    gpu = device("GPU", ops)
    gpu["target"] |= target
    return system(gpu)


@pytest.fixture
def source(tmp_path):
    return shutil.copy(EXAMPLE, tmp_path / "model.tflite")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["-tac-dequantize"], "the pass 'tac-dequantize'"),
        (["--pass-pipeline=builtin.module(tac-dequantize)"], "the pass 'tac-dequantize'"),
        (["--pass-pipeline=builtin.module(func.func(cse))"], "a pass"),
        (["--input-shape=x=2x8x8x8"], "--input-shape"),
        (["--drop-unknown-fields"], "--drop-unknown-fields"),
        (["--quantize=fp16"], "quantization"),
    ],
)
def test_change_that_may_be_lossy(tac_opt, tmp_path, flags, reason):
    chain("conv_2d").save(tmp_path / "model.tflite")
    (tmp_path / "hard.tflite").hardlink_to(tmp_path / "model.tflite")
    (tmp_path / "soft.tflite").symlink_to("model.tflite")
    for name in ("model.tflite", "hard.tflite", "soft.tflite"):
        assert f"also the input, and {reason}" in tac_opt.fails("model.tflite", *flags, "-o", name)


@pytest.mark.parametrize(
    "feed", ["{} - < model.tflite", "{} /dev/stdin < model.tflite", "cat model.tflite | {} -"]
)
@pytest.mark.parametrize(
    "command",
    [
        "tac-opt -tac-dequantize -o model.tflite",
        "tac-opt --config=pixel4 --overlay=model.tflite",
        "tac-translate -device-specs=GPU -o model.tflite",
    ],
)
def test_source_on_standard_input(tac_opt, tmp_path, source, feed, command):
    before = tac_opt.contents()
    result = subprocess.run(
        feed.format(command), shell=True, cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (result.returncode, tac_opt.contents()) == (1, before)
    assert REFUSAL in result.stderr


def test_model_of_a_device_on_standard_input(tac_opt, tmp_path):
    flags = ["--config=pixel4", "--strategy=host", "--emit-devices=out"]
    tac_opt(EXAMPLE, *flags)
    before = tac_opt.contents()
    with (tmp_path / "out/CPU.tflite").open("rb") as model:
        result = tac_opt.attempt("-", *flags, stdin=model)
    assert (result.returncode, tac_opt.contents()) == (1, before)


def subtraction(dtype, **fields):
    model = Model()
    graph = model.main
    operands = [graph.input([1, 4], dtype, **fields) for _ in range(2)]
    graph.returns(graph.op("sub", *operands, dtype=dtype, name="y", **fields))
    return model


def test_inexact_rewrite_of_a_config(tac_opt, tmp_path):
    subtraction("int8", quantization=affine(0.1)).save(tmp_path / "model.tflite")
    config = tac_opt.config(
        gpu_with(["add", "mul", "quantize"], rewrites={"quantized_sub_to_add": "on"})
    )
    message = tac_opt.fails("model.tflite", config, "--pin=y=GPU", "-o", "model.tflite")
    assert "the rewrite 'quantized_sub_to_add'" in message
    tac_opt("model.tflite", config, "--pin=y=CPU", "-o", "model.tflite")


def test_exact_rewrite(tac_opt, tmp_path):
    path = subtraction("float32").save(tmp_path / "model.tflite")
    before = path.read_bytes()
    result = tac_opt(path, tac_opt.config(gpu_with(["add", "mul"])), "--pin=y=GPU", "-o", path)
    assert "sub_to_add" in result.stderr
    assert path.read_bytes() != before
    x = np.arange(4, dtype=np.float32).reshape(1, 4)
    np.testing.assert_array_equal(invoke(load(path), [3 * x, x])[0], 2 * x)


def test_custom_decomposition(tac_opt, tmp_path):
    subtraction("float32").save(tmp_path / "model.tflite")
    body = '%r = decomp.op "add"(%x, %y)\n decomp.return %r'
    (tmp_path / "own.mlir").write_text(
        "decomp.func @own<T: [f32]>(%x: tensor<T>, %y: tensor<T>) -> tensor<T>\n"
        f'attributes {{builtin = "sub"}} {{\n {body}\n}}'
    )
    flags = [
        tac_opt.config(gpu_with(["add", "reshape"])),
        "--enable-rewrite=own.mlir",
        "--pin=y=GPU",
    ]
    assert "the rewrite 'own'" in tac_opt.fails("model.tflite", *flags, "-o", "model.tflite")


@pytest.mark.parametrize(
    "flag",
    [
        "--split-input-file",
        "--mlir-elide-elementsattrs-if-larger=1",
        "--mlir-elide-resource-strings-if-larger=1",
        "--mlir-print-local-scope",
    ],
)
def test_text_that_may_be_incomplete(tac_opt, flag):
    tac_opt(EXAMPLE, "-o", "model.mlir")
    assert REFUSAL in tac_opt.fails("model.mlir", flag, "-o", "model.mlir")


def test_exact_passes(tac_opt, tmp_path, source):
    tac_opt(EXAMPLE, "-o", "copy.tflite")
    with source.open("rb") as model:
        tac_opt("-", "-tac-normalize", "-tac-inline-calls", "-o", "model.tflite", stdin=model)
    assert source.read_bytes() == (tmp_path / "copy.tflite").read_bytes()


def test_new_file_is_synced_before_it_replaces_the_source(tmp_path, source):
    if not shutil.which("strace") or subprocess.call(["strace", "-o/dev/null", "true"]):
        pytest.skip("strace cannot trace here")
    log = tmp_path / "calls.log"
    trace = ["strace", f"-o{log}", "-etrace=write,fsync,/^rename"]
    subprocess.run([*trace, "tac-opt", source, "-o", source], check=True)
    calls = [line.split("(")[0] for line in log.read_text().splitlines() if "(" in line]
    assert calls[-3:-1] == ["write", "fsync"]
    assert calls[-1].startswith("rename")


@pytest.mark.parametrize(
    ("patch", "reason"), [({"passes": []}, "a device's compiler"), ({}, "the pass 'acme-cleanup'")]
)
def test_code_of_a_plugin(tac_opt, patch, reason):
    vendor = TAC_OPT.parents[1] / "examples/vendor"
    tac_opt(ROOT / "examples/vendor/model.mlir", "-o", "model.tflite")
    config = tac_opt.config({"extends": str(vendor / "with-plugin.json")} | patch)
    assert reason in tac_opt.fails("model.tflite", config, "--allow-plugins", "-o", "model.tflite")
