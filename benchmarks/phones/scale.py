"""Estimates the Galaxy phones' CPUs and GPUs, by scaling the costs of other devices.

python -m benchmarks.phones.scale phone_latencies.csv [--exports FOLDER] [--write | --check]

One factor takes each device's costs to the Galaxy S23, for which latencies are published. A second
takes them from there to each phone, by how much faster it ran the same networks in
phone_latencies.csv. With FOLDER, from export.py, each of those networks that it holds is predicted.

The S23 is taken to lie midway between the S22 and the S24. Its published CPU rows are int8, so
other formats keep the ratios of litert-cpu, which was fitted on x86-64.
"""

import argparse
import json
import math
import statistics
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import nnls

from benchmarks.architectures.layers import Precision
from benchmarks.common import print_table
from benchmarks.networks import rebuild
from benchmarks.phones.comparison import Comparison, held_out_sentence, print_rows, print_summary
from benchmarks.phones.linear_costs import add_write_and_check, cost_model_file, write_or_check
from benchmarks.phones.measurements import PHONES, read_latencies
from benchmarks.phones.systems import phone, with_only
from benchmarks.plans import make_plan, ops_of
from benchmarks.published import FITTED_NETWORKS, V4_PAPER

GOAL = 0.3
#: Milliseconds on a Galaxy S23, from V4_PAPER: int8 on its fastest core, and f16 on its GPU.
S23_MS = {
    "MobileNet v1": {"CPU": 4.6, "GPU": 2.1},
    "MobileNet v2 0.5": {"CPU": 1.8, "GPU": 1.9},
    "MobileNet v2 1.0": {"CPU": 4.1, "GPU": 2.5},
    "MobileNet v2 1.5": {"CPU": 7.3, "GPU": 3.3},
    "MobileNet v2 2.0": {"CPU": 10.6, "GPU": 4.2},
    "MobileNetV4-Conv-S": {"CPU": 1.8, "GPU": 2.0},
    "MobileNetV4-Conv-M": {"CPU": 8.6, "GPU": 4.1},
    "MobileNetV4-Conv-L": {"CPU": 43.0, "GPU": 13.2},
}


@dataclass(frozen=True)
class Device:
    name: str
    #: The cost model that is scaled.
    base: str
    #: That of the published runs.
    precision: Precision
    description: str
    doubt: str


DEVICES = [
    Device(
        "CPU",
        "litert-cpu",
        "int8",
        "One thread on the fastest core of the {phone}. An estimate.",
        "Only int8 networks were compared. Other formats keep the ratios of an x86-64 processor.",
    ),
    Device(
        "GPU",
        "pixel4-gpu",
        "float32",
        "The GPU of the {phone} in f16, which it uses for every number format. An estimate.",
        "The one transformer that was timed on this GPU takes twice as long as predicted.",
    ),
]


def scaled(costs: Mapping[str, Any], factor: float) -> dict[str, Any]:
    """The `default` and `ops` of a cost model whose ops take `factor` times as long."""

    def term(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: term(key, inner) for key, inner in value.items()}
        if name == "formula_us":
            return f"{factor:.3g} * ({value})"
        return float(f"{value / factor if name.endswith('_per_s') else value * factor:.3g}")

    return {key: term(key, costs[key]) for key in ("default", "ops")}


def plan_with(model: Path, device: str, costs: Any, system: str = "galaxy-s24") -> Any:
    """The plan that gives the device every op. Both phones have the same links."""
    alone = with_only(phone(system, **{"CPU": "litert-cpu", device: costs}), device)
    for entry in alone["devices"]:
        entry["target"] = "cpu"
    return make_plan(model, alone, "host" if device == "CPU" else "delegate")


