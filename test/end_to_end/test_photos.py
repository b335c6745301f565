"""Photos as samples: layouts, types, normalization, kinds of image, and bad files."""

import re
import struct
import zlib

import numpy as np
import pytest
from media_models import PIXELS, doubling, fed, metadata, photo
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tac_opt import TacError
from tac_opt.model_builder import affine

SHAPE = [1, 6, 8, 3]
GREY = np.asarray(Image.fromarray(PIXELS).convert("L"))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (SHAPE, PIXELS[None]),
        ([-1, 6, 8, 3], PIXELS[None]),
        ([1, 3, 6, 8], PIXELS.transpose(2, 0, 1)[None]),
        ([6, 8, 3], PIXELS),
        ([3, 6, 8], PIXELS.transpose(2, 0, 1)),
        ([1, 6, 8, 1], GREY[None, ..., None]),
        ([1, 1, 6, 8], GREY[None, None]),
        ([-1, 6, 8], GREY[None]),
        ([6, 8], GREY),
        ([1, 6, 8, 4], np.dstack([PIXELS, np.full((6, 8), 255)])[None]),
        ([-1, -1, -1, 3], PIXELS[None]),
        ([-1, -1, -1, -1], PIXELS[None]),
        ([1, 3, -1, -1], PIXELS.transpose(2, 0, 1)[None]),
        ([2, 6, 8, 3], np.stack([PIXELS, PIXELS])),
    ],
)
def test_the_layout_follows_the_input(tmp_path, shape, expected, caplog):
    [value] = fed(doubling(tmp_path, shape), photo(tmp_path / "a.png"))
    assert_allclose(value, (expected / 255).astype(np.float32), rtol=1e-6, strict=True)
    assert "scaled to [0, 1]" in caplog.text


def test_a_stated_layout_and_channel_order(tmp_path):
    model = doubling(tmp_path, [1, 8, 6, 3])
    [value] = fed(model, photo(tmp_path / "a.png"), layout="NWHC", bgr=True, mean=[1, 2, 3])
    assert_array_equal(value[0], PIXELS.swapaxes(0, 1)[..., ::-1] - np.array([1, 2, 3]))


@pytest.mark.parametrize(
    ("dtype", "quantization", "described", "expected"),
    [
        ("float32", None, metadata(127.5, 127.5), PIXELS / 127.5 - 1),
        ("float32", None, metadata([1, 2, 3], [2, 4, 8]), (PIXELS - [1, 2, 3]) / [2, 4, 8]),
        ("float32", None, metadata(), PIXELS / 255),
        ("uint8", None, None, PIXELS),
        ("uint8", None, metadata(127.5, 127.5), PIXELS),
        ("int32", None, None, PIXELS),
        ("uint8", affine(1 / 128, 128), None, PIXELS),
        ("int8", affine(1.0, -128), None, PIXELS - 128.0),
        ("int8", affine(1 / 64), metadata(128, 64), PIXELS - 128.0),
        ("int8", affine(1 / 128), metadata(128, 64), np.clip(PIXELS * 2.0 - 256, -128, 127)),
        ("int16", affine(1 / 25500), None, PIXELS * 100.0),
    ],
)
def test_types_and_metadata(tmp_path, dtype, quantization, described, expected):
    model = doubling(tmp_path, SHAPE, dtype, described, quantization=quantization)
    [value] = fed(model, photo(tmp_path / "a.png"))
    assert value.dtype == dtype
    assert_allclose(value[0], expected, atol=1e-6)


def test_flags_override_the_metadata(tmp_path, caplog):
    model = doubling(tmp_path, SHAPE, described=metadata(127.5, 127.5))
    assert_array_equal(fed(model, photo(tmp_path / "a.png"), std=2)[0][0], PIXELS / 2)
    assert "mean 0 and std 2 from the flags" in caplog.text


@pytest.mark.parametrize(
    ("shape", "described", "options", "size"),
    [
        ([1, 12, 5, 3], None, {}, (12, 5)),
        ([1, 12, -1, 3], None, {}, (12, 16)),
        ([1, -1, -1, 3], metadata(size=(5, 7)), {}, (5, 7)),
        ([1, -1, -1, 3], metadata(size=(5, 7)), {"image_size": (9, 4)}, (9, 4)),
    ],
)
def test_sizes(tmp_path, shape, described, options, size):
    model = doubling(tmp_path, shape, described=described)
    assert fed(model, photo(tmp_path / "a.png"), **options)[0].shape == (1, *size, 3)


def test_cropping_and_padding_keep_proportions(tmp_path):
    file = photo(tmp_path / "a.png")
    [cropped] = fed(doubling(tmp_path, [6, 6, 3], "uint8"), file, resize="crop")
    assert_array_equal(cropped, PIXELS[:, 1:7])
    [padded] = fed(doubling(tmp_path, [8, 8, 3], "uint8"), file, resize="pad")
    assert_array_equal(padded, np.pad(PIXELS, [(1, 1), (0, 0), (0, 0)]))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.jpg"])
