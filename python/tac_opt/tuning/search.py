"""Chooses the plans to measure.

tac-opt finds the best plan whose expected SNR meets a floor. The measured SNR differs from the
expected one by a gap that changes slowly with the floor. So the search looks for the lowest floor
whose plan passes on the held-out samples: it corrects each floor by the last plan's gap, and
bisects when that would leave the interval that is still open.
"""

import math
import re
import time
from contextlib import suppress

from tac_opt.support.errors import TacError
from tac_opt.tuning.budget import Budget
from tac_opt.tuning.results import Goal, Point
from tac_opt.tuning.trials import Trial, Trials

DEFAULT_FLOOR_DB = 20.0
_MAX_FLOORS = 8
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
# With time to spare, plans at these distances from the best floor fill in the frontier.
_FRONTIER_OFFSETS_DB = (6, -6, 12)
_BEST_WITHIN_REACH = re.compile(r"best within reach\D*?(-?\d+(?:\.\d+)?) dB")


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

    def limit_to(self, highest_db: float) -> None:
        """Notes that tac-opt has no plan above this floor."""
        self._highest = highest_db

    def add(self, floor: float, point: Point) -> None:
        goal = self._goal
        cost = point.file_bytes if goal.objective == "size" else point.predicted_us
        expected = point.expected_snr_db if math.isfinite(point.expected_snr_db) else floor
        surplus = math.nan
        if goal.min_snr_db is not None and goal.meets_top1(point):
            surplus = point.snr_db - point.margin_db - goal.min_snr_db
        # This floor would just meet the goal, if its plan had the same gap.
        corrected = expected - surplus + _SLACK_DB
        if goal.is_met(point):
            self._is_tight |= surplus < _RESOLUTION_DB
            # The same plan at a lower floor is likely the best at any floor, so look far below.
            self._step *= 8 if cost == self._passed_cost else 1
            self.passed, self._passed_cost = floor, cost
            self._guess = floor - self._step
            if math.isfinite(corrected):
                self._guess = min(self._guess, corrected)
        else:
            # Every floor up to its expected SNR gives this plan again.
            self.failed, self._failed_cost = max(floor, expected), cost
            self._guess = self.failed + self._step
            if math.isfinite(corrected):
                self._guess = max(self._guess, corrected)
        # Steps grow until the interval has both ends.
        self._step *= 2
        if math.isfinite(self.passed - self.failed):
            self._guess = corrected


class Search:
    def __init__(self, trials: Trials, budget: Budget, scheme: str, builds_again: bool) -> None:
        """With `builds_again`, time is left to compile the best plan once more."""
        self._trials, self._budget, self._scheme = trials, budget, scheme
        self._builds_again = builds_again
        self._bracket = Bracket(trials.goal)
        self._floors_left = _MAX_FLOORS
        #: The longest that a plan has taken to compile and measure.
        self._plan_seconds = 0.0
        #: The plans in the model's own precisions.
        self.baselines: list[Trial] = []
        self.ran_out_of_time = False

    def run(self) -> None:
        """Takes the steps in order of importance, since time may run out."""
        self._add_baselines()
        while math.isinf(self._bracket.passed) and self._narrow():
            pass
        if self._trials.timer:
            self._add_plain_schemes()
        while self._narrow():
            pass
        best = self._bracket.passed
        for offset in _FRONTIER_OFFSETS_DB if math.isfinite(best) else ():
            if self._budget.seconds_left - self._plan_seconds > self._budget.seconds / 2:
                with suppress(TacError):
                    self._solve(round(best + offset, 2))

    def _add_baselines(self) -> None:
        """Either may be impossible, as when a pin needs an op quantized."""
        self._budget.show("Measuring the model as it is")
        # A rewrite can change the last bits, so only the first is sure to be exact.
        unchanged = ["--rewrites=off"]
        if self._trials.timer:
            unchanged += ["--simplify=off", "--reorder=off"]
        with suppress(TacError):
            self.baselines.append(self._trials.attempt(*unchanged, keeps_graph=True))
        with suppress(TacError):
            self.baselines.append(self._trials.attempt())

    def _add_plain_schemes(self) -> None:
        """Costs can be wrong about a mix of formats, so the timer sees uniform plans too."""
        floor = self._bracket.passed
        for scheme in ["dynamic"] * (self._scheme == "int8") + [self._scheme]:
            if math.isfinite(floor) and self._has_time():
                with suppress(TacError):
                    self._attempt(f"--quantize={scheme}", f"--min-snr={floor:g}")

    def _narrow(self) -> bool:
        """Tries the next floor, and returns whether there was one."""
        floor = self._bracket.next_floor()
        is_first = not self._plan_seconds
        if floor is None or not self._floors_left or not (is_first or self._has_time()):
            return False
        self._floors_left -= 1
        try:
            self._bracket.add(floor, self._solve(floor).point)
        except TacError as error:
            if reach := _BEST_WITHIN_REACH.search(str(error)):
                self._bracket.limit_to(min(float(reach[1]), floor - _RESOLUTION_DB))
            elif is_first:
                # The fault is in a flag or in the config, so no other floor would do better.
                raise
            else:
                self._floors_left = 0
        return True

    def _solve(self, floor: float) -> Trial:
        flags = ["--precision=auto", f"--min-snr={floor:g}"]
        flags += [f"--quantize={self._scheme}"] * (self._scheme != "int8")
        flags += ["--objective=size"] * (self._trials.goal.objective == "size")
        return self._attempt(*flags)

    def _attempt(self, *flags: str) -> Trial:
        plans_left = self._floors_left + len(_FRONTIER_OFFSETS_DB) + 1
        step = f"Plan {len(self._trials.measured) + 1}: {' '.join(flags)}"
        self._budget.show(step, plans_left * self._plan_seconds or None)
        start = time.monotonic()
        trial = self._trials.attempt(*flags)
        self._plan_seconds = max(self._plan_seconds, time.monotonic() - start)
        return trial

    def _has_time(self) -> bool:
        needed = self._plan_seconds
        if self._builds_again:
            needed += max(trial.compile_seconds for trial in self._trials.measured.values())
        has_time = needed < self._budget.seconds_left
        self.ran_out_of_time |= not has_time
        return has_time
