"""Reads phone_latencies.csv: whole networks that Qualcomm AI Hub timed on Galaxy phones.

Its source is the perf.yaml files of qai-hub-models 0.65.0 (BSD-3-Clause). It has a row for each
LiteRT run, with the columns `model`, `component`, `precision` (float or w8a8), `device`, `ms` and
`unit` (CPU, GPU or NPU).
"""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

#: Each system's phone, as the file names it.
PHONES = {"galaxy-s24": "Samsung Galaxy S24", "galaxy-s25": "Samsung Galaxy S25"}
PRECISIONS = {"float": "float", "w8a8": "int8"}


@dataclass(frozen=True)
class Run:
    #: The model's name, with the component after a dot if the model has several.
    network: str
    precision: str


def read_latencies(path: Path, phone: str, unit: str) -> dict[Run, float]:
    """The microseconds of each run whose main compute unit is `unit`."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    components = Counter(model for model, _ in {(r["model"], r["component"]) for r in rows})
    latencies = {}
    for row in rows:
        if (row["device"], row["unit"]) == (phone, unit) and row["precision"] in PRECISIONS:
            name = row["model"] + (f".{row['component']}" if components[row["model"]] > 1 else "")
            latencies[Run(name, PRECISIONS[row["precision"]])] = float(row["ms"]) * 1000
    return latencies
