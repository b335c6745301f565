"""Run the output of `tac-opt --emit-devices`, and compare it with the source model.

python -m examples.run_schedule MODEL.tflite FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tac_opt import litert
from tac_opt.litert import Array


def load(path: Path) -> Any:
    """Returns an interpreter with no delegate, so that the same ops give the same bits."""
    return litert.load("optimized", model_path=str(path))


class Schedule:
    def __init__(self, folder: Path) -> None:
        schedule = json.loads((folder / "schedule.json").read_text())
        self.entries = schedule["entries"]
        # On a phone, this is where each file gets its device's delegate.
        self.models = {device: load(folder / name) for device, name in schedule["files"].items()}

    def run(self, inputs: list[Array], entry_index: int = 0) -> list[Array]:
        entry = self.entries[entry_index]
        tensors = dict(zip(entry["inputs"], inputs, strict=True))
        for step in entry["steps"]:
            partition = self.models[step["device"]].get_signature_runner(step["signature"])
            tensors |= partition(**{name: tensors[name] for name in step["inputs"]})
        return [tensors[name] for name in entry["outputs"]]


def main(model_path: str, folder: str) -> int:
    source = load(Path(model_path))
    source.allocate_tensors()
    rng, inputs = np.random.default_rng(0), []
    for detail in source.get_input_details():
        high = 1 if np.issubdtype(detail["dtype"], np.floating) else 3
        inputs.append(rng.uniform(0, high, detail["shape"]).astype(detail["dtype"]))
        source.set_tensor(detail["index"], inputs[-1])
    source.invoke()
    outputs = [source.get_tensor(detail["index"]) for detail in source.get_output_details()]
    pairs = zip(outputs, Schedule(Path(folder)).run(inputs), strict=True)
    is_same = all(np.array_equal(expected, actual) for expected, actual in pairs)
    print(f"Their outputs {'equal' if is_same else 'DIFFER from'} those of {model_path}.")
    return 0 if is_same else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
