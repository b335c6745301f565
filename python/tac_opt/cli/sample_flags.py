"""The flags of every subcommand that feeds samples to a model."""

import argparse
import re

from tac_opt.samples.options import OPTIONS, RESIZE_MODES, SampleFiles

DATA_HELP = "a .npz or .npy file, a photo, a sound file, or a folder of one of these kinds"


def add_sample_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("samples").add_argument
    add("--samples", type=int, metavar="N", help="use the first N samples")
    add(
        "--reset-every",
        type=int,
        metavar="N",
        help="reset the model's state every N samples, or with 0 never (default: both 0 and 1)",
    )
    add_media_flags(parser)


def add_media_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "photos and sound", "These override what the model's input and metadata say."
    ).add_argument
    add(
        "--mean",
        type=_numbers,
        metavar="M[,M,M]",
        help="feed (value - M) / S, where a pixel is 0 to 255 and sound is -1 to 1",
    )
    add(
        "--std",
        type=_numbers,
        metavar="S[,S,S]",
        help="the S of --mean (default: pixels become 0 to 1)",
    )
    add("--layout", metavar="AXES", help="the axes of an image input, such as nhwc, nchw or hw")
    add("--image-size", type=_size, metavar="HxW", help="for an input whose size is dynamic")
    add(
        "--resize",
        choices=RESIZE_MODES,
        help="stretch a photo to the input's shape (default), crop its centre, or pad with black",
    )
    add("--bgr", action="store_true", help="feed blue, green and red, as OpenCV does")
    add("--sample-rate", type=int, metavar="HZ", help="the rate that the model expects")
    add("--first-window", action="store_true", help="take one sample from each sound file")


def data_of(options: argparse.Namespace) -> SampleFiles | None:
    """Returns DATA with the flags for photos and sound, or None if there is no DATA."""
    if options.data is None:
        _with_flags("", options).refuse(OPTIONS, "is for photos or sound, and there is no DATA")
        return None
    return required_data_of(options)


def required_data_of(options: argparse.Namespace) -> SampleFiles:
    """Returns DATA with the flags for photos and sound, for a subcommand that always has DATA."""
    return _with_flags(options.data, options)


def _with_flags(path: str, options: argparse.Namespace) -> SampleFiles:
    return SampleFiles(path, **{name: getattr(options, name) for name in OPTIONS})


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("[]() ").replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not numbers with commas between") from None


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch("([0-9]{1,9})(?:[xX,]([0-9]{1,9}))?", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a height and a width, such as 480x640")
    return int(match[1]), int(match[2] or match[1])
