"""Builds models that take photos or sound, with metadata, and reads what they are fed."""

import flatbuffers
import numpy as np
from PIL import Image

from tac_opt.model_builder import Model
from tac_opt.runtimes.model import Model as ModelFile
from tac_opt.samples.loading import read_samples
from tac_opt.samples.options import SampleFiles

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)


def _pack(builder, value):
    """Packs a dict of slots as a table, a list of tables, an array of floats, or a string."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value.astype(np.float32))
    if isinstance(value, list):
        items = [_pack(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    offsets = {slot: _pack(builder, v) for slot, v in value.items() if not isinstance(v, int)}
    builder.StartObject(max(value, default=0) + 1)
    for slot, field in value.items():
        if slot in offsets:
            builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
        else:
            # In little-endian order, this also reads as the byte of an enum.
            builder.PrependUint32Slot(slot, field, 0)
    return builder.EndObject()


def metadata(mean=None, std=None, size=None, audio=None, labels=None, units=1):
    """Describes one input. `size` is a height and a width, and `audio` a rate and channels."""
    image = {1: {0: size[1], 1: size[0]}} if size else {}
    tensor = {3: {0: 4, 1: dict(enumerate(audio))} if audio else {0: 2, 1: image}}
    if mean is not None:
        tensor[4] = [{0: 1, 1: {0: np.atleast_1d(mean), 1: np.atleast_1d(std)}}] * units
    output = {6: [{0: labels, 2: 2}]} if labels else {}
    builder = flatbuffers.Builder()
    builder.Finish(_pack(builder, {3: [{2: [tensor], 3: [output]}]}), b"M001")
    return bytes(builder.Output())


def doubling(folder, shape, dtype="float32", described=None, **fields):
    """Saves m.tflite. A size of -1 is dynamic."""
    model = Model()
    stored = [abs(size) for size in shape]
    fields["shapeSignature"] = list(shape)
    x = model.main.input(stored, dtype, name="x", **fields)
    model.main.returns(model.main.op("add", x, x, dtype=dtype, **fields))
    if described:
        model.metadata("TFLITE_METADATA", described)
    return model.save(folder / "m.tflite")


def opened(model, path, limit=None, **options):
    return read_samples(ModelFile(model, trusted=True), SampleFiles(path, **options), limit)


def fed(model, path, limit=None, **options):
    """Returns the only input of each sample."""
    samples = opened(model, path, limit, **options)
    values = [value for sample in samples for [value] in sample.values()]
    assert samples.count == len(values)
    return values


def photo(path, pixels=PIXELS, **options):
    """Saves pixels, a Pillow image, or one grey level."""
    if isinstance(pixels, int):
        pixels = np.full((6, 8, 3), pixels, np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path
