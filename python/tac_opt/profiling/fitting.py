"""Turns measurements into a cost model: their table, the fits between them, and a formula."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tac_opt.profiling.forms import Form
from tac_opt.profiling.terms import ANY_OP, family_of

Times = Mapping[Form, float]

_SAMPLES_PER_TERM = 3
_LEAST_SAMPLES_APART = 6
# Errors are relative, except on ops this quick, whose times are mostly noise and add up to little.
_NOISE_FLOOR_US = 1.0
_REWEIGHTINGS = 5
_OUTLIER_ERROR = 0.2


def rounded(value: float) -> float:
    return float(f"{value:.4g}")


def cost_model_of(times: Times, aliases: Mapping[Form, Form] | None = None) -> dict[str, Any]:
    """Each of `aliases` gets the time of the form that it stands for, and has no say in a fit."""
    tables: dict[str, dict[str, float]] = defaultdict(dict)
    groups: dict[tuple[str, str], dict[Form, float]] = defaultdict(dict)
    for form in sorted(times, key=lambda form: (form.kind, form.key)):
        # Builtins newer than the compiler's schema have no name that a config could give.
        if not form.kind.startswith("builtin_"):
            tables[form.kind][form.key] = rounded(times[form])
            groups[form.kind, form.precision][form] = times[form]
    for alias, form in (aliases or {}).items():
        if form.key in tables.get(form.kind, ()):
            tables[form.kind].setdefault(alias.key, rounded(times[form]))
    fits: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (kind, precision), group in groups.items():
        # One custom op says nothing about another.
        if kind != "custom":
            fits[kind] += [{"precision": precision} | fit for fit in _fits(kind, group)]
    terms = _fit(ANY_OP.terms, times)["terms"]
    formula = " + ".join(f"{factor} * {term}" for term, factor in terms.items())
    return {"default": {"formula_us": formula}, "fits": dict(fits), "measurements": dict(tables)}


def _fits(kind: str, times: Times) -> list[dict[str, Any]]:
    family, rest, fits = family_of(kind), dict(times), []
    for condition in family.conditions:
        own = {form: time for form, time in rest.items() if form.values[condition]}
        if len(own) >= _LEAST_SAMPLES_APART:
            fits.append({"when": condition} | _fit(family.terms, own))
            rest = {form: time for form, time in rest.items() if form not in own}
    return [*fits, _fit(family.terms, rest if len(rest) >= _LEAST_SAMPLES_APART else times)]


def _fit(candidates: Sequence[str], times: Times) -> dict[str, Any]:
    """Least squares with no negative factor, so that no shape gets a negative time."""
    # It takes longer to import than the other commands take to run.
    from scipy.optimize import nnls

    def is_usable(term: str) -> bool:
        values = [form.values[term] for form in times]
        return None not in values and any(values)

    terms = list(filter(is_usable, candidates))[: max(len(times) // _SAMPLES_PER_TERM, 1)] or ["1"]
    amounts = np.array([[form.values[term] for term in terms] for form in times], float)
    measured = np.array(list(times.values()))
    units = np.abs(amounts).max(axis=0)
    predicted, trust = measured, np.ones_like(measured)
    for _ in range(_REWEIGHTINGS):
        # Dividing by the measurement alone would favour low predictions.
        size = (measured + predicted) / 2 + _NOISE_FLOOR_US
        weights = trust / size
        factors = nnls(amounts / units * weights[:, None], measured * weights, maxiter=1000)[0]
        factors = factors / units
        predicted = amounts @ factors
        errors = np.abs(predicted - measured) / size
        trust = np.sqrt(_OUTLIER_ERROR / np.maximum(errors, _OUTLIER_ERROR))
    kept = {term: rounded(factor) for term, factor in zip(terms, factors, strict=True) if factor}
    error = np.median(np.abs(predicted - measured) / np.maximum(measured, 1e-9))
    return {"terms": kept or {"1": 0}, "samples": len(times), "median_error": round(error, 3)}
