"""Rebuild the networks that have published latencies, and check their multiply-accumulates.

python -m benchmarks.networks [FOLDER_TO_KEEP_THEM_IN] [--network NAME] [--precision TYPE]

They have the layers of the originals, and weights of zero. uint8 has one scale per tensor, and int8
one per channel. The EfficientNet-lites count 3% to 5% under their published figures, and
MobileNetV4-Conv-M and L 8% over, for reasons that are not established.
"""

import argparse
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

from benchmarks.architectures import inceptions, mobilenets
from benchmarks.architectures.layers import Precision
from benchmarks.architectures.squeezenet import squeezenet
from benchmarks.architectures.ssd import ssd_mobilenet_v1
from benchmarks.common import print_table
from benchmarks.plans import count_work
from benchmarks.published import FIGURES, GMACS
from tac_opt.model_builder import Model

LITE_SCALES = [(224, 1.0, 1.0), (240, 1.0, 1.1), (260, 1.1, 1.2), (280, 1.2, 1.4), (300, 1.4, 1.8)]
BUILDERS: dict[str, Callable[[Precision], Model]] = {
    "MobileNet v1": mobilenets.v1,
    **{f"MobileNet v2 {w}": partial(mobilenets.v2, width=w) for w in (0.5, 1.0, 1.5, 2.0)},
    "MobileNetV4-Conv-S": mobilenets.v4_small,
    "MobileNetV4-Conv-M": mobilenets.v4_medium,
    "MobileNetV4-Conv-L": mobilenets.v4_large,
    **{
        f"EfficientNet-lite{i}": partial(mobilenets.efficientnet_lite, side=s, width=w, depth=d)
        for i, (s, w, d) in enumerate(LITE_SCALES)
    },
    "SqueezeNet": squeezenet,
    "Inception v1": inceptions.v1,
    "Inception v4": inceptions.v4,
    "Inception-ResNet v2": inceptions.resnet_v2,
    "SSD MobileNet v1": ssd_mobilenet_v1,
}


def rebuild(network: str, precision: Precision, folder: Path) -> Path:
    """Writes the file, unless an earlier call did."""
    path = folder / (re.sub(r"\W", "_", f"{network} {precision}").lower() + ".tflite")
    return path if path.exists() else BUILDERS[network](precision).save(path)


def count_gmacs(model: Path) -> float:
    return float(count_work(model, "gmac_per_s").sum()) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keep", type=Path, nargs="?")
    parser.add_argument("--network", choices=BUILDERS, help="rebuild only this one")
    parser.add_argument("--precision", choices=get_args(Precision), help="default: as published")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for network in [arguments.network] if arguments.network else BUILDERS:
            precisions = sorted({f.precision for f in FIGURES if f.network == network})
            precisions = [arguments.precision] if arguments.precision else precisions
            files = [rebuild(network, precision, Path(folder)) for precision in precisions]
            gmacs = f"{count_gmacs(files[0]):.3f}"
            rows.append((network, ", ".join(precisions), str(GMACS.get(network, "-")), gmacs))
        if arguments.keep:
            shutil.copytree(folder, arguments.keep, dirs_exist_ok=True)
    print_table(["Network", "Precisions", "Published GMAC", "Rebuilt GMAC"], rows)


if __name__ == "__main__":
    main()
