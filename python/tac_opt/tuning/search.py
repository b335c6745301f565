"""Chooses the plans to measure, in order of importance, since time may run out."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

from tac_opt.support.errors import TacError
from tac_opt.tuning.bracket import Bracket
from tac_opt.tuning.budget import Budget
from tac_opt.tuning.trials import Trial, Trials

_MIXED_FLOORS, _PLAIN_FLOORS = 8, 3
# A plain scheme gets another floor only if its last plan was within this ratio of the best.
_PROMISING_RATIO = 1.05
# A plain scheme whose expected SNR is this far above its floor has no widened ops to give up.
_UNWIDENED_DB = 1
# With time to spare, plans at these distances from the best floor fill in the frontier.
_FRONTIER_OFFSETS_DB = (6, -6, 12)
_BEST_WITHIN_REACH = re.compile(r"best within reach\D*?(-?\d+(?:\.\d+)?) dB")


@dataclass
class _Series:
    """Plans whose flags differ only in the floor."""

    flags: list[str]
    bracket: Bracket
    floors_left: int
    #: For each plan, its floor and its expected SNR. Any floor between them gives it again.
    covered: list[tuple[float, float]] = field(default_factory=list)


class Search:
    def __init__(self, trials: Trials, budget: Budget, scheme: str, builds_again: bool) -> None:
        """With `builds_again`, time is left to compile the best plan once more."""
        self._trials, self._budget, self._builds_again = trials, budget, builds_again
        flags = ["--precision=auto", *[f"--quantize={scheme}"] * (scheme != "int8")]
        flags += ["--objective=size"] * (trials.goal.objective == "size")
        self._mixed = _Series(flags, Bracket(trials.goal), _MIXED_FLOORS)
        # Costs can be wrong about a mix of formats, so a timer gets to see plain schemes too.
        schemes = ["dynamic"] * (scheme == "int8") + [scheme] if trials.timer else []
        if trials.goal.objective == "memory":
            # The mix is chosen for time, and so may leave a large tensor in float.
            schemes = [scheme]
        if not schemes and scheme == "int8" and trials.goal.objective == "size":
            # The smallest mix may well miss the floor, and this is small and seldom does.
            schemes = ["dynamic"]
        self._plain = [
            _Series([f"--quantize={name}"], Bracket(trials.goal), _PLAIN_FLOORS) for name in schemes
        ]
        #: The longest that a plan has taken to compile and measure.
        self._plan_seconds = 0.0
        #: The plans in the model's own precisions.
        self.baselines: list[Trial] = []
        self.ran_out_of_time = False

    def run(self) -> None:
        # A rewrite can change the last bits, so only this plan is sure to be exact.
        unchanged = ["--simplify=off", "--reorder=off"] if self._trials.timer else []
        self._add_baseline("--rewrites=off", *unchanged)
        self._narrow(self._mixed, is_first=True)
        for series in self._plain[:1]:
            self._narrow(series)
        while math.isinf(self._mixed.bracket.passed) and self._narrow(self._mixed):
            pass
        if self._has_time():
            self._add_baseline()
        for series in (*self._plain, self._mixed):
            while self._narrow(series):
                pass
        for offset in _FRONTIER_OFFSETS_DB:
            floor = round(self._mixed.bracket.centre + offset, 2)
            is_known = any(low <= floor <= high for low, high in self._mixed.covered)
            has_spare = self._budget.seconds_left - self._plan_seconds > self._budget.seconds / 2
            if has_spare and not is_known:
                with suppress(TacError):
                    self._attempt(self._mixed, floor)

    def _add_baseline(self, *flags: str) -> None:
        """It may be impossible, as when a pin needs an op quantized."""
        self._budget.show("Measuring the model in its own precisions")
        with suppress(TacError):
            self.baselines.append(self._trials.attempt(*flags, keeps_graph=bool(flags)))

    def _narrow(self, series: _Series, is_first: bool = False) -> bool:
        """Tries the series' next floor, and returns whether it had one."""
        floor = series.bracket.next_floor()
        if floor is None or not series.floors_left or not (is_first or self._has_time()):
            return False
        series.floors_left -= 1
        try:
            trial = self._attempt(series, floor)
        except TacError as error:
            if reach := _BEST_WITHIN_REACH.search(str(error)):
                series.bracket.limit_to(float(reach[1]), floor)
            elif is_first:
                # The fault is in a flag or in the config, so no other plan would do better.
                raise
            else:
                series.floors_left = 0
            return True
        series.bracket.add(floor, trial.point)
        if series is not self._mixed and not self._is_promising(trial, floor):
            series.floors_left = 0
        return True

    def _is_promising(self, trial: Trial, floor: float) -> bool:
        """Whether a plain scheme may beat the best plan at another floor."""
        goal, best, point = self._trials.goal, self._trials.best, trial.point
        if goal.is_met(point) and point.expected_snr_db > floor + _UNWIDENED_DB:
            return False
        return best is None or goal.cost(point) <= goal.cost(best.point) * _PROMISING_RATIO

    def _attempt(self, series: _Series, floor: float) -> Trial:
        flags = [*series.flags, f"--min-snr={floor:g}"]
        plans_left = sum(own.floors_left for own in (self._mixed, *self._plain))
        plans_left += len(_FRONTIER_OFFSETS_DB) + 1
        step = f"Plan {len(self._trials.measured) + 1}: {' '.join(flags)}"
        self._budget.show(step, plans_left * self._plan_seconds or None)
        start = time.monotonic()
        trial = self._trials.attempt(*flags)
        self._plan_seconds = max(self._plan_seconds, time.monotonic() - start)
        series.covered.append((floor, trial.point.expected_snr_db))
        return trial

    def _has_time(self) -> bool:
        needed = self._plan_seconds
        if self._builds_again:
            needed += max((t.compile_seconds for t in self._trials.measured.values()), default=0)
        has_time = needed < self._budget.seconds_left
        self.ran_out_of_time |= not has_time
        return has_time
