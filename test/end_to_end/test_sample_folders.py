"""Folders of photos: stray files, order, classes, several inputs, and the commands."""

import os
import tracemalloc
import zipfile

import numpy as np
import pytest
from media_models import PIXELS, doubling, fed, metadata, opened, photo
from runtime_command import Runtime

from tac_opt import TacError, calibrate, verify
from tac_opt.model_builder import Model
from tac_opt.samples.loading import sample_files
from tac_opt.samples.options import SampleFiles

SHAPE = [1, 6, 8, 3]


def levels(model, folder, limit=None):
    return [round(value.max() * 255) for value in fed(model, folder, limit)]


def test_stray_files_are_skipped(tmp_path):
    for level, name in enumerate(["a2.PNG", "a10.bmp", "b \xe9.Tiff", os.fsdecode(b"c\xff.png")]):
        photo(tmp_path / name, level)
    photo(tmp_path / ".thumbnails/a.png")
    photo(tmp_path / "__MACOSX/a.png")
    for name in [".DS_Store", "._a2.PNG", "Thumbs.db", "desktop.ini", "README", "labels.txt"]:
        (tmp_path / name).write_text("stray")
    np.save(tmp_path / "labels.npy", np.arange(4))
    (tmp_path / "loop").symlink_to(".")
    assert levels(doubling(tmp_path, SHAPE), tmp_path) == [0, 1, 2, 3]
    assert len(sample_files(tmp_path)) == 4


def test_a_folder_of_arrays_ignores_photos_and_refuses_their_flags(tmp_path):
    model = doubling(tmp_path, SHAPE)
    with pytest.raises(TacError, match="it has no samples; put photos"):
        fed(model, tmp_path)
    photo(tmp_path / "preview.png", 9)
    np.save(tmp_path / "x.npy", np.ones(SHAPE))
    assert levels(model, tmp_path) == [255]
    with pytest.raises(TacError, match=r"--mean is for photos or sound, and .*x\.npy is read as"):
        fed(model, tmp_path, mean=0)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(TacError, match=r"a\.png: cannot read it: it is not a regular file"):
        fed(doubling(tmp_path, SHAPE), tmp_path)


def test_only_the_files_that_are_needed_are_read(tmp_path):
    photo(tmp_path / "a.png", 7)
    (tmp_path / "b.png").write_text("damaged")
    assert levels(doubling(tmp_path, SHAPE), tmp_path, 1) == [7]


def test_memory_does_not_grow_with_the_folder(tmp_path):
    for index in range(100):
        photo(tmp_path / f"{index}.png")
    samples = opened(doubling(tmp_path, [1, 256, 256, 3]), tmp_path)
    tracemalloc.start()
    try:
        sizes = [value.nbytes for sample in samples for [value] in sample.values()]
        assert tracemalloc.get_traced_memory()[1] < sum(sizes) / 8
    finally:
        tracemalloc.stop()


def classes(tmp_path, names, attached=None):
    """The model has three classes, and the photos of the Nth name have the level N."""
    for level, name in enumerate(names):
        for index in range(2):
            photo(tmp_path / name / f"{index}.png", level)
    model = doubling(tmp_path, SHAPE, described=metadata(labels=attached and "names.txt"))
    if attached:
        with zipfile.ZipFile(model, "a") as archive:
            archive.writestr("names.txt", attached)
    labels = opened(model, tmp_path).labels()
    return [label for _, label in sorted({*zip(levels(model, tmp_path), labels, strict=True)})]


def test_subfolders_are_read_in_proportion(tmp_path):
    for level, count in enumerate([4, 2]):
        for index in range(count):
            photo(tmp_path / f"{level}/{index}.png", level)
    assert levels(doubling(tmp_path, SHAPE), tmp_path) == [0, 1, 0, 0, 1, 0]
    with pytest.raises(TacError, match="leave out --labels"):
        sample_files(tmp_path)


def test_classes_in_alphabetical_order(tmp_path, caplog):
    assert classes(tmp_path, ["dog", "ant", "cat"]) == [2, 0, 1]
    assert "alphabetical order" in caplog.text


def test_classes_by_number(tmp_path):
    assert classes(tmp_path, ["02", "0"]) == [2, 0]


def test_classes_from_the_model(tmp_path):
    assert classes(tmp_path, ["ant", "sea_lion"], "Sea lion\ncat\nant\n") == [2, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["dog\r\ncat \r\nant\r\n\r\n", "0 dog\n1 cat\n2 ant"])
