"""The files that tac-runtime reads: as people save them, damaged, and hostile."""

import io
import json
import os
import pickle
import random
import zipfile

import numpy as np
import pytest
from graphs import chain, counter, loop
from runtime_command import Runtime
from systems import device, system
from test_import import ROWS, benchmark, table

from tac_opt import TacError, calibrate, profile, verify
from tac_opt.litert import schema
from tac_opt.model_builder import Model
from tac_opt.profiling.records import read_records
from tac_opt.runtimes import tracing
from tac_opt.runtimes.program import open_schedule
from tac_opt.samples import arrays
from tac_opt.tuning.labels import read_labels

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]


def mutations(content, count):
    """Each has a few bytes changed, dropped or repeated."""
    rng = random.Random(0)
    for _ in range(count):
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            at, source, size = *rng.choices(range(len(damaged)), k=2), rng.randint(1, 8)
            piece = rng.choice([rng.randbytes(size), content[source : source + size], b""])
            damaged[at : at + size] = piece
        yield bytes(damaged)


def refusals(read, file, count):
    """How many mutations of `file` give a message. It must name the folder that they are in."""
    messages = []
    for content in mutations(file.read_bytes(), count):
        file.write_bytes(content)
        try:
            read()
        except TacError as error:
            messages.append(str(error))
    assert [message for message in messages if str(file.parent) not in message] == []
    return len(messages)


@pytest.fixture
def model(tmp_path):
    return chain("abs", "neg", side=1).save(tmp_path / "m.tflite")


@pytest.fixture
def schedule(tac_opt, model, tmp_path):
    npu = device("NPU", ["neg"], runtime={"kernels": "reference"})
    tac_opt.plan(model, system(npu), "--emit-devices=out")
    return tmp_path / "out/schedule.json"


def times_in(tmp_path, content):
    (tmp_path / "p.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [record.us for record in read_records(tmp_path / "p.csv")]


@pytest.mark.parametrize("seed", range(40))
def test_a_csv_gives_its_times_however_it_is_saved(tmp_path, seed):
    rng = random.Random(seed)
    times = [0.25, 1234.5, *(round(10 ** rng.uniform(-2, 7), 3) for _ in range(5))]
    mark, grouping = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")])
    spelling = str.maketrans({".": mark, ",": grouping})
    rows = [["Run 3"], []] * rng.randint(0, 2) + [["Name", "Time (µs)"]]
    rows += [[f"t{i}", f'"{time:,}"'.translate(spelling)] for i, time in enumerate(times)]
    text = rng.choice(["\n", "\r\n", "\r"]).join(map(rng.choice(",;\t").join, rows))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    assert times_in(tmp_path, text.encode(encoding)) == times


def test_a_log_copied_from_a_web_page(tmp_path):
    assert times_in(tmp_path, benchmark(table(ROWS, False)).replace(" ", "\xa0")) == [12, 1500]


def test_a_spreadsheet_may_save_the_csv_of_benchmark_model_again(tmp_path):
    lines = benchmark(table(ROWS, True), True).replace(", ", ";").replace(".", ",").splitlines()
    padded = [line + ";" * (9 - line.count(";")) for line in lines]
    assert times_in(tmp_path, "\r\n".join(padded)) == [12, 1500]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;us\na;1.234\nb;0,5", "line 2: the point in 1.234 may or may not be decimal, beside"),
        ("name;us\na;0.5\nb;1,234", "line 3: the comma in 1,234 may or may not be decimal, beside"),
        ("name;us\na;1.234\nb;12", "line 2: the point in 1.234 may or may not be decimal"),
        ("name;us\na;0.5\nb;0,5", "line 3: '0,5' has another decimal mark than '0.5'"),
        ("name,us\na,1_0", "line 2: '1_0' is not a time"),
        ("index,us\n1.000,1", "line 2: '1.000' is not a position"),
        ("subgrahp,index,us\n1,0,1", "column 1: there is no column 'subgrahp' (did you mean 'subg"),
        ("us,nmae\n1,a", "line 1, column 2: there is no column 'nmae' (did you mean 'name'?)"),
        ("name,name,us\na,b,1", "line 1, column 2: 'name' is there twice"),
        ("name,time\na,1", "line 1: no column is a time"),
        ("layer,us\na,1", "line 1: no column says which op"),
        ("name,us" + "," * 1000, "over 1000 columns"),
        pytest.param(f"name,us\n{'a' * 200_000},1", "line 2: it is not CSV", id="long cell"),
        pytest.param(
            benchmark(table([("NEG", 1, "[a]:" + "9" * 5000)], True), True),
            "its name ends in no position",
            id="long position",
        ),
    ],
)
def test_unclear_profiles(tmp_path, content, message):
    with pytest.raises(TacError, match=r"p\.csv") as error:
        times_in(tmp_path, content)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,ABSS,", "line 2: op 0 is abs, not ABSS, which is no op (did you mean 'abs'?)"),
        (",,neg_1", "line 2: no op is called 'neg_1' (did you mean 'neg1'?)"),
    ],
)
def test_an_unknown_op_gets_the_nearest_name(model, tmp_path, row, message):
    (tmp_path / "p.csv").write_text(f"index,op,name,us\n{row},1")
    assert message in Runtime(tmp_path).fails("profile", model, "--import=p.csv", "-o", "c.json")


