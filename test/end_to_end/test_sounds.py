"""Sound files as samples: shapes, rates, channels, lengths, types, and bad files."""

import numpy as np
import pytest
import soundfile
from media_models import doubling, fed, metadata, photo
from numpy.testing import assert_allclose, assert_array_equal

from tac_opt import TacError
from tac_opt.model_builder import affine
from tac_opt.samples import sounds

PCM = np.random.default_rng(0).integers(-30000, 30000, (4000, 2), np.int16)
STEREO = PCM / np.float32(32768)
MONO = STEREO.mean(axis=1)


def sound(path, values=PCM, rate=8000, **options):
    soundfile.write(path, values, rate, **options)
    return path


def tone(rate):
    return np.sin(2 * np.pi * 440 * np.arange(rate) / rate) / 2


@pytest.mark.parametrize(
    ("shape", "described", "expected"),
    [
        ([4000], None, MONO),
        ([-1], None, MONO),
        ([-1, 4000], None, MONO[None]),
        ([-1, -1], None, MONO[None]),
        ([1, 4000, 1], None, MONO[None, :, None]),
        ([1, 1, -1], None, MONO[None, None]),
        ([1, 4000, 2], None, STEREO[None]),
        ([1, 2, -1], None, STEREO.T[None]),
        ([2, 4000], None, STEREO.T),
        ([3, 4000], None, np.stack([MONO] * 3)),
        ([1, 8000], metadata(audio=(8000, 2)), STEREO.reshape(1, -1)),
        ([1, 4000, 3], metadata(audio=(8000, 3)), np.stack([MONO] * 3, axis=1)[None]),
        ([4000], metadata(1, 2, audio=(8000, 1)), (MONO - 1) / 2),
    ],
)
def test_the_shape_follows_the_input(tmp_path, shape, described, expected):
    [value] = fed(doubling(tmp_path, shape, described=described), sound(tmp_path / "a.wav"))
    assert_array_equal(value, expected, strict=True)


@pytest.mark.parametrize(
    ("dtype", "quantization", "expected"),
    [
        ("int16", None, PCM[:, 0]),
        ("int16", affine(1.0), PCM[:, 0]),
        ("int16", affine(2**-14), np.round(PCM[:, 0] / 2)),
        ("int8", affine(2**-7), np.round(PCM[:, 0] / 256)),
    ],
)
def test_integer_inputs(tmp_path, dtype, quantization, expected):
    model = doubling(tmp_path, [4000], dtype, quantization=quantization)
    assert_array_equal(fed(model, sound(tmp_path / "a.wav", PCM[:, 0]))[0], expected)


@pytest.mark.parametrize("name", ["a.WAV", "a.flac", "a.aiff", "a.ogg", "a.mp3"])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_formats_and_rates(tmp_path, name, rate):
    model = doubling(tmp_path, [16000], described=metadata(audio=(16000, 1)))
    [value] = fed(model, sound(tmp_path / name, tone(rate), rate))
    assert_allclose(value[500:-500], tone(16000)[500:-500], atol=0.1)


def test_a_rate_that_the_model_does_not_state(tmp_path, caplog):
    model = doubling(tmp_path, [1, -1])
    fed(model, sound(tmp_path / "a.wav"))
    assert "at 8000 Hz" in caplog.text
    assert "set it with --sample-rate" in caplog.text
    sound(tmp_path / "b.wav", rate=16000)
    with pytest.raises(TacError, match=r"b\.wav: it has 16000 Hz, .* give --sample-rate"):
        fed(model, tmp_path)
    assert [value.size for value in fed(model, tmp_path, sample_rate=4000)] == [2000, 1000]


@pytest.mark.parametrize(("length", "count"), [(1000, 4), (1500, 3), (3000, 1), (9000, 1)])
def test_windows_are_consecutive(tmp_path, length, count):
    model, file = doubling(tmp_path, [length]), sound(tmp_path / "a.wav")
    assert_array_equal(np.concatenate(fed(model, file)), np.pad(MONO, (0, 9000))[: length * count])
    assert len(fed(model, file, first_window=True)) == len(fed(model, file, limit=1)) == 1


def test_cover_art_is_not_a_sample(tmp_path):
    sound(tmp_path / "a.wav")
    photo(tmp_path / "cover.jpg")
    assert len(fed(doubling(tmp_path, [4000]), tmp_path)) == 1


@pytest.mark.parametrize(
    ("shape", "fields"),
    [
        ([1, 80, 3000], {}),
        ([80, 3000], {}),
        ([1, -1, 80], {}),
        ([-1, 49, 10, 1], {}),
        ([1, 224, 224, 3], {}),
        ([1, 146, 2], {}),
        ([-1, 42], {}),
        ([-1, 1], {}),
        ([1, 1960], {"dtype": "int8", "quantization": affine(0.1, -128)}),
        ([1, 256], {"dtype": "int32"}),
        ([4000], {"dtype": "bool"}),
        ([4000], {"described": metadata()}),
    ],
)
def test_an_input_that_is_no_waveform(tmp_path, shape, fields):
    with pytest.raises(TacError, match=r"input 'x' of .* takes no sound: .* as a \.npz"):
        fed(doubling(tmp_path, shape, **fields), sound(tmp_path / "a.wav"))


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("b.wav", lambda path: path.write_bytes(b""), "it is not a sound file"),
        ("b.m4a", lambda path: path.write_bytes(b"\0\0\0 ftypM4A "), "its format is not supported"),
        ("b.wav", lambda path: sound(path, PCM[:0]), "it holds no sound"),
        ("b.wav", lambda path: sound(path, [np.nan], subtype="FLOAT"), "it holds NaN"),
        ("b.wav", lambda path: sound(path, rate=1), "its rate of 1 Hz"),
        ("b.wav", lambda path: path.symlink_to("absent"), "No such file"),
        ("b.flac", lambda path: path.write_bytes(sound(path).read_bytes()[:999]), ".* damaged"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, write, message):
    sound(tmp_path / "a.wav")
    write(tmp_path / name)
    with pytest.raises(TacError, match=f"{name}: cannot read it: {message}"):
        fed(doubling(tmp_path, [4000]), tmp_path)


def test_the_limit_counts_resampled_values(tmp_path, monkeypatch):
    monkeypatch.setattr(sounds, "_MAX_VALUES", 10_000)
    model, file = doubling(tmp_path, [4000]), sound(tmp_path / "a.wav")
    assert len(fed(model, file)) == 1
    with pytest.raises(TacError, match="over the limit of 10,000 values; split it"):
        fed(model, file, sample_rate=16000)
