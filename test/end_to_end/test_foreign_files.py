"""A file that is not a .tflite model is named for what it is, whatever it is called."""

import gzip
import io
import zipfile

import pytest
from conftest import EXAMPLE


def zipped(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(name, "content")
    return data.getvalue()


FILES = {
    "onnx2tf": b"\x08\x08\x12\x07pytorch\x1a\x052.1.0:\x00",
    "from_saved_model": b"\x08\x01\x12\x04\x0a\x02\x0a\x00",
    "from_keras_model": zipped("metadata.json", "config.json", "model.weights.h5"),
    "Keras": b"\x89HDF\r\n\x1a\n" + bytes(100),
    "MediaPipe .task bundle; unzip it": b"\0\0" + zipped("detector.tflite", "landmarks.tflite"),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "PyTorch": zipped("archive/data.pkl"),
    "tac-runtime calibrate": zipped("x.npy"),
    "gzip": gzip.compress(b"model"),
    "web page": b"\n\n<!DOCTYPE html>\n<html></html>",
}


@pytest.mark.parametrize("advice", FILES)
def test_file_gets_advice(refusal, advice):
    assert advice in refusal(FILES[advice])


def test_saved_model_folder(tac_opt, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/saved_model.pb").write_bytes(FILES["from_saved_model"])
    assert "from_saved_model" in tac_opt.fails("export")


@pytest.mark.parametrize("name", ["model.onnx", "model.task", "saved_model.pb"])
def test_a_model_is_one_under_any_name(tac_opt, tmp_path, name):
    (tmp_path / name).write_bytes(EXAMPLE.read_bytes() + zipped("labels.txt"))
    assert tac_opt.plan(name, "pixel4")["optimal"]


@pytest.mark.parametrize("lost", [1, 22, 60])
def test_model_whose_archive_is_cut_short(refusal, lost):
    assert "cut short" in refusal(EXAMPLE.read_bytes() + zipped("labels.txt")[:-lost])
