"""Tables of predicted against measured latencies."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.common import print_table


@dataclass(frozen=True)
class Comparison:
    network: str
    is_held_out: bool
    measured_us: float
    predicted_us: float

    @property
    def error(self) -> float:
        return self.predicted_us / self.measured_us - 1


def held_out(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.is_held_out]


def within(comparisons: Sequence[Comparison], goal: float) -> str:
    return f"{sum(abs(c.error) <= goal for c in comparisons)} of {len(comparisons)}"


def median_error(comparisons: Sequence[Comparison]) -> str:
    return f"{statistics.median(abs(c.error) for c in comparisons):.0%}"


def held_out_sentence(comparisons: Sequence[Comparison], goal: float, what: str) -> str:
    """For the `source` of a cost model."""
    rows = held_out(comparisons)
    return (
        f"Of the {what} left out of the fit, {within(rows, goal)} are within {goal:.0%}, "
        f"with a median error of {median_error(rows)}."
    )


def print_summary(sets: Mapping[str, Sequence[Comparison]], goal: float) -> None:
    rows = []
    for label, comparisons in sets.items():
        for role, is_held_out in (("fitted", False), ("held out", True)):
            if chosen := [c for c in comparisons if c.is_held_out == is_held_out]:
                errors = [c.error for c in chosen]
                spread = f"{min(errors):+.0%} to {max(errors):+.0%}"
                rows.append([label, role, within(chosen, goal), median_error(chosen), spread])
    print_table(["Costs", "Rows", f"Within {goal:.0%}", "Median size of error", "Range"], rows)


def print_rows(comparisons: Sequence[Comparison], goal: float) -> None:
    def row(c: Comparison) -> list[str]:
        error = f"{round(100 * c.error):+}%"
        return [
            c.network,
            "held out" if c.is_held_out else "fitted",
            f"{c.measured_us / 1000:.3g}",
            f"{c.predicted_us / 1000:.3g}",
            error if abs(c.error) <= goal else f"**{error}**",
        ]

    ordered = sorted(comparisons, key=lambda c: not c.is_held_out)
    print_table(["Network", "Role", "Measured, ms", "Predicted, ms", "Error"], map(row, ordered))
