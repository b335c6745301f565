"""tac-translate, which takes the command line of Google's TAC."""

import flatbuffers
import numpy as np
import pytest
from conftest import ROOT, translate
from contents import op_kinds
from flatbuffers import number_types
from graphs import chain, counter, loop
from programs import outputs_of

CLASSIFIER = ROOT / "examples/classifier_int8.tflite"


def read_metadata(path):
    """By field number, as a reader with TAC's own schema would."""
    data = path.read_bytes()

    def table_at(position):
        return flatbuffers.Table(data, position + int.from_bytes(data[position:][:4], "little"))

    def slots(table, field):
        offset = table.Offset(4 + 2 * field)
        return [table.Vector(offset) + 4 * i for i in range(table.VectorLen(offset))]

    root = table_at(0)
    devices = table_at(root.Pos + root.Offset(4))
    names = [devices.String(slot).decode() for slot in slots(devices, 0)]

    def row(op):
        costs = [op.Get(number_types.Float32Flags, slot) for slot in slots(op, 2)]
        device = names[op.GetSlot(6, 0, number_types.Uint8Flags)]
        return (
            op.GetSlot(4, 0, number_types.Int32Flags),
            device,
            dict(zip(names, costs, strict=True)),
        )

    return [[row(table_at(s)) for s in slots(table_at(sub), 0)] for sub in slots(root, 1)]


def test_metadata_names_the_right_device_at_the_right_position(tmp_path):
    source = chain("conv_2d", "neg", side=32).save(tmp_path / "in.tflite")
    translate(source, "-device-specs=gpu", "-export-runtime-metadata", "-o", tmp_path / "m.v2.bin")
    assert op_kinds(tmp_path / "m.v2.bin") == ["conv_2d", "neg"]
    count = 2 * 8 * 3 * 3 * 8 * 32 * 32 + 32 * 32 * 8
    assert read_metadata(tmp_path / "m.v2.rtmeta") == [
        [
            (0, "GPU", {"GPU": pytest.approx(0.2 * count), "CPU": count}),
            (1, "CPU", {"GPU": -1, "CPU": 1e6}),
        ]
    ]


@pytest.mark.parametrize("devices", ["CPU", "GPU", "NNAPI", "gpu,nnapi"])
@pytest.mark.parametrize("make", [loop, counter, lambda: chain("conv_2d", "tanh", "conv_2d")])
def test_output_computes_the_same(tmp_path, make, devices):
    source = make().save(tmp_path / "in.tflite")
    written = translate(f"-device-specs={devices}", input=source.read_bytes()).stdout
    (tmp_path / "out.tflite").write_bytes(written)
    for old, new in zip(outputs_of(source), outputs_of(tmp_path / "out.tflite"), strict=True):
        np.testing.assert_array_equal(old, new)


def test_a_quantized_model_goes_to_the_gpu_in_float(tmp_path):
    translate(CLASSIFIER, "-device-specs=GPU", "-o", tmp_path / "out.tflite")
    assert op_kinds(tmp_path / "out.tflite").count("dequantize") > 5
    (old,), (new,) = outputs_of(CLASSIFIER), outputs_of(tmp_path / "out.tflite")
    np.testing.assert_allclose(new, old, atol=0.02)


def test_versions_stay_in_mlir_output_only(tmp_path):
    source = chain("conv_2d").save(tmp_path / "in.tflite")
    flags = [source, "-device-specs=GPU", "-inline-subgraphs=false"]
    text = translate(*flags, "-output-mlir").stdout.decode()
    assert "call @func_0_GPU_FLOAT" in text
    assert "private @func_0_CPU_FLOAT" in text
    translate(*flags, "-o", tmp_path / "out.tflite")
    assert op_kinds(tmp_path / "out.tflite") == ["conv_2d"]
    assert b"func_0" not in translate(*flags[:2], "-output-mlir").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "add -device-specs"),
        (["-device-specs=TPU"], "no device 'TPU'"),
        (["-device-specs=GPU", "-export-runtime-metadata", "-o", "-"], "name that with -o"),
    ],
)
def test_failure_is_exit_status_one(tmp_path, flags, message):
    output = [] if "-o" in flags else ["-o", tmp_path / "out.tflite"]
    assert message in translate(CLASSIFIER, *flags, *output, status=1).stderr.decode()
    assert list(tmp_path.iterdir()) == []
