"""What tuning aims for, and what it has found."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass

OBJECTIVES = ("latency", "size", "memory", "throughput")


@dataclass(frozen=True)
class Point:
    #: The latency, or the period if the objective is throughput.
    predicted_us: float
    #: The SNR of the worst output on the held-out samples.
    snr_db: float
    #: In percent, if there are labels.
    top1: float | None
    quantized_ops: int
    file_bytes: int = 0
    #: The time on this machine, if the plans were timed.
    measured_us: float | None = None
    #: The SNR that tac-opt predicted.
    expected_snr_db: float = math.inf
    #: How much lower than `snr_db` the SNR may be on other samples.
    margin_db: float = 0
    peak_bytes: int = 0

    @property
    def time_us(self) -> float:
        """The measured time if there is one, and otherwise the predicted one."""
        return self.predicted_us if self.measured_us is None else self.measured_us


@dataclass(frozen=True)
class Tuning:
    chosen: Point
    #: The chosen plan, and those that no other beats in both the objective and accuracy. The
    #: fastest or smallest is first.
    frontier: list[Point]
    #: The model in its own precisions; None if a pin rules that out.
    as_written: Point | None
    plans_measured: int
    calibration_samples: int
    held_out_samples: int
    source_top1: float | None
    #: With the calibration file, these make tac-opt build the chosen plan.
    flags: list[str]
    objective: str = "latency"
    #: The floor that was given, or the default. None if there was only a floor on top-1.
    min_snr_db: float | None = None
    source_bytes: int = 0
    #: The source's time on this machine, if the plans were timed.
    source_measured_us: float | None = None
    #: Whether the search would have gone on if it had had more time.
    ran_out_of_time: bool = False


@dataclass(frozen=True)
class Goal:
    objective: str
    min_snr_db: float | None
    #: In percent.
    min_top1: float | None

    def cost(self, point: Point) -> float:
        sizes = {"size": point.file_bytes, "memory": point.peak_bytes}
        return sizes.get(self.objective, point.time_us)

    def order(self, point: Point) -> tuple[float, ...]:
        """Sorts the best plan first."""
        return self.cost(point), point.time_us, -point.snr_db

    def meets_top1(self, point: Point) -> bool:
        return self.min_top1 is None or (point.top1 or 0) >= self.min_top1 - 1e-9

    def is_met(self, point: Point, with_margin: bool = True) -> bool:
        snr = point.snr_db - point.margin_db * with_margin
        meets_snr = self.min_snr_db is None or (snr >= self.min_snr_db and snr > -math.inf)
        return meets_snr and self.meets_top1(point)

    def frontier(self, points: Iterable[Point], chosen: Point) -> list[Point]:
        frontier: list[Point] = []
        for point in sorted(dict.fromkeys(points), key=self.order):
            is_beaten = any(
                (self.min_snr_db is None or other.snr_db >= point.snr_db)
                and (self.min_top1 is None or (other.top1 or 0) >= (point.top1 or 0))
                for other in frontier
            )
            if point == chosen or not is_beaten:
                frontier.append(point)
        return frontier


def frontier_text(result: Tuning) -> str:
    """Returns the file that `tac-opt --frontier` reads. A plan that failed to run is left out."""

    def finite(key: str, value: float | None) -> dict[str, float]:
        return {key: value} if value is not None and math.isfinite(value) else {}

    points = [
        {
            "time_us": point.time_us,
            "is_timed": point.measured_us is not None,
            "bytes": point.file_bytes,
            "is_chosen": point == result.chosen,
        }
        | finite("snr_db", point.snr_db)
        for point in result.frontier
        if point.snr_db > -math.inf
    ]
    return json.dumps({"points": points} | finite("floor_db", result.min_snr_db)) + "\n"
