"""Decodes photos with Pillow, and fits them to an input."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tac_opt.litert import Array
from tac_opt.samples.feeds import Feed, batches, unreadable
from tac_opt.samples.folders import UNSUPPORTED_PHOTO_SUFFIXES
from tac_opt.samples.options import MAX_IMAGE_SIDE, SampleFiles
from tac_opt.samples.photo_input import PhotoInput
from tac_opt.support.errors import TacError
from tac_opt.support.inputs import require_file

# Pillow knows many more formats, and starts another program to read some of them.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "AVIF", "TIFF", "JPEG2000", "PPM", "TGA")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_FILTER = Image.Resampling.BILINEAR


def photo_feed(
    paths: Sequence[Path], target: PhotoInput, files: SampleFiles, limit: int | None
) -> Feed:
    """Checks the headers of the photos that `limit` samples need. Each is decoded on demand."""
    paths = paths[: limit and limit * target.batch]
    if target.batch > 1 and not (target.height and target.width):
        raise TacError(
            f"{files}: input '{target.tensor.name}' takes {target.batch} photos at once, of any "
            "size; give them one with --image-size"
        )
    for path in paths:
        with _opened(path):
            pass

    def read() -> Iterator[Array]:
        axes = ["nhwc".index(axis) for axis in target.layout]
        absent = [axis for axis in range(4) if axis not in axes]
        for batch in batches((_pixels(path, target, files) for path in paths), target.batch):
            values = target.scaling.normalize(batch).transpose(*axes, *absent)
            yield target.scaling.store(values.reshape(values.shape[: len(axes)]), target.tensor)

    count = math.ceil(len(paths) / target.batch)
    return Feed(
        "photos", count, read, paths if target.batch == 1 else None, _description(target, files)
    )


def _description(target: PhotoInput, files: SampleFiles) -> str:
    colours = {1: "grey", 3: "RGB", 4: "RGBA"}[target.channels]
    colours = colours.replace("RGB", "BGR") if files.bgr else colours
    size = f"{target.height or 'H'}x{target.width or 'W'}"
    size = size if target.height or target.width else "their own size"
    return f"photos as {colours} at {size} ({target.layout.upper()}), {target.scaling.description}"


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        require_file(path)
        with (
            # Pillow warns of harmless flaws, such as a damaged EXIF field.
            warnings.catch_warnings(action="ignore"),
            # Given a name instead, Pillow maps the file, and scrambles a grey TIFF that is turned.
            path.open("rb") as stream,
            Image.open(stream, formats=_FORMATS) as image,
        ):
            yield image
    except UnidentifiedImageError as error:
        if path.suffix.lower() in UNSUPPORTED_PHOTO_SUFFIXES:
            raise unreadable(path, "its format is not supported", "convert it to JPEG") from error
        raise unreadable(path, "it is not an image, or it is damaged") from error
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise unreadable(path, f"it is over the limit of {limit:,} pixels", "shrink it") from error
    # The decoders raise many kinds of exception for a damaged file.
    except Exception as error:
        raise unreadable(path, error) from error


def _pixels(path: Path, target: PhotoInput, files: SampleFiles) -> Array:
    """Returns the first frame, upright, with axes HWC and values of 0 to 255."""
    with _opened(path) as stored:
        ImageOps.exif_transpose(stored, in_place=True)
        if stored.mode.startswith(("I", "F")):
            grey = np.asarray(_resized(_deep_grey(stored), target, files.resize))
            planes = [grey, grey, grey, np.full_like(grey, 255)]
            return np.stack(planes[: target.channels], axis=-1)
        # Pillow converts Lab to RGB only.
        image = stored.convert("RGB") if stored.mode == "LAB" else stored
        image = _resized(image.convert(_MODES[target.channels]), target, files.resize)
    pixels = np.atleast_3d(np.asarray(image, np.float32))
    return pixels[..., [2, 1, 0, 3][: target.channels]] if files.bgr else pixels


def _deep_grey(image: Image.Image) -> Image.Image:
    """Scales 16-bit or float grey to floats of 0 to 255. Pillow's own conversion would clip it."""
    white = 1 if image.mode == "F" else 65535
    values = np.asarray(image, np.float32)
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"it has values outside 0 to {white}")
    return Image.fromarray(values / np.float32(white / 255))


def _resized(image: Image.Image, target: PhotoInput, mode: str | None) -> Image.Image:
    # Where one side is dynamic, it keeps the photo's proportions.
    scale = target.height / image.height or target.width / image.width or 1
    width = target.width or max(round(image.width * scale), 1)
    height = target.height or max(round(image.height * scale), 1)
    if max(width, height) > MAX_IMAGE_SIDE:
        raise ValueError(
            f"it would be fed at {height}x{width}, over the limit of {MAX_IMAGE_SIDE} a side "
            "(--image-size sets a smaller size)"
        )
    if mode == "crop":
        return ImageOps.fit(image, (width, height), _FILTER)
    if mode == "pad":
        return ImageOps.pad(image, (width, height), _FILTER)
    return image.resize((width, height), _FILTER)