def fit_s23(device: Device, base: Any, models: Mapping[str, Path]) -> tuple[float, float]:
    """The factor on each op and the launch time, with the least squared relative error."""
    rows, rest = [], []
    for network in sorted(S23_MS.keys() & FITTED_NETWORKS):
        plan = plan_with(models[network], device.name, scaled(base, 1))
        ops_us = sum(op["cost_us"] for op in ops_of(plan))
        published_us = S23_MS[network][device.name] * 1000
        # The host has no launch.
        rows.append([ops_us / published_us, (device.name != "CPU") / published_us])
        rest.append(1 - (plan["total_us"] - ops_us) / published_us)
    factor, launch_us = nnls(np.array(rows), np.array(rest))[0]
    return float(factor), float(launch_us)


def time_against_s23(measurements: Path, phone_name: str, unit: str) -> float:
    """The file has no S23, so that phone is taken to lie midway between the S22 and the S24."""
    s22, s24, own = (
        read_latencies(measurements, name, unit)
        for name in ("Samsung Galaxy S22 5G", "Samsung Galaxy S24", phone_name)
    )
    runs = s22.keys() & s24.keys() & own.keys()
    return statistics.geometric_mean(own[run] / math.sqrt(s22[run] * s24[run]) for run in runs)


def costs_at(base: Any, factor: float, launch_us: float) -> dict[str, Any]:
    return ({"launch_us": round(launch_us)} if launch_us else {}) | scaled(base, factor)


def compare_s23(device: Device, costs: Any, models: Mapping[str, Path]) -> list[Comparison]:
    return [
        Comparison(
            f"{network}, S23 {device.name}",
            network not in FITTED_NETWORKS,
            milliseconds[device.name] * 1000,
            plan_with(models[network], device.name, costs)["total_us"],
        )
        for network, milliseconds in S23_MS.items()
    ]


def compare_exports(
    device: Device, costs: Any, system: str, measurements: Path, folder: Path
) -> list[Comparison]:
    return [
        Comparison(
            f"{run.network}, {system} {device.name}",
            True,
            measured_us,
            plan_with(model, device.name, costs, system)["total_us"],
        )
        for run, measured_us in read_latencies(measurements, PHONES[system], device.name).items()
        if run.precision == "float" and (model := folder / f"{run.network}.tflite").exists()
    ]


def header(device: Device, system: str, comparisons: list[Comparison]) -> dict[str, Any]:
    return {
        "description": device.description.format(phone=PHONES[system]),
        "source": f"The {device.base} cost model, scaled to the Galaxy S23's latencies in "
        f"{V4_PAPER}, and from there by the ratios between phones in qai-hub-models 0.65.0. "
        + held_out_sentence(comparisons, GOAL, "S23's networks"),
        "unverified": ["No op or network was fitted on this phone itself.", device.doubt],
        "estimated": True,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--exports", type=Path, metavar="FOLDER")
    add_write_and_check(parser)
    arguments = parser.parse_args()

    on_s23, exported, factors = {}, [], []
    for device in DEVICES:
        base = json.loads(cost_model_file(device.base).read_text())
        with tempfile.TemporaryDirectory() as folder:
            models = {name: rebuild(name, device.precision, Path(folder)) for name in S23_MS}
            factor, launch_us = fit_s23(device, base, models)
            comparisons = compare_s23(device, costs_at(base, factor, launch_us), models)
        on_s23[f"S23 {device.name}"] = comparisons
        row = [device.name, device.base, factor]
        for system, name in PHONES.items():
            own_factor = factor * time_against_s23(arguments.measurements, name, device.name)
            row.append(own_factor)
            costs = costs_at(base, own_factor, launch_us)
            if arguments.exports:
                exported += compare_exports(
                    device, costs, system, arguments.measurements, arguments.exports
                )
            described = header(device, system, comparisons) | costs
            write_or_check(f"{system}-{device.name.lower()}", described, arguments)
        factors.append(row)
    print_table(["Device", "Times those of", "S23", *PHONES], factors)
    print_summary(on_s23, GOAL)
    print_rows([c for comparisons in on_s23.values() for c in comparisons] + exported, GOAL)


if __name__ == "__main__":
    main()
