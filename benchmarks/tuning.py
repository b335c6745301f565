"""What `tac-runtime tune` finds under several floors, checked by `verify` on unseen samples.

python -m benchmarks.tuning MODELS DATA CONFIG
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from tac_opt import tune, verify
from tac_opt.litert import Array

CIFAR_SAMPLES = 1000
FACE_SIDE = 192


def crops(photos: Array) -> Array:
    """Four corners of each photo. A photo's crops stay together, so none is on both sides."""
    starts = (0, photos.shape[1] - FACE_SIDE)
    corners = [photos[:, y : y + FACE_SIDE, x : x + FACE_SIDE] for y in starts for x in starts]
    return np.asarray(np.stack(corners, axis=1).reshape(-1, FACE_SIDE, FACE_SIDE, 3) / 255, "f")


def main(models: Path, data: Path, config: str, output: Path) -> None:
    cases = {
        "resnet8_cifar_f32": (np.load(data / "cifar10.npz")["x"][:CIFAR_SAMPLES], (20, 25, 30, 60)),
        "face_landmark_f32": (crops(np.load(data / "photos_224.npz")["x"]), (20, 25, 35, 90)),
    }
    rows = []
    for name, (samples, floors) in cases.items():
        model = models / f"{name}.tflite"
        given, unseen = np.split(samples, [len(samples) * 3 // 5])
        for floor in floors:
            start = time.monotonic()
            result = tune(model, given, config, output, min_snr_db=floor, progress=True)
            seconds = round(time.monotonic() - start)
            snr = verify(model, output, unseen, layers=False).min_snr_db
            chosen = result.chosen
            times = chosen.predicted_us / 1e3, (result.as_written or chosen).predicted_us / 1e3
            rows.append(
                [
                    name,
                    floor,
                    f"{chosen.snr_db:.1f}",
                    f"{snr:.1f}",
                    chosen.quantized_ops,
                    *(f"{t:.3f}" for t in times),
                    result.plans_measured,
                    seconds,
                ]
            )
    header = ["Model", "Floor, dB", "Held out, dB", "Unseen, dB", "Quantized ops"]
    print_table([*header, "Plan, ms", "Float, ms", "Plans", "Time, s"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], Path(folder, "tuned.tflite"))
