"""Accuracy of int8 beside a peer: python -m benchmarks.accuracy MODELS DATA [--peer PYTHON]"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tac_opt
from benchmarks.common import BIN, PEERS, print_table
from benchmarks.processes import Command, seconds
from tac_opt.litert import interpreter

Floats = NDArray[np.float32]
CALIBRATION_SAMPLES = 200
SETTINGS = {
    "tac-opt": (None, []),
    "`--no-bias-correction`": (None, ["--no-bias-correction"]),
    "`--method=minmax`": ("minmax", []),
    "`--method=percentile`": ("percentile", []),
    "`--method=mse`": ("mse", []),
}


def outputs_of(model: Path, samples: Floats) -> Floats:
    """Runs a model on the default interpreter, converting integer inputs and outputs."""
    loaded = interpreter.Interpreter(str(model))
    loaded.allocate_tensors()
    given, taken = loaded.get_input_details()[0], loaded.get_output_details()[0]
    scale, zero_point = given["quantization"]
    if scale:
        limits = np.iinfo(given["dtype"])
        samples = np.clip(np.round(samples / scale) + zero_point, limits.min, limits.max)
    results = []
    for sample in samples:
        loaded.set_tensor(given["index"], sample[None].astype(given["dtype"]))
        loaded.invoke()
        results.append(loaded.get_tensor(taken["index"])[0].astype(np.float32))
    scale, zero_point = taken["quantization"]
    return np.asarray((np.stack(results) - zero_point) * (scale or 1), np.float32)


def quantized_forms(model: Path, samples: Floats, peer: Path | None) -> Iterator[Path]:
    """Yields models, each of which is valid only until the next is requested."""
    with tempfile.TemporaryDirectory() as folder:
        data, ranges, output = (Path(folder, name) for name in ("x.npy", "x.json", "x.tflite"))
        np.save(data, samples)
        for method, flags in SETTINGS.values():
            tac_opt.calibrate(model, data, ranges, method=method, progress=False)
            command = [str(BIN / "tac-opt"), str(model), "--quantize=int8", "-o", str(output)]
            subprocess.run(
                [*command, f"--calibration={ranges}", *flags], capture_output=True, check=True
            )
            yield output
        if peer:
            output.unlink()
            np.savez(data.with_suffix(".npz"), x=samples[:, None])
            start: Command = [peer.absolute(), PEERS, "ai-edge-quantizer"]
            seconds([*start, "calibrate", model.resolve(), data.with_suffix(".npz"), ranges])
            seconds([*start, "quantize", model.resolve(), ranges, output])
            yield output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("data", type=Path, help="a folder whose manifest.json pairs .npz and model")
    parser.add_argument("--peer", type=Path, help="a Python that has ai-edge-quantizer")
    arguments = parser.parse_args()
    rows = []
    for entry in json.loads((arguments.data / "manifest.json").read_text()):
        if not entry.get("model"):
            continue
        model, data = arguments.models / entry["model"], np.load(arguments.data / entry["file"])
        seen, unseen = np.split(data["x"].astype(np.float32), [CALIBRATION_SAMPLES])
        labels = data["y"][CALIBRATION_SAMPLES:]
        exact = outputs_of(model, unseen)
        row = [model.stem, f"{np.mean(exact.argmax(1) == labels):.2%}"]
        for quantized in quantized_forms(model, seen, arguments.peer):
            try:
                got = outputs_of(quantized, unseen)
            except RuntimeError:
                row.append("does not load")
                continue
            snr = 10 * np.log10(np.sum(exact**2) / np.sum((exact - got) ** 2))
            row.append(f"{np.mean(got.argmax(1) == labels):.2%}, {snr:.1f} dB")
        rows.append(row)
    peers = ["ai-edge-quantizer"] if arguments.peer else []
    print_table(["Model", "Float", *SETTINGS, *peers], rows)


if __name__ == "__main__":
    main()
