"""The order and byte order of samples, and data that would give meaningless results."""

import json
import math

import numpy as np
import pytest
from runtime_command import Runtime
from systems import device, system

from tac_opt import TacError, calibrate, tune, verify
from tac_opt.model_builder import Model, affine
from tac_opt.runtimes.model import Model as ModelFile
from tac_opt.samples.loading import read_samples

VALUES = np.arange(1, 9).reshape(4, 2)
COMMANDS = [
    "calibrate m.tflite d.npz -o out.json",
    "verify m.tflite m.tflite d.npz --json=out.json",
    "tune m.tflite d.npz --config=pixel4 --min-snr=10 -o out.tflite",
]


def doubling(path, dtype="float32", **fields):
    model = Model()
    x = model.main.input([2], dtype, name="x", **fields)
    model.main.returns(model.main.op("add", x, x, dtype=dtype, **fields))
    return model.save(path)


@pytest.fixture
def runtime(tmp_path):
    model = Model()
    graph = model.main
    graph.returns(graph.op("add", graph.input([2], name="a"), graph.input([2], name="b")))
    model.save(tmp_path / "m.tflite")
    return Runtime(tmp_path)


@pytest.mark.parametrize("stored", [">f4", ">f8", ">f2", ">i4", ">i2"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_big_endian_samples_keep_their_values(tmp_path, stored, dtype):
    model = doubling(tmp_path / "m.tflite", dtype)
    np.save(tmp_path / "d.npy", VALUES.astype(stored))
    np.savez(tmp_path / "d.npz", x=VALUES.astype(stored))
    for data in (tmp_path / "d.npy", tmp_path / "d.npz", VALUES.astype(stored)):
        fed = [
            value
            for sample in read_samples(ModelFile(model), data, None)
            for [value] in sample.values()
        ]
        assert b"".join(value.tobytes() for value in fed) == VALUES.astype(dtype).tobytes()
        assert calibrate(model, data) == calibrate(model, VALUES)


def test_a_folder_is_read_in_natural_order(tmp_path):
    model = ModelFile(doubling(tmp_path / "m.tflite"))
    names = ["a", "a1_2", "a1_10", "a2", "a03", "a10", "b1"]
    for position, name in enumerate(names):
        np.save(tmp_path / f"{name}.npy", [position, position])
    fed = [
        value[0] for sample in read_samples(model, tmp_path, None) for [value] in sample.values()
    ]
    assert fed == list(range(len(names)))


@pytest.mark.parametrize("digits", [1, 2])
def test_labels_need_one_order_of_the_files(tmp_path, digits):
    model, labels = doubling(tmp_path / "m.tflite"), np.arange(12) // 3 % 2
    (tmp_path / "frames").mkdir()
    for number, label in enumerate(labels):
        np.save(tmp_path / f"frames/frame{number:0{digits}}.npy", np.eye(2)[label])
    np.save(tmp_path / "labels.npy", labels)
    (tmp_path / "system.json").write_text(json.dumps(system(device("NPU", ["add"]))))
    arguments = model, tmp_path / "frames", tmp_path / "system.json"
    for given in (tmp_path / "labels.npy", labels):
        if digits == 2:
            assert tune(*arguments, max_top1_drop=0, labels=given).source_top1 == 100
        else:
            with pytest.raises(
                TacError, match=r"ambiguous, since frame9\.npy comes before frame10"
            ):
                tune(*arguments, max_top1_drop=0, labels=given)
    assert tune(*arguments, min_snr_db=10).held_out_samples == 6


@pytest.mark.parametrize("command", COMMANDS)
def test_an_input_that_is_always_nan(runtime, tmp_path, command):
    np.savez(tmp_path / "d.npz", a=VALUES, b=np.full((4, 2), np.nan))
    assert "d.npz: input 'b' is NaN in every sample" in runtime.fails(*command.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_data_that_is_all_zero(runtime, tmp_path, command):
    np.savez(tmp_path / "d.npz", a=VALUES * 0, b=VALUES * -0.0)
    assert "d.npz: every value of every input is zero" in runtime.fails(*command.split())


def test_the_samples_that_tune_calibrates_on_are_checked_alone(runtime, tmp_path):
    np.savez(tmp_path / "d.npz", a=VALUES * (VALUES > 4), b=VALUES * 0)
    assert "the first 2 samples, which calibrate: every value" in runtime.fails(
        *COMMANDS[2].split()
    )


def test_some_zeros_and_some_nans_are_data(runtime, tmp_path):
    model = tmp_path / "m.tflite"
    data = [{"a": a, "b": [0, 0]} for a in ([0, 0], [np.nan, np.nan], [np.nan, 3])]
    [a, b] = calibrate(model, data)["subgraphs"][0]["inputs"]
    assert (a["min"], a["max"], b["min"], b["max"]) == (0, 3, 0, 0)
    assert verify(model, model, data).min_snr_db == math.inf


@pytest.mark.parametrize(
    ("fields", "data", "message"),
    [
        ({"dtype": "int8", "quantization": affine(0.5, 3)}, [[1, np.nan]], "it has NaN"),
        ({"dtype": "int32"}, [[np.nan, np.nan]], "it has NaN"),
        ({"dtype": "int8", "quantization": affine(0.5, 3)}, [[0.0, 0.0]], "is zero"),
        ({"dtype": "int8", "quantization": affine(0.5, 3)}, np.zeros((1, 2), "int8"), "is zero"),
        ({"dtype": "int32"}, [[0.25, 0.5]], "is zero, once cast"),
    ],
)
def test_an_integer_input_hides_neither(tmp_path, fields, data, message):
    model = doubling(tmp_path / "m.tflite", **fields)
    with pytest.raises(TacError, match=message):
        verify(model, model, data)