@pytest.mark.parametrize(
    ("tag", "stored"),
    [(2, np.fliplr), (3, lambda x: np.rot90(x, 2)), (6, np.rot90), (8, lambda x: np.rot90(x, -1))],
)
def test_the_orientation_tag(tmp_path, name, tag, stored):
    exif = Image.Exif()
    exif[0x0112] = tag
    quality = {"quality": 100} if name == "a.jpg" else {"lossless": True}
    file = photo(tmp_path / name, stored(GREY), exif=exif, **quality)
    [value] = fed(doubling(tmp_path, [1, -1, -1, 1], "uint8"), file)
    assert_allclose(value[0, ..., 0].astype(int), GREY, atol=2)


@pytest.mark.parametrize(
    ("name", "image", "options", "colour"),
    [
        ("a.png", Image.new("L", (9, 9), 70), {}, [70] * 3),
        ("a.png", Image.new("1", (9, 9), 1), {}, [255] * 3),
        ("a.png", Image.new("LA", (9, 9), (70, 9)), {}, [70] * 3),
        ("a.png", Image.new("RGBA", (9, 9), (10, 20, 30, 0)), {}, [10, 20, 30]),
        ("a.png", Image.new("P", (9, 9), (10, 20, 30)), {"transparency": b"\x80"}, [10, 20, 30]),
        ("a.png", Image.new("I;16", (9, 9), 257 * 70), {}, [70] * 3),
        ("a.tif", Image.fromarray(np.full((9, 9), 0x4680, ">u2")), {}, [70] * 3),
        ("a.pgm", Image.new("I;16", (9, 9), 257 * 70), {}, [70] * 3),
        ("a.tif", Image.new("F", (9, 9), 0.2), {}, [51] * 3),
        ("a.tif", Image.new("LAB", (9, 9), (255, 128, 128)), {}, [255] * 3),
        ("a.JPG", Image.new("CMYK", (9, 9), (255, 0, 55, 0)), {}, [0, 255, 200]),
        ("a.jpg", Image.new("RGB", (9, 9), (10, 20, 30)), {"format": "PNG"}, [10, 20, 30]),
        (
            "a.gif",
            Image.new("RGB", (9, 9), (10, 20, 30)),
            {"save_all": True, "append_images": [Image.new("RGB", (9, 9), "red")]},
            [10, 20, 30],
        ),
    ],
)
def test_kinds_of_image(tmp_path, name, image, options, colour):
    [value] = fed(doubling(tmp_path, SHAPE), photo(tmp_path / name, image, **options))
    assert_allclose(value * 255, np.broadcast_to(colour, SHAPE), atol=1.5)


def _with_size(content, side):
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("b.png", lambda content: b"", "it is not an image"),
        ("b.jpg", lambda content: b"<html>Not found</html>", "it is not an image"),
        ("b.png", lambda content: content[:90], "image file is truncated"),
        ("b.png", lambda content: _with_size(content, 60_000), "it is over the limit of 178,956"),
        ("b.HEIC", lambda content: b"\0\0\0\x18ftypheic", "its format is not supported; convert"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, damage, message):
    (tmp_path / name).write_bytes(damage(photo(tmp_path / "a.png").read_bytes()))
    with pytest.raises(TacError, match=f"{name}: cannot read it: {message}"):
        fed(doubling(tmp_path, SHAPE), tmp_path)


@pytest.mark.parametrize(
    "shape", [[], [42], [-1, 640], [1, 80, 3000], [1, 49, 10, 1], [1, 100, 3], [1, -1, 80]]
)
def test_an_input_that_is_no_image(tmp_path, shape):
    with pytest.raises(TacError, match=r"input 'x' of .* takes no photos: .* as a \.npz"):
        fed(doubling(tmp_path, shape), photo(tmp_path / "a.png"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mean": [0.485, 0.456, 0.406], "std": 0.2}, "give --mean=123.675,116.28,103.53 --std=51"),
        ({"mean": [1, 2]}, "or 3 for its channels"),
        ({"std": 0}, "--std has 0"),
        ({"mean": float("nan")}, "--mean is nan"),
        ({"layout": "nhwx"}, "--layout is 'nhwx'"),
        ({"layout": "hwc"}, "--layout=hwc needs 3 axes"),
        ({"image_size": (5, 5)}, "it can set only dynamic sizes"),
        ({"image_size": (0, 5)}, "give a height and a width of 1 to 8192"),
        ({"resize": "zoom"}, "choose from stretch, crop, pad"),
        ({"sample_rate": 8000}, "--sample-rate is for sound"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(TacError, match=re.escape(message)):
        fed(doubling(tmp_path, SHAPE), photo(tmp_path / "a.png"), **options)


def test_damaged_metadata_gives_an_error_or_a_sample(tmp_path):
    content, file = metadata(127.5, 127.5, (6, 8)), photo(tmp_path / "a.png")
    messages = []
    for place in range(len(content)):
        damaged = content[:place] + b"\xf0" + content[place + 1 :]
        try:
            fed(doubling(tmp_path, SHAPE, described=damaged), file)
        except TacError as error:
            messages.append(str(error))
    assert any("its TFLITE_METADATA is damaged" in message for message in messages)
