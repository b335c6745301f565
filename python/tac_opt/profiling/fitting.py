"""Fits a cost model to measured times, so that it can predict shapes that were not measured.

For each kind of op and precision, time is a non-negative linear combination of the features in
`terms.py`. Non-negative least squares (Lawson and Hanson, "Solving Least Squares Problems", 1974)
minimizes the relative error. It is repeated with Huber weights (Huber, "Robust Estimation of a
Location Parameter", 1964), so that outliers count for less.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tac_opt.profiling.terms import ANY_OP, family_of
from tac_opt.profiling.workloads import Workload

Times = Mapping[Workload, float]

_SAMPLES_PER_TERM = 3
_MIN_SAMPLES_PER_FIT = 6
# Errors are relative, except on ops this quick, whose times are mostly noise and add up to little.
_NOISE_FLOOR_US = 1.0
_REWEIGHTINGS = 5
_OUTLIER_ERROR = 0.2


def rounded(value: float) -> float:
    return float(f"{value:.4g}")


def cost_model_of(
    times: Times, aliases: Mapping[Workload, Workload] | None = None
) -> dict[str, Any]:
    """Builds a cost model. An alias gets the time of its workload, and affects no fit."""
    tables: dict[str, dict[str, float]] = defaultdict(dict)
    groups: dict[tuple[str, str], dict[Workload, float]] = defaultdict(dict)
    for workload in sorted(times, key=lambda workload: (workload.kind, workload.key)):
        # A config cannot name a builtin that is newer than the compiler's schema.
        if not workload.kind.startswith("builtin_"):
            tables[workload.kind][workload.key] = rounded(times[workload])
            groups[workload.kind, workload.precision][workload] = times[workload]
    for alias, workload in (aliases or {}).items():
        if workload.key in tables.get(workload.kind, ()):
            tables[workload.kind].setdefault(alias.key, rounded(times[workload]))
    fits: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (kind, precision), group in groups.items():
        # Custom ops are unrelated to each other, so they get no fit.
        if kind != "custom":
            fits[kind] += [{"precision": precision} | fit for fit in _fits(kind, group)]
    terms = _fit(ANY_OP.terms, times)["terms"]
    formula = " + ".join(f"{factor} * {term}" for term, factor in terms.items())
    return {"default": {"formula_us": formula}, "fits": dict(fits), "measurements": dict(tables)}


def _fits(kind: str, times: Times) -> list[dict[str, Any]]:
    family, rest, fits = family_of(kind), dict(times), []
    for condition in family.conditions:
        matching = {workload: time for workload, time in rest.items() if workload.values[condition]}
        if len(matching) >= _MIN_SAMPLES_PER_FIT:
            fits.append({"when": condition} | _fit(family.terms, matching))
            rest = {workload: time for workload, time in rest.items() if workload not in matching}
    return [*fits, _fit(family.terms, rest if len(rest) >= _MIN_SAMPLES_PER_FIT else times)]


def _fit(candidates: Sequence[str], times: Times) -> dict[str, Any]:
    """Fits times by non-negative least squares, so that no shape gets a negative time."""
    # SciPy is imported late, because importing it takes longer than most commands run.
    from scipy.optimize import nnls

    def is_usable(term: str) -> bool:
        values = [workload.values[term] for workload in times]
        return None not in values and any(values)

    terms = list(filter(is_usable, candidates))[: max(len(times) // _SAMPLES_PER_TERM, 1)] or ["1"]
    amounts = np.array([[workload.values[term] for term in terms] for workload in times], float)
    measured = np.array(list(times.values()))
    units = np.abs(amounts).max(axis=0)
    predicted, robust_weights = measured, np.ones_like(measured)
    for _ in range(_REWEIGHTINGS):
        # Dividing by the measurement alone would favour low predictions.
        size = (measured + predicted) / 2 + _NOISE_FLOOR_US
        weights = robust_weights / size
        factors = nnls(amounts / units * weights[:, None], measured * weights, maxiter=1000)[0]
        factors = factors / units
        predicted = amounts @ factors
        errors = np.abs(predicted - measured) / size
        robust_weights = np.sqrt(_OUTLIER_ERROR / np.maximum(errors, _OUTLIER_ERROR))
    kept = {term: rounded(factor) for term, factor in zip(terms, factors, strict=True) if factor}
    error = np.median(np.abs(predicted - measured) / np.maximum(measured, 1e-9))
    return {"terms": kept or {"1": 0}, "samples": len(times), "median_error": round(error, 3)}
