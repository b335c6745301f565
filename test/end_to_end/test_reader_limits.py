"""The readers of users' files refuse what is past their limits, quickly and in little memory."""

import json
import os
import resource
import struct
import subprocess
import zipfile
from functools import partial

import numpy as np
import pytest
import soundfile
import xxhash
from conftest import EXAMPLE, TAC_OPT
from hard_models import WIDTH, Bench, normal_samples, perceptron
from media_models import doubling, metadata, opened, photo
from PIL import Image
from runtime_command import COMMAND, ENVIRONMENT, without_notices

from tac_opt import TacError
from tac_opt.samples import folders

MEMORY_BYTES = 1536 << 20
SECONDS = 20
PHOTO_SHAPE = [1, 4, 4, 3]


def capped(folder, *command):
    """Runs a command under a cap on its address space and on its processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        # Each thread takes address space, and their number depends on the machine.
        env=ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
        preexec_fn=cap,
        capture_output=True,
        text=True,
        timeout=10 * SECONDS,
        check=False,
    )


def refusal_of(folder, *command):
    result = capped(folder, *command)
    assert result.returncode == 1, result.stderr[-500:]
    [message] = [line for line in without_notices(result.stderr) if not line.startswith("note:")]
    assert len(message) < 5000
    return message


def entry(regex):
    return {"regex": regex, "operation": "*", "algorithm_key": "no_quantize"}


def listing(item, count):
    return "[" + f"{item}," * (count - 1) + f"{item}]"


def long_key_over_many():
    members = json.dumps(dict.fromkeys(range(99_999), 0))
    return f'[{{"{"k" * 8_000_000}": {members}}}]'


RECIPES = {
    "large": (lambda: " " * (2**24 + 1), "over 16 MB"),
    "deep": (lambda: "[" * 1_000_000, "nested more than 64 deep"),
    "long list": (lambda: listing(0, 8_000_000), "limit of 1000000 entries"),
    "entries": (lambda: json.dumps([entry(f"a{n}") for n in range(10_001)]), "10000 entries"),
    "long key": (long_key_over_many, "unknown key"),
    "repeats": (lambda: json.dumps([entry("((((a{255}){255}){255}){255})")]), "100000 characters"),
    "groups": (lambda: json.dumps([entry("(" * 49_000 + "a" + ")" * 49_000)]), "64 deep"),
    "long regex": (lambda: json.dumps([entry("a" * 15_000_000)]), "100000 characters"),
    "regexes": (
        lambda: json.dumps([entry(f"(a{{255}}){{255}}{n}") for n in range(10_000)]),
        "2000000 characters in all",
    ),
    "itself": (lambda: '{"default": "recipe.json"}', "must be a list"),
}


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_past_a_limit(tmp_path, name):
    text, message = RECIPES[name]
    (tmp_path / "recipe.json").write_text(text())
    assert message in refusal_of(tmp_path, TAC_OPT, EXAMPLE, "--recipe=recipe.json")


def test_recipe_at_the_limit(tmp_path):
    source = perceptron(WIDTH, WIDTH).save(tmp_path / "in.tflite")
    entries = [entry(f"model/block_{n}/(dense|conv)_\\d{{1,3}};") for n in range(10_000)]
    (tmp_path / "recipe.json").write_text(json.dumps(entries))
    flags = ["--recipe=recipe.json", "--quantize=dynamic", "-o", "out.tflite"]
    assert capped(tmp_path, TAC_OPT, source, *flags).returncode == 0


@pytest.mark.parametrize("flag", ["--calibration", "--frontier"])
def test_json_of_too_many_values(tmp_path, flag):
    (tmp_path / "file.json").write_text(listing("[]", 16_000_001))
    message = refusal_of(tmp_path, TAC_OPT, EXAMPLE, "--config=pixel4", f"{flag}=file.json")
    assert "limit of 32000000 values" in message


def test_frontier_of_too_many_points(tmp_path):
    (tmp_path / "file.json").write_text(f'{{"points": {listing("{}", 1_000_001)}}}')
    message = refusal_of(tmp_path, TAC_OPT, EXAMPLE, "--config=pixel4", "--frontier=file.json")
    assert "points: it is over the limit of 1000000 entries" in message


def refusal_of_calibration(bench):
    flags = ["--quantize=int8", "--calibration=ranges.json", "-o", "out.tflite"]
    return refusal_of(bench.folder, TAC_OPT, "in.tflite", *flags)


@pytest.fixture
def bench(tac_opt):
    return Bench(tac_opt, perceptron(WIDTH, WIDTH), normal_samples)


def test_statistics_that_are_huge_or_endless(bench):
    file = bench.folder / "ranges.json.stats"
    os.truncate(file, 2**33 + 1)
    assert "limit of 8 GB" in refusal_of_calibration(bench)
    file.unlink()
    os.mkfifo(file)
    assert "not a regular file" in refusal_of_calibration(bench)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"channels": 2**24 + 1}, "from 1 to 16777216"),
        ({"channels": 8193, "has_correlations": True}, "limit of 8192"),
        ({"sample_rows": 4097}, "from 1 to 4096"),
        ({"channels": 2**24, "sample_rows": 4096, "has_correlations": False}, "beyond the end"),
        ({"offset": 2**52}, "beyond the end"),
    ],
)
def test_statistics_that_claim_huge_counts(bench, claim, message):
    bench.edit_calibration(lambda own: own["subgraphs"][0]["ops"][0]["statistics"].update(claim))
    assert message in refusal_of_calibration(bench)


def test_small_statistics_that_every_layer_claims(tac_opt):
    samples = partial(normal_samples, width=4, count=2)
    bench = Bench(tac_opt, perceptron(*[4] * 200), samples, ranges_only=True)
    content = np.ones(1024 * (4 + 1024), np.float32).tobytes()
    (bench.folder / "ranges.json.stats").write_bytes(content)
    bench.calibration["statistics"] = {"xxh3": xxhash.xxh3_64_hexdigest(content)}
    part = {"offset": 0, "channels": 1024, "rows": 1024, "sample_rows": 1024}
    for op in bench.calibration["subgraphs"][0]["ops"]:
        op["statistics"] = part | {"has_correlations": False}
    bench.edit_calibration(lambda _: None)
    assert "over 64 times the statistics file" in refusal_of_calibration(bench)


def refusal_of_samples(folder, model, data="samples"):
    return refusal_of(folder, *COMMAND, "calibrate", model, data, "-o", "ranges.json")


def test_folders_nested_too_deep(tmp_path):
    photo(tmp_path.joinpath("samples", *"a" * 65, "0.png"))
    assert "more than 64 deep" in refusal_of_samples(tmp_path, doubling(tmp_path, PHOTO_SHAPE))


def test_links_that_loop_or_multiply(tmp_path):
    """Each folder has two links to the next, so there are 2^40 paths to the photo."""
    for level in range(41):
        (tmp_path / str(level)).mkdir()
        (tmp_path / str(level) / "back").symlink_to("../0")
        (tmp_path / str(level) / "self").symlink_to("self")
        for name in "ab":
            (tmp_path / str(level) / name).symlink_to(f"../{level + 1}")
    photo(tmp_path / "40/0.png")
    assert opened(doubling(tmp_path, PHOTO_SHAPE), tmp_path / "0").count == 1


@pytest.mark.parametrize("name", ["{}.png", "{}.npy", ".{}", "{}/"])
def test_every_kind_of_entry_counts_towards_a_folder_s_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(folders, "_MAX_ENTRIES", 10)
    (tmp_path / "samples").mkdir()
    for number in range(11):
        path = tmp_path / "samples" / name.format(number)
        (path.mkdir if name.endswith("/") else path.touch)()
    with pytest.raises(TacError, match="over 10 files"):
        opened(doubling(tmp_path, PHOTO_SHAPE), tmp_path / "samples")


@pytest.mark.parametrize(("side", "message"), [(20_000, "178,956,970 pixels"), (13_000, "memory")])
def test_photo_that_unpacks_to_too_much(tmp_path, side, message):
    """The second is within the limit, and would take more than the cap as floats."""
    mode = "1" if side > 13_000 else "I;16"
    Image.new(mode, (side, side)).save(tmp_path / "bomb.png", compress_level=1)
    assert message in refusal_of_samples(tmp_path, doubling(tmp_path, PHOTO_SHAPE), "bomb.png")


@pytest.mark.parametrize(
    ("frames", "message"), [(2**28 + 1, "268,435,456 values"), (2**28, "10,000,000 windows")]
)
def test_sound_that_claims_too_many_frames(tmp_path, frames, message):
    file = tmp_path / "bomb.flac"
    soundfile.write(file, np.zeros(100), 16_000)
    content = file.read_bytes()
    # These are the low 32 bits of the count in the STREAMINFO block.
    file.write_bytes(content[:22] + struct.pack(">I", frames) + content[26:])
    model = doubling(tmp_path, [1, 16], described=metadata(audio=(16_000, 1)))
    assert message in refusal_of_samples(tmp_path, model, file)


def test_arrays_in_a_codec_that_unpacks_without_bound(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", bytes(100))
    assert "deflate" in refusal_of_samples(tmp_path, doubling(tmp_path, PHOTO_SHAPE), "x.npz")


def test_metadata_that_lists_too_many_tables(tmp_path):
    photo(tmp_path / "samples/0.png")
    described = metadata(mean=0, std=1, units=65)
    model = doubling(tmp_path, PHOTO_SHAPE, described=described)
    assert "list of 65 entries, over the limit of 64" in refusal_of_samples(tmp_path, model)


@pytest.mark.parametrize(
    ("lines", "codec", "message"),
    [
        (2**23 + 1, None, "limit of 16 MiB"),
        (2**23, None, "limit of 200,000 classes"),
        (2**23 + 1, zipfile.ZIP_DEFLATED, "limit of 16 MiB"),
        (2**23, zipfile.ZIP_DEFLATED, "limit of 200,000 classes"),
        (3, zipfile.ZIP_BZIP2, "deflate"),
    ],
)
def test_labels_past_a_limit(tmp_path, lines, codec, message):
    """With a codec, they are attached to the model."""
    for name in "ab":
        photo(tmp_path / "samples" / name / "0.png")
    model = doubling(tmp_path, PHOTO_SHAPE, described=metadata(labels="names.txt"))
    if codec is None:
        (tmp_path / "samples/labels.txt").write_text("a\n" * lines)
    else:
        with zipfile.ZipFile(model, "a", codec) as archive:
            archive.writestr("names.txt", "a\n" * lines)
    with pytest.raises(TacError, match=message):
        opened(model, tmp_path / "samples").labels()
