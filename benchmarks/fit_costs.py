"""Fit the cost models to the published latencies that are not held out, and print the terms.

python -m benchmarks.fit_costs [--write | --check] [--device NAME]

A few whole-model latencies cannot tell three terms apart, and alone they lead to rates that no
such chip has. So each term is also drawn weakly towards a guess.

The fit minimises the squared logarithms of predicted over published latency. A factor of 3 from a
guess weighs as much as a 10% error in one latency. The terms are effective rates, not the
hardware's. A network is held out on every device or on none, apart from Inception v4 on the TPU,
and the split was fixed before any error was computed. Launches and links are guesses, and are not
fitted. Hybrid and 16-bit rates on a CPU follow the ratios of litert-cpu.
"""

import argparse
import json
import math
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from benchmarks.common import print_table
from benchmarks.networks import rebuild
from benchmarks.plans import cost_model_path, count_work, ops_of, plan_on
from benchmarks.published import FIGURES, Figure
from tac_opt.litert import Array

# Missing a latency by the first factor weighs as much as straying from a guess by the second.
LATENCY_FACTOR = 1.1
GUESS_FACTOR = 3

Terms = dict[str, float]
TERM_NAMES = ["fixed_us", "gmac_per_s", "gb_per_s"]


@dataclass(frozen=True)
class Device:
    system: str
    name: str
    guesses: dict[str, Terms]
    """For "float" and "8-bit" models. The first gives the default terms."""
    fixed_us: float | None = None
    """Set for CPUs, where it is too small to show in a whole network's latency."""


def rates(gmac_per_s: float, gb_per_s: float, **others: float) -> Terms:
    return {"gmac_per_s": gmac_per_s, "gb_per_s": gb_per_s, **others}


DEVICES = [
    Device("pixel4", "CPU", {"float": rates(40, 10), "8-bit": rates(120, 10)}, fixed_us=1),
    Device("pixel4", "DSP", {"8-bit": rates(400, 10, fixed_us=15)}),
    Device("gpu-phone", "CPU", {"float": rates(30, 10), "8-bit": rates(50, 10)}, fixed_us=1),
    Device("gpu-phone", "GPU", {"float": rates(150, 15, fixed_us=15)}),
    Device("coral", "CPU", {"8-bit": rates(4, 2)}, fixed_us=3),
    Device("coral", "TPU", {"8-bit": rates(1000, 30, fixed_us=10)}),
]


@dataclass(frozen=True)
class Run:
    """A published run. The arrays have an element for each op."""

    published_us: float
    overhead_us: float
    macs: Array
    bytes_touched: Array

    def predict_us(self, terms: Terms) -> float:
        work_ns = np.maximum(
            self.macs / terms["gmac_per_s"], self.bytes_touched / terms["gb_per_s"]
        )
        return self.overhead_us + float((terms["fixed_us"] + work_ns / 1000).sum())


def describe(figure: Figure, folder: Path) -> Run:
    model = rebuild(figure.network, figure.precision, folder)
    plan = plan_on(model, figure.system, figure.device)
    return Run(
        published_us=figure.milliseconds * 1000,
        overhead_us=plan["total_us"] - sum(op["cost_us"] for op in ops_of(plan)),
        macs=count_work(model, "gmac_per_s"),
        bytes_touched=count_work(model, "gb_per_s"),
    )


def fit(runs: list[Run], guesses: Terms, held: Terms) -> Terms:
    start = np.log(list(guesses.values()))

    def terms_at(logs: Array) -> Terms:
        return held | dict(zip(guesses, np.exp(logs), strict=True))

    def residuals(logs: Array) -> Array:
        errors = np.log([run.predict_us(terms_at(logs)) / run.published_us for run in runs])
        return np.append(errors / math.log(LATENCY_FACTOR), (logs - start) / math.log(GUESS_FACTOR))

    terms = terms_at(least_squares(residuals, start).x)
    return {name: two_digits(terms[name]) for name in TERM_NAMES}


def two_digits(value: float) -> float:
    rounded = float(f"{value:.2g}")
    return int(rounded) if rounded.is_integer() else rounded


def fit_device(device: Device, folder: Path) -> dict[str, Terms]:
    figures = [
        f for f in FIGURES if f.is_fitted and (f.system, f.device) == (device.system, device.name)
    ]
    held = {} if device.fixed_us is None else {"fixed_us": device.fixed_us}
    fitted = {}
    for kind, guesses in device.guesses.items():
        chosen = [f for f in figures if (f.precision == "float32") == (kind == "float")]
        fitted[kind] = fit([describe(figure, folder) for figure in chosen], guesses, held)
    return fitted


def estimated_precisions(terms: Terms, eight_bit: Terms) -> dict[str, Terms]:
    """No figure is published for these on a CPU, so they follow the ratios of `litert-cpu`."""
    macs, traffic = terms["gmac_per_s"], terms["gb_per_s"]
    return {
        "hybrid": {"gmac_per_s": eight_bit["gmac_per_s"], "gb_per_s": two_digits(traffic / 2)},
        "i16": {"gmac_per_s": two_digits(macs / 18), "gb_per_s": two_digits(traffic / 10)},
    }


def default_entry(fitted: dict[str, Terms], is_cpu: bool) -> dict[str, Any]:
    terms = next(iter(fitted.values()))
    if "float" not in fitted:
        return {**terms, "precisions": estimated_precisions(terms, terms)} if is_cpu else terms
    if "8-bit" in fitted:
        eight_bit = {name: fitted["8-bit"][name] for name in ("gmac_per_s", "gb_per_s")}
    else:
        # A GPU expands 8-bit tensors to float, so it moves four times their bytes.
        eight_bit = {"gb_per_s": terms["gb_per_s"] / 4}
    others = estimated_precisions(terms, eight_bit) if is_cpu else {}
    return {**terms, "precisions": {"i8": eight_bit, "u8": eight_bit, **others}}


def write(path: Path, entry: dict[str, Any]) -> None:
    cost_model = json.loads(path.read_text())
    cost_model["default"] = entry
    text = json.dumps(cost_model, indent=2)
    # Each innermost object goes on one line.
    text = re.sub(r"\{\s+([^{}]*?)\s+\}", lambda m: "{" + " ".join(m[1].split()) + "}", text)
    path.write_text(text + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="update configs/cost_models")
    action.add_argument("--check", action="store_true", help="fail if those differ from the fit")
    parser.add_argument("--device", choices=sorted({d.name for d in DEVICES}), help="fit only this")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for device in DEVICES:
            if arguments.device not in (None, device.name):
                continue
            fitted = fit_device(device, Path(folder))
            path = cost_model_path(device.system, device.name)
            entry = default_entry(fitted, device.name == "CPU")
            if arguments.write:
                write(path, entry)
            if arguments.check and json.loads(path.read_text())["default"] != entry:
                raise SystemExit(f"{path} differs from the fit, {fitted}; run with --write")
            for kind, terms in fitted.items():
                guesses = device.guesses[kind]
                cells = [f"{terms[name]} ({guesses.get(name, 'set')})" for name in TERM_NAMES]
                rows.append([device.system, device.name, kind, *cells])
    print_table(["System", "Device", "Models", *(f"`{name}` (guess)" for name in TERM_NAMES)], rows)


if __name__ == "__main__":
    main()
