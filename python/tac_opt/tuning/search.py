"""Chooses the plans to measure, to trace the Pareto frontier of latency and accuracy.

This is a Lagrangian relaxation: tac-opt minimizes latency plus a price times the estimated noise,
and the search bisects that price on a logarithmic scale. It then tries plans that keep the most
sensitive ops in float.

The search does not depend on the accuracy floor. Every floor therefore picks from the same plans,
and a tighter floor cannot get a faster plan.
"""

import heapq
import math
from collections.abc import Callable, Mapping

from tac_opt.tuning.trials import Position, Trial, TrialConfig

_FINEST_PRICE_RATIO = 1.1
_MAX_PRICES = 60
_MAX_CUTS = 24
# At the lowest price, all the noise together is worth this share of the plan's time.
_NEGLIGIBLE = 1e-3


#: Compiles and measures a plan. Returns None if there is none, as when a pin needs an op quantized.
Attempt = Callable[[TrialConfig], Trial | None]


def explore(attempt: Attempt, sensitivities: Mapping[Position, float]) -> None:
    # A rewrite can change the last bits, so only the first baseline is sure to be exact.
    baselines = (
        TrialConfig(fixed_flags=("--rewrites=off",)),
        TrialConfig(fixed_flags=()),
        TrialConfig(),
    )
    slowest = max((trial.predicted_us for trial in map(attempt, baselines) if trial), default=0)
    shares = sorted(share for share in sensitivities.values() if share)
    if not shares or not slowest:
        return
    lowest = slowest * _NEGLIGIBLE / sum(shares)
    _search_prices(attempt, lowest, slowest / shares[0])

    # A price finds only the corners of the frontier's convex hull. Keeping the most sensitive ops
    # in float finds plans between the corners.
    ranked = sorted(sensitivities, key=lambda position: -sensitivities[position])
    counts = {round(len(shares) ** (step / _MAX_CUTS)) for step in range(_MAX_CUTS + 1)}
    for count in sorted(counts):
        attempt(TrialConfig(_short(lowest), frozenset(ranked[:count])))


def _short(price: float) -> float:
    return float(f"{price:.4g}")


def _search_prices(attempt: Attempt, lowest: float, highest: float) -> None:
    """Bisects the price range, starting with the intervals whose ends differ most in latency."""
    ranges: list[tuple[float, float, float]] = []
    trials: dict[float, Trial | None] = {}

    def consider(low: float, high: float) -> None:
        for price in (low, high):
            if price not in trials:
                trials[price] = attempt(TrialConfig(price))
        at_low, at_high = trials[low], trials[high]
        if (
            at_low
            and at_high
            and at_low.digest != at_high.digest
            and high > low * _FINEST_PRICE_RATIO
        ):
            gap = abs(at_high.predicted_us - at_low.predicted_us)
            heapq.heappush(ranges, (-gap * math.log(high / low), low, high))

    consider(_short(lowest), _short(highest))
    while ranges and len(trials) < _MAX_PRICES:
        _, low, high = heapq.heappop(ranges)
        middle = _short(math.sqrt(low) * math.sqrt(high))
        consider(low, middle)
        consider(middle, high)
