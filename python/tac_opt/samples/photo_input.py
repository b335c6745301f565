"""Works out the layout, size and normalization in which an input takes photos."""

from dataclasses import dataclass

import numpy as np

from tac_opt.runtimes.model import Tensor
from tac_opt.samples.metadata import InputMetadata
from tac_opt.samples.options import MAX_IMAGE_SIDE, SampleFiles
from tac_opt.samples.scaling import (
    Scaling,
    UnsuitableInputError,
    listed,
    require_numbers,
    stated_scaling,
)
from tac_opt.support.errors import TacError

_LAYOUTS = {2: ("hw",), 3: ("hwc", "chw", "nhw"), 4: ("nhwc", "nchw")}
# Where two layouts fit, the one with the likelier number of channels is taken.
_LIKELY_CHANNELS = (3, 1, 4)
# Spectrograms and sequences of features have the axes of a grey image, but are often narrower.
_MAX_GREY_ASPECT = 4.5
_MIN_SIDE = 4


@dataclass(frozen=True)
class PhotoInput:
    tensor: Tensor
    #: A letter for each axis: n for the batch, c for the channel, h and w.
    layout: str
    batch: int
    channels: int
    #: A side is 0 if it follows each photo.
    height: int
    width: int
    scaling: Scaling


def photo_input(tensor: Tensor, metadata: InputMetadata, files: SampleFiles) -> PhotoInput:
    require_numbers(tensor)
    if files.layout:
        layout = files.layout.lower()
        if len(layout) != len(tensor.shape) or _channels(tensor, layout) not in _LIKELY_CHANNELS:
            raise UnsuitableInputError(
                f"--layout={layout} needs {len(layout)} axes, and 1, 3 or 4 channels"
            )
    elif metadata.is_audio:
        raise UnsuitableInputError("the model's metadata says that it is sound")
    else:
        layout = _infer_layout(tensor, metadata)
    sizes = dict(zip(layout, tensor.shape_signature, strict=True))
    height, width = _size(tensor, (sizes["h"], sizes["w"]), metadata, files)
    channels = _channels(tensor, layout)
    if files.bgr and channels == 1:
        raise TacError(f"--bgr is for colour, and input '{tensor.name}' is grey; leave it out")
    _check_pixel_units(files)
    scaling = stated_scaling(files, metadata, tensor, channels) or _default_scaling(tensor)
    return PhotoInput(tensor, layout, max(sizes.get("n", 1), 1), channels, height, width, scaling)


def _channels(tensor: Tensor, layout: str) -> int:
    channels = tensor.shape_signature[layout.index("c")] if "c" in layout else 1
    return 3 if channels < 0 else channels


def _infer_layout(tensor: Tensor, metadata: InputMetadata) -> str:
    def fits(layout: str) -> bool:
        sizes = dict(zip(layout, tensor.shape_signature, strict=True))
        sides = [sizes[axis] for axis in "hw" if sizes[axis] >= 0]
        channels = _channels(tensor, layout)
        if channels not in _LIKELY_CHANNELS or 0 in sizes.values():
            return False
        # A dynamic axis is taken as the channel only if nothing else is known.
        if sizes.get("c") == -1 and (sides or len(layout) < 4):
            return False
        if metadata.is_image:
            return True
        # Shapes such as [1, 100, 3] and [1, 2, 4] hold points or vectors.
        if len(layout) < 4 and min(sides, default=_MIN_SIDE) < _MIN_SIDE:
            return False
        if channels > 1:
            return True
        if len(sides) < 2:
            # So do [-1, 640] and [1, -1, 80].
            return len(layout) == 4 or (len(layout) == 3 and not sides)
        return 1 < max(sides) <= _MAX_GREY_ASPECT * min(sides)

    layouts = [layout for layout in _LAYOUTS.get(len(tensor.shape), ()) if fits(layout)]
    if not layouts:
        raise UnsuitableInputError(
            "that is not the shape of an image (if it is one, name its axes with --layout)"
        )
    return min(layouts, key=lambda layout: _LIKELY_CHANNELS.index(_channels(tensor, layout)))


def _size(
    tensor: Tensor, declared: tuple[int, int], metadata: InputMetadata, files: SampleFiles
) -> tuple[int, int]:
    wanted = files.image_size or metadata.default_size
    height, width = (int(w) if d < 0 else d for d, w in zip(declared, wanted, strict=True))
    if files.image_size and (height, width) != tuple(files.image_size):
        raise TacError(
            f"--image-size is {wanted[0]}x{wanted[1]}, but input '{tensor.name}' takes "
            f"{list(tensor.shape_signature)}; it can set only dynamic sizes, so leave it out"
        )
    if max(height, width) > MAX_IMAGE_SIDE:
        raise UnsuitableInputError(f"{height}x{width} is over the limit of {MAX_IMAGE_SIDE} a side")
    return height, width


def _check_pixel_units(files: SampleFiles) -> None:
    """Refuses the statistics of pixels in [0, 1], which is how PyTorch code states them."""
    given = {"mean": files.mean, "std": files.std}
    values = {name: np.atleast_1d(value) for name, value in given.items() if value is not None}
    telling = values.get("std", values.get("mean"))
    if telling is not None and ((telling > 0) & (telling < 1)).all():
        flags = " ".join(f"--{name}={listed(value * 255)}" for name, value in values.items())
        raise TacError(
            f"--mean and --std apply to pixels of 0 to 255, and these look meant for 0 to 1; give "
            f"{flags}"
        )


def _default_scaling(tensor: Tensor) -> Scaling:
    advice = "since the model states no normalization (set it with --mean and --std)"
    if tensor.type == "int8":
        return Scaling((128,), (1,), f"stored as -128 to 127, {advice}", gives_stored_values=True)
    if tensor.type == "uint8" or ("int" in tensor.type and not tensor.is_quantized):
        return Scaling((0,), (1,), f"stored as 0 to 255, {advice}", gives_stored_values=True)
    return Scaling((0,), (255,), f"scaled to [0, 1], {advice}")
