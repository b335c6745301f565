"""Compare tac-opt's predictions with published latencies.

python -m benchmarks.latency [FOLDER_OF_MODELS] [--network NAME]

Without the folder, only the networks that can be rebuilt are compared.

A prediction is the total of tac-opt's plan with --rewrites=off: under --strategy=host for a CPU,
and otherwise under --strategy=delegate with that one accelerator. It includes the launch and the
moves. The TPU gets a target that accepts every builtin, so its rows test its costs and not its
rules.

These are the likely causes of the large errors. None was confirmed on a device.
- The source for SSD links to an 8-bit model of 4 MB, but gives the size of a float one. Both are
  compared with the same figures, and at most one is what was timed.
- The fitted classifiers have tiny outputs, so the fit says nothing about reading large ones back
  from a GPU, as DeepLab and SSD need. SSD's custom op is priced by its bytes alone.
- The Coral's CPU has one rate for depthwise and for wide convolutions.
- The Edge TPU holds about 8 MB of weights and streams the rest, and no term charges for only the
  excess. `coral` sets no weight budget, since the CPU is far slower than streaming.
"""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.networks import BUILDERS, rebuild
from benchmarks.plans import plan_on
from benchmarks.published import FIGURES, Figure

GOAL = 0.3


@dataclass(frozen=True)
class Comparison:
    figure: Figure
    predicted_ms: float

    @property
    def error(self) -> float:
        return self.predicted_ms / self.figure.milliseconds - 1

    @property
    def role(self) -> str:
        return "fitted" if self.figure.is_fitted else "held out"

    def row(self) -> list[str]:
        figure = self.figure
        error = f"{round(100 * self.error):+}%"
        return [
            figure.device,
            figure.precision,
            figure.network,
            self.role,
            f"{figure.milliseconds:g}",
            f"{self.predicted_ms:.1f}",
            error if abs(self.error) <= GOAL else f"**{error}**",
        ]


def compare(figure: Figure, model: Path) -> Comparison:
    return Comparison(figure, plan_on(model, figure.system, figure.device)["total_us"] / 1000)


def print_summary(systems: dict[str, list[Comparison]]) -> None:
    rows = []
    for system, comparisons in systems.items():
        for role in ("fitted", "held out"):
            errors = [c.error for c in comparisons if c.role == role]
            if not errors:
                continue
            within = f"{sum(abs(error) <= GOAL for error in errors)} of {len(errors)}"
            median = f"{statistics.median(map(abs, errors)):.0%}"
            rows.append([system, role, within, median, f"{min(errors):+.0%} to {max(errors):+.0%}"])
    print_table(["System", "Rows", f"Within {GOAL:.0%}", "Median size of error", "Range"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="?")
    parser.add_argument("--network", choices=BUILDERS, help="compare only this one")
    arguments = parser.parse_args()
    if arguments.models and not arguments.models.is_dir():
        parser.error(f"{arguments.models} is not a folder")

    systems: dict[str, list[Comparison]] = {}
    missing = set()
    with tempfile.TemporaryDirectory() as folder:
        for figure in FIGURES:
            if arguments.network not in (None, figure.network):
                continue
            if figure.network in BUILDERS:
                model = rebuild(figure.network, figure.precision, Path(folder))
            elif arguments.models and (arguments.models / figure.network).exists():
                model = arguments.models / figure.network
            else:
                missing.add(figure.network)
                continue
            systems.setdefault(figure.system, []).append(compare(figure, model))

    print_summary(systems)
    header = ["Device", "Precision", "Network", "Role", "Published, ms", "Predicted, ms", "Error"]
    for system, comparisons in systems.items():
        print(f"### {system}\n")
        comparisons.sort(key=lambda c: (c.figure.device, c.figure.precision != "float32", c.role))
        print_table(header, [comparison.row() for comparison in comparisons])
    if missing:
        print(f"Left out for want of their files: {', '.join(sorted(missing))}.")


if __name__ == "__main__":
    main()
