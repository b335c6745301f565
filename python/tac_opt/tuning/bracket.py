"""Finds the lowest floor on expected SNR whose plan passes on the held-out samples.

The measured SNR differs from the expected one by a gap that changes slowly with the floor. So each
floor is corrected by the last plan's gap. If that would leave the interval that is still open, the
interval is bisected.
"""

import math

from tac_opt.tuning.results import Goal, Point

DEFAULT_FLOOR_DB = 20.0
# The first floor is this far above the goal, since the expected SNR tends to be too high.
_USUAL_GAP_DB = 2
# A corrected floor aims this far above the goal, so that a slightly wider gap does not fail it.
_SLACK_DB = 0.3
_RESOLUTION_DB = 0.5
_FIRST_STEP_DB = 1
# A floor on top-1 says nothing about the distance in decibels, so the steps are longer.
_FIRST_BLIND_STEP_DB = 6
_LOWEST_DB, _HIGHEST_DB = -40, 200
# The search ends if a plan that fails is no more than this share better than one that passes.
_NEGLIGIBLE_GAIN = 0.01


class Bracket:
    """The interval of floors in which the lowest one that passes must lie."""

    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        #: Floors up to `failed` give plans that fail, and `passed` gives one that passes.
        self.failed, self.passed = -math.inf, math.inf
        self._highest: float = _HIGHEST_DB
        self._failed_cost, self._passed_cost = -math.inf, math.inf
        # Whether a plan has passed with next to nothing to spare.
        self._is_tight = False
        self._step: float = _FIRST_BLIND_STEP_DB if goal.min_snr_db is None else _FIRST_STEP_DB
        wanted = DEFAULT_FLOOR_DB if goal.min_snr_db is None else goal.min_snr_db + _USUAL_GAP_DB
        self._guess = wanted

    def next_floor(self) -> float | None:
        """Returns None when there is nothing left to gain."""
        low = max(self.failed + _RESOLUTION_DB / 2, _LOWEST_DB)
        high = min(self.passed - _RESOLUTION_DB / 2, self._highest)
        gains_little = self._failed_cost >= self._passed_cost * (1 - _NEGLIGIBLE_GAIN)
        if low > high or gains_little or self._is_tight:
            return None
        if math.isfinite(self.passed - self.failed) and not low <= self._guess <= high:
            return round((low + high) / 2, 2)
        return round(min(max(self._guess, low), high), 2)

    def limit_to(self, highest_db: float, refused_db: float) -> None:
        """Notes that tac-opt refused a floor, since its best plan has a lower expected SNR."""
        self._highest = min(highest_db, refused_db - _RESOLUTION_DB)

    @property
    def centre(self) -> float:
        """A floor around which the plans are of interest."""
        return self.passed if _LOWEST_DB < self.passed < math.inf else DEFAULT_FLOOR_DB

    def add(self, floor: float, point: Point) -> None:
        goal = self._goal
        cost = point.predicted_us if goal.objective == "latency" else goal.cost(point)
        expected = point.expected_snr_db if math.isfinite(point.expected_snr_db) else floor
        surplus = math.nan
        if goal.min_snr_db is not None and goal.meets_top1(point):
            surplus = point.snr_db - point.margin_db - goal.min_snr_db
        # This floor would just meet the goal, if its plan had the same gap.
        corrected = expected - surplus + _SLACK_DB
        if goal.is_met(point):
            self._is_tight |= surplus < _RESOLUTION_DB
            # A plan that a lower floor gives again may be the best at any floor, so try the lowest.
            self._guess = _LOWEST_DB if cost == self._passed_cost else floor - self._step
            self.passed, self._passed_cost = floor, cost
            if math.isfinite(corrected):
                self._guess = min(self._guess, corrected)
        else:
            # Every floor up to its expected SNR gives this plan again.
            self.failed, self._failed_cost = max(floor, point.expected_snr_db), cost
            self._guess = self.failed + self._step
            if math.isfinite(corrected):
                self._guess = max(self._guess, corrected)
        # Steps grow until the interval has both ends.
        self._step *= 2
        if math.isfinite(self.passed - self.failed):
            self._guess = corrected
