"""Fits the Galaxy phones' NPUs to measured latencies of whole networks.

python -m benchmarks.phones.fit_npu phone_latencies.csv FOLDER [--write | --check]

FOLDER holds the models from export.py. Their int8 forms are made once, and kept in FOLDER/int8.
Every third network by name is left out of the fit, in both formats and on both phones. So is any
that the NPU's target does not take whole. A prediction is the total of the phone's usual plan.

Whole networks cannot tell all the coefficients apart, so each is drawn towards a guess, and an op's
cost is only its share of a network's time. No LiteRT run has 16-bit activations. On Qualcomm's own
runtime, int16 lies at a median of 0.7 of the way from int8 to float on a logarithmic scale, so each
int16 coefficient is set there, except that weights cost what they do in int8. The fitted launch is
too long for networks that take under 0.2 ms.
"""

import argparse
import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

import tac_opt
from benchmarks.phones import npu_terms
from benchmarks.phones.comparison import Comparison, held_out_sentence, print_rows, print_summary
from benchmarks.phones.linear_costs import (
    Coefficients,
    add_write_and_check,
    run_tac_opt,
    work_of,
    write_or_check,
)
from benchmarks.phones.measurements import PHONES, Run, read_latencies
from benchmarks.phones.systems import phone_as_measured, plan_for, with_only
from benchmarks.plans import ops_of
from tac_opt.litert import Array

GOAL = 0.3
NAMES = list(npu_terms.GUESSES)
# Missing a latency by the first factor weighs about as much as a float coefficient that is the
# second factor from its guess, or a ratio of int8 to float that is the third from its guess.
LATENCY_FACTOR = 1.16
GUESS_FACTOR = 3
RATIO_FACTOR = 1.5
SOURCE = (
    "Fitted to whole-network LiteRT latencies in float and int8, from the perf.yaml files of "
    "qai-hub-models 0.65.0 (Qualcomm AI Hub, BSD-3-Clause)."
)
DOUBTS = [
    "No single op's time was measured. The vendor's compiler fuses and reorders ops, so an op's "
    "cost is its share of a network's time.",
    "The int16 costs lie between those of int8 and float, by ratios that were measured on "
    "Qualcomm's own runtime.",
    "The networks were exported anew, and are not the files that were timed.",
]


@dataclass(frozen=True)
class Work:
    #: The amount of each term, with a row for float ops and one for int8 ops.
    amounts: Array
    transfers_us: float


def model_of(run: Run, folder: Path) -> Path:
    source = folder / f"{run.network}.tflite"
    if run.precision == "float":
        return source
    quantized = folder / "int8" / source.name
    if not quantized.exists():
        quantized.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            ranges = Path(scratch, "ranges.json")
            tac_opt.calibrate(source, source.with_suffix(".npz"), ranges, ranges_only=True)
            flags = ["--quantize=int8", "--io-type=int8", "--min-snr=off"]
            run_tac_opt(source, *flags, f"--calibration={ranges}", "-o", quantized)
    return quantized


def work_on_npu(model: Path, system: str) -> Work | None:
    """The work of the model as tac-opt gives it to the NPU, or None if an op is refused."""
    costs = {"CPU": {"default": {"fixed_us": 1e4}}, "NPU": {"default": {"fixed_us": 1}}}
    with tempfile.TemporaryDirectory() as scratch:
        placed = Path(scratch, "placed.tflite")
        plan = plan_for(model, with_only(phone_as_measured(system, **costs), "NPU"), "-o", placed)
        if any(op["device"] != "NPU" for op in ops_of(plan)):
            return None
        amounts = np.zeros([2, len(NAMES)])
        amounts[0, NAMES.index("launch")] = 1
        for op in work_of(placed, npu_terms.GROUPS):
            amounts[int(op.precision == "i8")] += [op.amounts.get(name, 0) for name in NAMES]
    return Work(amounts, sum(move["cost_us"] for move in plan["subgraphs"][0]["transfers"]))


def fit(work: Sequence[Work], measured_us: Sequence[float]) -> tuple[Coefficients, Coefficients]:
    """Returns the coefficients for float and for int8.

    Whole networks cannot tell all the terms apart, so each is drawn towards a guess. The loss on
    the logarithm of a latency grows slowly, so that one odd measurement does not bend the rest.
    """
    amounts = np.array([w.amounts for w in work])
    transfers_us = np.array([w.transfers_us for w in work])
    guesses = np.log(
        [[g[name] for name in NAMES] for g in (npu_terms.GUESSES, npu_terms.INT8_GUESSES)]
    )
    spreads = np.array([[math.log(GUESS_FACTOR)], [math.log(RATIO_FACTOR)]])

    def coefficients(logs: Array) -> Array:
        return np.asarray(np.exp(logs.reshape(guesses.shape).cumsum(axis=0)))

    def residuals(logs: Array) -> Array:
        predicted_us = (amounts * coefficients(logs)).sum(axis=(1, 2)) + transfers_us
        errors = np.log(predicted_us / measured_us) / math.log(LATENCY_FACTOR)
        return np.append(np.arcsinh(errors), (logs.reshape(guesses.shape) - guesses) / spreads)

    floats, int8 = coefficients(least_squares(residuals, guesses.ravel()).x).tolist()
    return dict(zip(NAMES, floats, strict=True)), dict(zip(NAMES, int8, strict=True))


def described(system: str, costs: Any, comparisons: Mapping[str, list[Comparison]]) -> Any:
    errors = [held_out_sentence(c, GOAL, f"{name} networks") for name, c in comparisons.items()]
    return {
        "description": f"The Hexagon NPU of the {PHONES[system]}, which runs float graphs in f16.",
        "source": " ".join([SOURCE, *errors]),
        "unverified": DOUBTS,
        "estimated": True,
        **costs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measurements", type=Path)
    parser.add_argument("folder", type=Path)
    add_write_and_check(parser)
    arguments = parser.parse_args()
    exported = {path.stem for path in arguments.folder.glob("*.tflite")}

    for system, name in PHONES.items():
        latencies = read_latencies(arguments.measurements, name, "NPU")
        models = {r: model_of(r, arguments.folder) for r in latencies if r.network in exported}
        networks = sorted({run.network for run in models})
        if len(networks) < 3:
            parser.error(f"{arguments.folder} holds too few models; run export.py first")
        fitted = {
            run: work
            for run, model in models.items()
            if run.network not in networks[2::3] and (work := work_on_npu(model, system))
        }
        costs = npu_terms.entries(*fit(list(fitted.values()), [latencies[run] for run in fitted]))
        comparisons: dict[str, list[Comparison]] = {}
        for run, model in models.items():
            total_us = plan_for(model, phone_as_measured(system, NPU=costs))["total_us"]
            row = Comparison(run.network, run not in fitted, latencies[run], total_us)
            comparisons.setdefault(run.precision, []).append(row)
        print_summary({f"{system}, {p}": rows for p, rows in comparisons.items()}, GOAL)
        for precision, rows in comparisons.items():
            print(f"### {system}, {precision}\n")
            print_rows(rows, GOAL)
        write_or_check(f"{system}-npu", described(system, costs, comparisons), arguments)


if __name__ == "__main__":
    main()