def test_generated_ops_in_any_spelling():
    [own] = profile(generated=["TFL.Neg"], passes=1)["devices"]
    assert list(own["cost_model"]["measurements"]) == ["neg"]


@pytest.mark.parametrize(
    "content",
    [benchmark(table(ROWS, False)), benchmark(table(ROWS, True)), "index;op;ms\n0;neg;1.000,5\n"],
    ids=["log", "log as CSV", "CSV"],
)
def test_a_damaged_profile_is_read_or_refused(tmp_path, content):
    file = tmp_path / "p.txt"
    file.write_text(content)
    assert refusals(lambda: read_records(file), file, 300) > 10


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_schedule_as_an_editor_saves_it(model, schedule, encoding):
    text = schedule.read_text().replace("\n  ]", ", /* a, ] */\n  ]").replace("{\n", '{ // "\n')
    schedule.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert verify(model, schedule.parent, layers=False).min_snr_db == np.inf


def test_comments_and_commas_inside_strings_stay(schedule):
    name = 'a//b /* c */ ,] \\",} é'
    schedule.write_text(schedule.read_text().replace("null", json.dumps(name)))
    assert list(open_schedule(schedule.parent).sequences) == [name]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"CPU.tflite"', '"../m.tflite"', "files.CPU: '../m.tflite' is not the name of a file in"),
        ('"CPU.tflite"', '"/dev/zero"', "is not the name of a file in the folder"),
        ('"CPU.tflite"', '"a\\u0000"', "is not the name of a file in the folder"),
        (': "CPU.tflite"', ": 3", "files.CPU: it must be a string"),
        ('"version": 1', '"version": 2', "version: only version 1 is known"),
        ('"version": 1', '"version": "1"', "version: it must be a number"),
        ('"version": 1', '"version": 1, "version": 1', "the key 'version' twice"),
        ('"version": 1,', '"version": 1', "line 3, column 3: it is not JSON"),
        ('"steps"', '"stpes"', "entries[0]: there is no key 'stpes' (did you mean 'steps'?)"),
        ('"device": "NPU"', '"device": "npu"', "steps[1].device: there is no device 'npu' (did"),
        ('"p0"', '"p9"', "CPU.tflite: there is no signature 'p9'"),
        ('"x"', '"y"', "CPU.tflite: signature 'p0' has other inputs or outputs"),
        ('[\n        "x"', '["y"', "steps[0]: no input or earlier step gives it 'x'"),
        ('"stateful": false', '"after": [0]', "after[0]: it must be the index of an earlier step"),
        ('"threads": 1', '"threads": 1e99', "threads: it must be a number from 1 to 1024"),
        ('"threads": 1', '"threads": NaN', "it is not JSON: Invalid value"),
        ('"threads": 1', '"threads": 1e999', "it is not JSON: Number too big"),
        ('"version": 1,', '"version": /* é */ ?', "line 2, column 22: it is not JSON"),
        ('"predicted_us": 100', '"predicted_us": -1', "predicted_us: it must be a number"),
        pytest.param(
            '"files": {',
            '"files": {' + "".join(f'"{i}": "",' for i in range(255)),
            "over the limit of 256",
            id="devices",
        ),
        pytest.param("null", "[" * 100_000, "nested more than 64 deep", id="nesting"),
        pytest.param("null", "9" * 5000, "it is not JSON: Number too big", id="digits"),
    ],
)
def test_bad_schedules(schedule, old, new, message):
    schedule.write_text(schedule.read_text().replace(old, new))
    with pytest.raises(TacError, match=r"schedule\.json") as error:
        open_schedule(schedule.parent)
    assert message in str(error.value)


def test_a_damaged_schedule_is_read_or_refused(schedule):
    assert refusals(lambda: open_schedule(schedule.parent), schedule, 200) > 100


def npy(shape, descr="<f4"):
    stream = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue() + bytes(32)


