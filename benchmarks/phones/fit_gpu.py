"""Fits the Pixel 4's GPU to the measured time of each kernel of 82 networks.

python -m benchmarks.phones.fit_gpu gpu_op_latencies.csv [--write | --check]

Every fourth network by name is left out of the fit. A prediction is the sum of the ops' costs in
tac-opt's plan, since the measurements have no launches or transfers either.

The data is dataset/tflite_cnn_ops_gpu.csv of qed-usc/mobile-ml-benchmark, at commit 40ba833. Most
held-out networks have another size in the fit. Run fit_gpu, scale and fit_npu in that order, since
each uses the costs of the one before.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import nnls

from benchmarks.phones import gpu_terms
from benchmarks.phones.comparison import (
    Comparison,
    held_out,
    held_out_sentence,
    print_rows,
    print_summary,
)
from benchmarks.phones.gpu_networks import Kernel, read_networks, rebuild
from benchmarks.phones.linear_costs import (
    Coefficients,
    add_write_and_check,
    coefficient_names,
    work_of,
    write_or_check,
)
from benchmarks.plans import make_plan, ops_of
from tac_opt.litert import Array

GOAL = 0.2
NAMES = coefficient_names(gpu_terms.GROUPS)
LAUNCH_US = 300
REWEIGHTINGS = 10
DESCRIPTION = (
    "The Pixel 4's Adreno 640, op by op. Elementwise ops and padding cost little or nothing where "
    "the GPU fuses them. It computes in float, so an op costs the same in every number format."
)
SOURCE = (
    "Fitted to the kernel times in dataset/tflite_cnn_ops_gpu.csv of qed-usc/mobile-ml-benchmark "
    "(MIT)."
)
DOUBTS = [
    "Only convolutions, fully_connected on one row, pools, mean, concatenation and the elementwise "
    "ops fused into them were measured, in float. Other ops borrow their rates.",
    "An op is priced as fused even if the plan puts its neighbour on another device.",
    "launch_us is a guess.",
]

Networks = Mapping[str, Sequence[Kernel]]


def kernel_work(model: Path, kernels: Sequence[Kernel]) -> Array:
    """A row for each kernel, with the amount of each term over the ops that it holds."""
    ops = iter(work_of(model, gpu_terms.GROUPS))
    amounts = np.zeros([len(kernels), len(NAMES)])
    for row, kernel in zip(amounts, kernels, strict=True):
        for op in islice(ops, 1 + len(kernel.fused)):
            row += [op.amounts.get(name, 0) for name in NAMES]
    return amounts


def fit(networks: Networks, models: Mapping[str, Path]) -> Coefficients:
    """Poisson regression by iteratively reweighted least squares, with no negative coefficient.

    That loss keeps sums of kernels unbiased. Each network weighs the same.
    """
    work = np.vstack([kernel_work(models[name], kernels) for name, kernels in networks.items()])
    times = [np.array([kernel.measured_us for kernel in kernels]) for kernels in networks.values()]
    measured = np.concatenate(times)
    totals = np.concatenate([np.full(len(t), t.sum()) for t in times])
    units = np.maximum(work.max(axis=0), 1)
    predicted = measured
    for _ in range(REWEIGHTINGS):
        weights = 1 / np.sqrt(predicted * totals)
        solution = nnls(work / units * weights[:, None], measured * weights)[0] / units
        predicted = work @ solution
    return dict(zip(NAMES, map(float, solution), strict=True))


def save_models(networks: Networks, folder: Path) -> dict[str, Path]:
    return {name: rebuild(k).save(folder / f"{name}.tflite") for name, k in networks.items()}


def fitted_networks(networks: Networks) -> Networks:
    return {name: networks[name] for i, name in enumerate(networks) if i % 4 != 3}


def predicted_us(model: Path, costs: Any) -> float:
    system = {"host": "GPU", "devices": [{"name": "GPU", "target": "cpu", "cost_model": costs}]}
    return float(sum(op["cost_us"] for op in ops_of(make_plan(model, system, "host"))))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measurements", type=Path)
    add_write_and_check(parser)
    arguments = parser.parse_args()

    networks = read_networks(arguments.measurements)
    fitted = fitted_networks(networks)
    with tempfile.TemporaryDirectory() as folder:
        models = save_models(networks, Path(folder))
        entries = gpu_terms.entries(fit(fitted, models))
        comparisons = [
            Comparison(
                name,
                name not in fitted,
                sum(kernel.measured_us for kernel in kernels),
                predicted_us(models[name], entries),
            )
            for name, kernels in networks.items()
        ]
    print_summary({"pixel4-gpu": comparisons}, GOAL)
    print_rows(held_out(comparisons), GOAL)
    header = {
        "description": DESCRIPTION,
        "source": f"{SOURCE} {held_out_sentence(comparisons, GOAL, 'networks')}",
        "unverified": DOUBTS,
        "estimated": True,
        "launch_us": LAUNCH_US,
    }
    write_or_check("pixel4-gpu", header | entries, arguments)


if __name__ == "__main__":
    main()
