"""Bad input gets one clear error and touches nothing; good input gets the same output each time."""

import struct

import pytest
from conftest import EXAMPLE, OUTPUTS
from graphs import chain, loop
from systems import device, system

from tac_opt.model_builder import Model


@pytest.mark.parametrize("length", [8, 100, 5000, -1])
def test_truncated_model(refusal, length):
    assert "cut short" in refusal(EXAMPLE.read_bytes()[: length if length > 0 else -8])


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0", b'{"a": 1}', b"Hello", b"\x1c\0\0"])
def test_file_of_another_kind(refusal, data):
    assert "not a .tflite model" in refusal(data)


def test_damaged_bytecode(tac_opt, refusal, tmp_path):
    tac_opt(EXAMPLE, "-o", "model.mlirbc")
    data = (tmp_path / "model.mlirbc").read_bytes()
    for at in [4, *range(19, 30), *range(30, len(data), len(data) // 20)]:
        assert "checksum" in refusal(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :])
        assert "checksum" in refusal(data[: max(at, 19)])


def test_bytecode_without_a_checksum(tac_opt, tmp_path):
    tac_opt(EXAMPLE, "-o", "model.mlirbc")
    data = (tmp_path / "model.mlirbc").read_bytes()
    (tmp_path / "other.mlirbc").write_bytes(data.replace(b"tac-opt crc32=", b"another tool, "))
    assert tac_opt("other.mlirbc").stdout == tac_opt("model.mlirbc").stdout


def test_empty_file(refusal):
    assert "is empty" in refusal(b"")


def set_field(path, value):
    def damage(model):
        *steps, last = path
        target = model.root
        for step in steps:
            target = target[step] if isinstance(step, int) else getattr(target, step)
        setattr(target, last, value)

    return damage


GRAPH = ["subgraphs", 0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (set_field(["version"], 2), "schema version 2"),
        (set_field(["subgraphs"], []), "no subgraph"),
        (set_field([*GRAPH, "outputs"], [99]), "tensor 99 does not exist"),
        (set_field([*GRAPH, "operators", 0, "opcodeIndex"], 9), "operator code 9 does not exist"),
        (set_field([*GRAPH, "operators", 1, "inputs"], [3, 3]), "at 'neg1': 'tfl.neg' op requires"),
        (set_field([*GRAPH, "operators", 0, "inputs"], [4, 1, 2]), "has been read before"),
        (set_field([*GRAPH, "operators", 0, "outputs"], [1]), "which is constant"),
        (set_field([*GRAPH, "operators", 0, "builtinOptions", "padding"], 7), "option padding"),
        (set_field([*GRAPH, "operators", 0, "builtinOptionsType"], 250), "newer schema"),
        (set_field([*GRAPH, "tensors", 1, "buffer"], 9), "buffer 9 does not exist"),
        (set_field([*GRAPH, "tensors", 1, "shape"], [2**31 - 1] * 4), "holds 2304 bytes"),
        (set_field([*GRAPH, "tensors", 1, "shape"], [576]), "filter has rank 4"),
        (set_field([*GRAPH, "tensors", 0, "type"], 99), "element type 99"),
        (set_field([*GRAPH, "tensors", 0, "externalBuffer"], 5), "external buffer 5"),
        (set_field(["buffers", 1, "offset"], 2**63), "cut short"),
    ],
)
def test_invalid_model(refusal, damage, message):
    model = chain("conv_2d", "neg")
    damage(model)
    assert message in refusal(model.to_bytes())


@pytest.mark.parametrize(("body", "message"), [(9, "subgraph 9, which"), (0, "tfl.while")])
def test_invalid_body(refusal, body, message):
    model = loop()
    model.main.root.operators[1].builtinOptions.bodySubgraphIndex = body
    assert message in refusal(model.to_bytes())


def test_field_newer_than_the_schema_is_never_dropped_silently(refusal, tac_opt):
    data = bytearray(Model().to_bytes())
    data += bytes(-len(data) % 4)
    root = struct.unpack_from("<I", data)[0]
    vtable = root - struct.unpack_from("<i", data, root)[0]
    slots = data[vtable + 2 : vtable + struct.unpack_from("<H", data, vtable)[0]].ljust(22, b"\0")
    struct.pack_into("<i", data, root, root - len(data))
    data += struct.pack("<H", 26) + slots + struct.pack("<H", 4)
    assert "field 10 of Model" in refusal(bytes(data))
    result = tac_opt("model.tflite", "--drop-unknown-fields", "-o", "out.tflite")
    assert "warning" in result.stderr
    assert "field 10 of Model" in result.stderr