def test_classes_from_a_list(tmp_path, text, encoding):
    (tmp_path / "labels.txt").write_bytes(text.encode(encoding))
    assert classes(tmp_path, ["ant", "dog"], "ant\ncat\ndog") == [2, 0]


@pytest.mark.parametrize(
    ("names", "attached", "message"),
    [
        (["ant", "cat"], None, "it has 2 classes, and no output"),
        (["1", "3"], None, "has no class 3"),
        (["ant", "cats"], "ant\ncat\ndog", r"'cats' is not a class .* \(did you mean 'cat'"),
        (["ant", "cat"], "name\nant\ncat\ndog", "it lists 4 classes"),
        (["ant", "cat"], "ant\ncat\ncat", "it lists 'cat' twice"),
        (["ant", "."], None, r"0\.png: it has no class"),
    ],
)
def test_classes_that_cannot_be_numbered(tmp_path, names, attached, message):
    with pytest.raises(TacError, match=message):
        classes(tmp_path, names, attached)


def test_an_empty_list_of_classes_does_not_hide_the_model_s(tmp_path):
    (tmp_path / "labels.txt").write_text("\n")
    with pytest.raises(TacError, match="it is empty"):
        classes(tmp_path, ["a", "b", "c"], attached="c\nb\na")


def test_several_inputs(tmp_path):
    builder = Model()
    graph = builder.main
    graph.returns(graph.op("mul", graph.input(SHAPE), graph.input([1])), signature="scale")
    model, folder = builder.save(tmp_path / "m.tflite"), tmp_path / "d"
    photo(folder / "photos/a.png")
    with pytest.raises(TacError, match="has the inputs input0, input1; give each a subfolder"):
        opened(model, folder)
    (folder / "photos").rename(folder / "input0")
    with pytest.raises(TacError, match="it has nothing for input 'input1'"):
        opened(model, folder)
    np.save(folder / "input1.npy", [2, 3])
    with pytest.raises(TacError, match="'input0' has 1, 'input1' has 2 samples"):
        opened(model, folder)
    photo(folder / "input0/b.png")
    expected = [{"input0": PIXELS / np.float32(255), "input1": [gain]} for gain in (2, 3)]
    assert calibrate(model, folder) == calibrate(model, expected)


def test_each_signature_gets_its_own_size(tmp_path):
    model = Model()
    for name, shape in {"small": [1, 4, 4, 3], "large": [1, 3, 9, 9], "text": [1, 7]}.items():
        graph = model.main if name == "small" else model.subgraph(name)
        graph.returns(graph.op("neg", graph.input(shape)), signature=name)
    [sample] = opened(model.save(tmp_path / "m.tflite"), photo(tmp_path / "a.png"))
    shapes = {entry.signature: value.shape for entry, [value] in sample.items()}
    assert shapes == {"small": (1, 4, 4, 3), "large": (1, 3, 9, 9)}


def test_the_functions_take_photos(tmp_path):
    model, folder = doubling(tmp_path, SHAPE), photo(tmp_path / "d/a.png").parent
    assert calibrate(model, SampleFiles(folder, std=2)) == calibrate(model, [PIXELS / 2])
    assert verify(model, model, folder).samples == 1


@pytest.mark.parametrize(
    "command",
    [
        "verify m.tflite m.tflite d --json=OUT",
        "run devices d --runs=1 --json=OUT",
        "profile m.tflite --data=d --generate=none --passes=1 -o OUT",
    ],
)
def test_the_commands_take_photos(tmp_path, tac_opt, command):
    runtime = Runtime(tmp_path)
    tac_opt(doubling(tmp_path, SHAPE), "--config=pixel4", "--emit-devices=devices")
    photo(tmp_path / "d/a.png")
    arguments = command.replace("OUT", "out.json").split()
    assert runtime(*arguments).stderr.count("scaled to [0, 1]") == 1
    assert "mean 1,2,3 and std 4" in runtime(*arguments, "--mean=1,2,3", "--std=4").stderr
    assert "also an input" in runtime.fails(*command.replace("OUT", "d/a.png").split())
    (tmp_path / "d/0.jpg").write_text("damaged")
    assert "d/0.jpg: cannot read it" in runtime.fails(*arguments)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--bgr", "--bgr is for photos or sound, and there is no DATA"),
        ("--mean=high", "'high' is not numbers"),
        ("--image-size=big", "'big' is not a height and a width"),
    ],
)
def test_bad_flags(tmp_path, flag, message):
    model = doubling(tmp_path, SHAPE)
    assert message in Runtime(tmp_path).fails("verify", model, model, flag)
