"""Latency as float, int8 and auto: python -m benchmarks.precision SYSTEMS MODEL..."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import tac_opt
from benchmarks.common import print_table
from benchmarks.rewrites import plan
from tac_opt.litert import interpreter


def samples_for(model: Path) -> list[dict[str, Any]]:
    """Returns samples that are uniform in [0, 1), since ranges hardly affect costs."""
    rng = np.random.default_rng(0)
    inputs = interpreter.Interpreter(str(model)).get_input_details()
    return [{each["name"]: rng.random(each["shape"]) for each in inputs} for _ in range(4)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", help="with commas between")
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        ranges = Path(folder, "ranges.json")
        for model in arguments.models:
            tac_opt.calibrate(model, samples_for(model), ranges, progress=False)
            for system in arguments.systems.split(","):
                totals = [
                    plan(model, system, f"--calibration={ranges}", flag)["total_us"] / 1000
                    for flag in ("--precision=keep", "--quantize=int8", "--precision=auto")
                ]
                rows.append([model.stem, system, *totals])
    print_table(["Model", "System", "Float, ms", "int8, ms", "Auto, ms"], rows)


if __name__ == "__main__":
    main()