def mistyped(change):
    config = system(device("GPU", ["conv_2d"]))
    change(config, config["devices"][1])
    return config


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c, d: c.update(hots="CPU"), "unknown key 'hots' at line 1, column "),
        (lambda c, d: c.update(host="TPU"), "host: unknown device 'TPU'"),
        (lambda c, d: c.update(version=2), "version: this tac-opt reads version 1"),
        (lambda c, d: c.pop("devices"), "devices: must list"),
        (lambda c, d: c.pop("links"), "no link between 'GPU' and the host"),
        (
            lambda c, d: c["links"][0].update(gb_per_s=0),
            "links[0].gb_per_s: must be a number above",
        ),
        (lambda c, d: c.update(constraints=[{"op": "add"}]), 'needs either "pin" or "forbid"'),
        (lambda c, d: d.update(name="CPU"), "another device is called 'CPU'"),
        (lambda c, d: d.update(max_partitions="4"), "devices[1].max_partitions: must be a whole"),
        (lambda c, d: d.update(target="hexagonn"), "did you mean 'hexagon'?"),
        (lambda c, d: d.pop("cost_model"), "devices[1].cost_model: is missing"),
        (lambda c, d: d["target"]["ops"].update(conv2d={}), "did you mean 'conv_2d'?"),
        (lambda c, d: d["target"]["ops"].update(add={"types": ["int8"]}), "unknown type 'int8'"),
        (
            lambda c, d: d["target"]["ops"].update(conv_2d={"attributes": {"strid_w": {"max": 1}}}),
            "did you mean 'stride_w'?",
        ),
        (lambda c, d: d["cost_model"].update(launch_us=-1), "launch_us: must be a number of 0"),
        (lambda c, d: d["cost_model"].pop("default"), "GPU supports conv_2d, but config.json"),
    ],
)
def test_mistyped_config(tac_opt, change, message):
    text = tac_opt.fails(EXAMPLE, tac_opt.config(mistyped(change)), *OUTPUTS)
    assert "config.json" in text
    assert message in text


def test_config_that_is_not_json(tac_opt, tmp_path):
    (tmp_path / "config.json").write_text('{\n  "host": CPU\n}')
    assert "config.json: not valid JSON: line 2" in tac_opt.fails(EXAMPLE, "--config=config.json")


def test_an_op_that_no_device_runs(tac_opt):
    config = system()
    config["devices"][0]["target"] = {"ops": {"add": {}}}
    assert "at 'pixels': no device can run this quantize" in tac_opt.fails(
        EXAMPLE, tac_opt.config(config)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.tflite"], "missing.tflite: cannot be read"),
        ([EXAMPLE, "--config=pixel5"], "did you mean 'pixel4'?"),
        ([EXAMPLE, "-o", "model.onnx"], "end the name in .tflite, .mlir, .mlirbc or .cc"),
        ([EXAMPLE, "--report=plan.json"], "--report needs a system"),
        ([EXAMPLE, "--config=pixel4", "--emit-devices="], "emit-devices is empty"),
        ([EXAMPLE, "--config=pixel4", "--report=plan.txt"], "end the name in .json"),
        ([EXAMPLE, "--config=pixel4", *OUTPUTS, "--report=no/plan.json"], "folder does not exist"),
        ([EXAMPLE, "--config=pixel4", *OUTPUTS, "--report=./plan.json"], "two outputs have this"),
    ],
)
def test_bad_arguments(tac_opt, arguments, message):
    assert message in tac_opt.fails(*arguments)


def test_output_is_deterministic(tac_opt):
    tac_opt(EXAMPLE, "--config=pixel4", *OUTPUTS)
    first = tac_opt.contents()
    tac_opt(EXAMPLE, "--config=pixel4", *OUTPUTS)
    assert tac_opt.contents() == first


def test_a_placed_model_can_be_placed_again_in_place(tac_opt, tmp_path):
    tac_opt(EXAMPLE, "--config=pixel4", "-o", "fresh.tflite")
    tac_opt(EXAMPLE, "--config=pixel4", "--strategy=host", "-o", "model.tflite")
    tac_opt("model.tflite", "--config=pixel4", "-o", "model.tflite")
    assert (tmp_path / "model.tflite").read_bytes() == (tmp_path / "fresh.tflite").read_bytes()


def test_standard_input_and_output(tac_opt):
    with EXAMPLE.open("rb") as model:
        assert '"tfl.conv_2d"' in tac_opt("-", stdin=model).stdout


def test_summary_goes_to_standard_error_and_no_model_is_written(tac_opt):
    result = tac_opt(EXAMPLE, "--config=pixel4")
    assert (result.stdout, tac_opt.contents()) == ("", {})
    for text in (
        "on CPU alone",
        "Proved optimal",
        "estimates",
        "DSP: operand 1 is quantized per axis",
    ):
        assert text in result.stderr


def test_help_is_short_and_ours(tac_opt):
    text = tac_opt("--help").stdout
    assert len(text.splitlines()) < 160
    assert "--emit-devices" in text
    assert "mlir-print" not in text


def test_a_wrong_choice_lists_the_right_ones(tac_opt):
    result = tac_opt.attempt(EXAMPLE, "--config=pixel4", "--strategy=best")
    assert result.returncode == 1
    assert "optimal, host, greedy, delegate" in result.stderr


def test_misaligned_tables(refusal):
    data = EXAMPLE.read_bytes()
    root = struct.unpack_from("<I", data)[0]
    assert "damaged" in refusal(struct.pack("<I", root + 1) + data[4:8] + b"\0" + data[8:])
