"""Works out the length, channels and scale in which an input takes a waveform."""

from dataclasses import dataclass

import numpy as np

from tac_opt.runtimes.model import Tensor
from tac_opt.samples.metadata import InputMetadata
from tac_opt.samples.options import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, SampleFiles
from tac_opt.samples.scaling import Scaling, UnsuitableInputError, require_numbers, stated_scaling
from tac_opt.support.errors import TacError

# A frame of a streaming model is 10 ms at 8 kHz, or more.
_MIN_FRAMES = 80
# A shorter list of pairs is taken as points in a plane.
_MIN_STEREO_FRAMES = 480
# A matrix with shorter rows than this is taken as a spectrogram, and not as a batch of clips.
_MIN_FRAMES_IN_BATCH = 4000
# A waveform stays near [-1, 1], so a quantized input with a wider range holds features.
_MAX_AMPLITUDE = 4
_NOT_A_WAVEFORM = (
    "that is not the shape of a waveform, so it may take features such as spectrograms"
)


@dataclass(frozen=True)
class SoundInput:
    tensor: Tensor
    #: The input's shape, with -1 for a length that follows each recording.
    shape: tuple[int, ...]
    batch: int
    channels: int
    #: Whether the channel axis comes before that of time.
    is_planar: bool
    #: The frames in a sample, or 0 if that follows each recording.
    length: int
    #: In hertz, or 0 if it is not known.
    sample_rate: int
    scaling: Scaling


def sound_input(tensor: Tensor, metadata: InputMetadata, files: SampleFiles) -> SoundInput:
    require_numbers(tensor)
    # If the user or the model says that this is sound, only an impossible shape is refused.
    is_stated = metadata.is_audio or files.sample_rate is not None
    if metadata.is_image:
        raise UnsuitableInputError("the model's metadata says that it is an image")
    time, shape = _time_axis(tensor.shape_signature, is_stated)
    others = [axis for axis, size in enumerate(shape) if axis != time and size != 1]
    batch = 1
    if others and others[0] == 0 < time:
        is_channel = shape[0] == (metadata.channels or 2) and len(shape) == 2
        if not is_channel and (is_stated or shape[time] >= _MIN_FRAMES_IN_BATCH):
            batch = shape[others.pop(0)]
    channels = shape[others[0]] if others else metadata.channels or 1
    if others[1:] or (others and channels != (metadata.channels or 2)):
        raise UnsuitableInputError(_NOT_A_WAVEFORM)
    length = max(shape[time], 0)
    if others and not is_stated and 0 < length < _MIN_STEREO_FRAMES:
        raise UnsuitableInputError(_NOT_A_WAVEFORM)
    if not others:
        # With no axis for them, the channels alternate along the axis of time.
        length, remainder = divmod(length, channels)
        if remainder:
            raise UnsuitableInputError(f"it cannot hold the {channels} channels of its metadata")
    rate = int(files.sample_rate or metadata.sample_rate)
    if rate and not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        raise TacError(f"{files}: the model's metadata asks for {rate} Hz; give --sample-rate")
    scaling = stated_scaling(files, metadata, tensor, channels)
    scaling = scaling or _default_scaling(tensor, is_stated)
    is_planar = bool(others) and others[0] < time
    return SoundInput(tensor, shape, batch, channels, is_planar, length, rate, scaling)


def _time_axis(declared: tuple[int, ...], is_stated: bool) -> tuple[int, tuple[int, ...]]:
    """Returns the axis of time, and the shape with any dynamic batch set to 1."""
    dynamic = [axis for axis, size in enumerate(declared) if size < 0]
    longest = max(declared, default=0)
    # A dynamic first axis is the batch, unless no other axis can be that of time.
    if dynamic[-1:] > [0] or (dynamic and (len(declared) == 1 or (is_stated and longest <= 2))):
        time = dynamic[-1]
    elif longest >= (2 if is_stated else _MIN_FRAMES):
        time = declared.index(longest)
    else:
        raise UnsuitableInputError(_NOT_A_WAVEFORM)
    if 0 in declared or not {*dynamic} <= {0, time}:
        raise UnsuitableInputError(_NOT_A_WAVEFORM)
    return time, tuple(1 if size < 0 and a != time else size for a, size in enumerate(declared))


def _default_scaling(tensor: Tensor, is_stated: bool) -> Scaling:
    in_unit_range = Scaling((0,), (1,), "with values in [-1, 1]")
    if "int" not in tensor.type:
        return in_unit_range
    limits = np.iinfo(tensor.type)
    half = (limits.max - limits.min + 1) / 2
    as_pcm = Scaling(
        (0 if limits.min else -1,), (1 / half,), f"as {tensor.type} PCM", gives_stored_values=True
    )
    remedy = "(if it is sound, give --sample-rate)"
    if not tensor.is_quantized:
        if tensor.type != "int16" and not is_stated:
            raise UnsuitableInputError(f"{tensor.type} values are seldom a waveform {remedy}")
        return as_pcm
    scale = float(np.max(tensor.table.quantization.scale))
    if half * scale <= _MAX_AMPLITUDE:
        return in_unit_range
    if is_stated or (tensor.type == "int16" and scale == 1):
        return as_pcm
    raise UnsuitableInputError(
        f"its quantized range is {2 * half * scale:.3g} wide, so it takes features such as "
        f"spectrograms {remedy}"
    )
