"""Cost formulas that are sums of terms, each an expression about an op times a fitted coefficient.

tac-opt evaluates the expressions, both for the fit and in the cost model that is written from it.
"""

import argparse
import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.plans import CONFIGS, TAC_OPT

#: An expression for each coefficient, by the coefficient's name.
Terms = Mapping[str, str]
#: Microseconds for each unit of a term, by name.
Coefficients = Mapping[str, float]

WRITTEN = "sum(x.elements for x in results)"


@dataclass(frozen=True)
class Group:
    """Ops that share a formula. Groups may share coefficients."""

    #: As a key of a cost model's `ops`; empty for its `default`.
    kinds: str
    terms: Terms
    #: Conditions with the terms that then hold instead. The first true one decides.
    cases: Mapping[str, Terms] = field(default_factory=dict)

    def expressions(self) -> set[str]:
        return set(self.cases).union(*(t.values() for t in (self.terms, *self.cases.values())))

    def formula(self, coefficients: Coefficients) -> str:
        def total(terms: Terms) -> str:
            parts = [
                f"{coefficients[name]:.3g}" + ("" if term == "1" else f" * {term}")
                for name, term in terms.items()
                if coefficients[name]
            ]
            return " + ".join(parts) or "0"

        branches = [f"{total(terms)} if {when} else " for when, terms in self.cases.items()]
        return "".join(branches) + total(self.terms)


def coefficient_names(groups: Sequence[Group]) -> list[str]:
    return sorted(
        {name for g in groups for terms in (g.terms, *g.cases.values()) for name in terms}
    )


def run_tac_opt(*arguments: str | Path) -> str:
    result = subprocess.run([TAC_OPT, *arguments], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result.stdout


@dataclass(frozen=True)
class OpWork:
    precision: str
    #: The value of each of the op's terms, by its coefficient's name.
    amounts: Mapping[str, float]


def work_of(model: Path, groups: Sequence[Group]) -> list[OpWork]:
    """Evaluates the terms of each op, in the order of the file."""
    expressions = sorted(set().union(*(group.expressions() for group in groups)))
    by_kind = {kind: group for group in groups for kind in group.kinds.split(", ")}
    work = []
    for line in run_tac_opt(model, *(f"--evaluate={e}" for e in expressions)).splitlines():
        op = json.loads(line)
        values = dict(zip(expressions, op["values"], strict=True))
        group = by_kind.get(op["op"], by_kind[""])
        terms = next((terms for when, terms in group.cases.items() if values[when]), group.terms)
        work.append(OpWork(op["precision"], {name: values[term] for name, term in terms.items()}))
    return work


def entries_by_kind(entries: Mapping[str, Any]) -> dict[str, Any]:
    """The `default` and `ops` of a cost model, from an entry for each group's `kinds`."""
    return {"default": entries[""], "ops": {kinds: e for kinds, e in entries.items() if kinds}}


def cost_model_file(name: str) -> Path:
    return CONFIGS / "cost_models" / f"{name}.json"


def add_write_and_check(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="update configs/cost_models")
    action.add_argument("--check", action="store_true", help="fail if those differ from the fit")


def write_or_check(name: str, costs: Mapping[str, Any], arguments: argparse.Namespace) -> None:
    """A written cost model has each formula, and each of its doubts, on a line of its own."""

    def text(value: Any, indent: str) -> str:
        inner = indent + "  "
        if isinstance(value, list):
            return "[\n" + ",\n".join(inner + json.dumps(v) for v in value) + f"\n{indent}]"
        if isinstance(value, dict) and any(isinstance(v, dict) for v in value.values()):
            lines = [f"{inner}{json.dumps(key)}: {text(v, inner)}" for key, v in value.items()]
            return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
        return json.dumps(value)

    path, config = cost_model_file(name), {"version": 1, **costs}
    if arguments.write:
        path.write_text(text(config, "") + "\n")
    if arguments.check and json.loads(path.read_text()) != config:
        raise SystemExit(f"{path} differs from the fit; run with --write")