def npz(member, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        archive.writestr(zipfile.ZipInfo("x.npy"), member, compression)
    return stream.getvalue()


BAD_SAMPLES = {
    "pickle": (pickle.dumps([1.0]), "not a NumPy file"),
    "objects": (npy((1,), "|O"), "pickled objects"),
    "packed objects": (npz(npy((1,), "|O")), "pickled objects"),
    "huge": (npy((10**15, 8)), "cannot read it"),
    "packed and huge": (npz(npy((10**15, 8))), "cannot read it"),
    "overflow": (npy((10**30,)), "cannot read it"),
    "many of nothing": (npy((10**15, 0)), "claims 1000000000000000 samples"),
    "not an array": (npz(b"text"), "'x' is not an array"),
    "complex": (npy((1, 8), "<c8") + bytes(32), "complex64 cannot be cast"),
    "open bracket": (npy((1, 8)).replace(b"}", b"("), "cannot read it"),
}


@pytest.mark.parametrize("case", BAD_SAMPLES)
def test_bad_samples(model, tmp_path, case):
    content, message = BAD_SAMPLES[case]
    (tmp_path / "d.npz").write_bytes(content)
    with pytest.raises(TacError, match=rf"d\.npz.*{message}"):
        calibrate(model, tmp_path / "d.npz")


def test_an_archive_too_large_for_memory_is_not_unpacked(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "d.npz", y=np.zeros(10_000))
    monkeypatch.setattr(arrays, "_memory_bytes", lambda: 100_000)
    with pytest.raises(TacError, match="over half of this machine's memory"):
        read_labels(tmp_path / "d.npz")


@pytest.mark.parametrize("content", [npy((1, 8)), npz(npy((1, 8)))], ids=["npy", "npz"])
def test_damaged_samples_are_read_or_refused(model, tmp_path, content):
    file = tmp_path / "d.npz"
    file.write_bytes(content)
    assert refusals(lambda: calibrate(model, file), file, 100) > 50


def test_hidden_files_in_a_folder_are_not_samples(model, tmp_path):
    with (tmp_path / "A.NPY").open("wb") as stream:
        np.save(stream, np.ones((1, 8)))
    (tmp_path / "._A.npy").write_bytes(b"Finder's")
    assert calibrate(model, tmp_path)["samples"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("calibrate pipe m.tflite", "pipe: cannot read it: it is not a regular file"),
        ("calibrate m.tflite pipe", "pipe: cannot read it: it is not a regular file"),
        ("profile m.tflite --import=pipe", "pipe: it is neither"),
        ("profile m.tflite --import=/dev/zero", "over the limit of 256 MiB"),
    ],
)
def test_inputs_without_an_end(model, tmp_path, arguments, message):
    os.mkfifo(tmp_path / "pipe")
    assert message in Runtime(tmp_path).fails(*arguments.split(), "-o", "c.json")


@pytest.mark.parametrize("name", ["pointer.tflite", "saved_model"])
@pytest.mark.parametrize(
    "command",
    [
        "calibrate {} d.npy -o c.json",
        "verify {} m.tflite",
        "profile {} -o c.json",
        "tune {} d.npy --config=pixel4 --min-snr=1",
    ],
)
def test_tac_opt_says_what_another_kind_of_model_is(tac_opt, model, tmp_path, command, name):
    (tmp_path / "pointer.tflite").write_text("version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "saved_model").mkdir()
    (tmp_path / "saved_model/saved_model.pb").write_bytes(b"\x08\x01\x12")
    own = tac_opt.fails(tmp_path / name, "--list-ops").splitlines()[0]
    reason = own.partition(f"{tmp_path / name}: ")[2].rstrip(".")
    message = Runtime(tmp_path).fails(*command.format(name).split())
    assert message == f"error: {name}: tac-opt cannot read it: {reason}\n"


def test_a_subgraph_that_calls_itself(tmp_path):
    recursive = loop()
    recursive.main.root.operators[1].builtinOptions.bodySubgraphIndex = 0
    recursive.save(tmp_path / "m.tflite")
    assert "m.tflite" in Runtime(tmp_path).fails("verify", "m.tflite", "m.tflite")


def test_an_op_with_the_options_of_another(tmp_path):
    damaged = counter()
    handle = damaged.main.root.operators[1]
    handle.builtinOptionsType = schema.BuiltinOptions.ReshapeOptions
    handle.builtinOptions = schema.ReshapeOptionsT()
    with pytest.raises(TacError, match=r"m\.tflite.*var_handle"):
        calibrate(damaged.save(tmp_path / "m.tflite"), [np.ones(2)])


def test_a_loop_that_does_not_end(tmp_path, monkeypatch):
    monkeypatch.setattr(tracing, "_MAX_TRIPS", 2)
    path = loop().save(tmp_path / "m.tflite")
    with pytest.raises(TacError, match="subgraph 0: a loop has not ended after 2 trips"):
        verify(path, path)


def test_an_input_too_large_to_draw(tmp_path):
    huge = Model()
    huge.main.returns(huge.main.op("neg", huge.main.input([2**30, 2**20], name="x")))
    path = huge.save(tmp_path / "m.tflite")
    with pytest.raises(TacError, match=r"m\.tflite"):
        verify(path, path)
