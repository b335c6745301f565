"""Learns the conditions that separate the ops which a stack takes from those which it does not.

A *condition* limits one feature to the values seen in accepted ops, either for all ops of a kind
or for those that match a *guard*. So no condition refuses an accepted op. They are chosen greedily,
as in set covering (Haussler, "Quantifying inductive bias", 1988): each time the one that explains
the most remaining refusals, with a penalty for each guard. Sets of ops are bit masks.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from tac_opt.probing.features import FEATURES, PRECISION, UNUSUAL, Feature, Kind
from tac_opt.probing.observing import Facts

#: A feature with one of its values, which is JSON text so that a list can be a key.
Guard = tuple[Feature, str]

_PENALTY_PER_GUARD = 0.55
_MOST_VALUES_IN_GUARD = 8


@dataclass(frozen=True)
class Condition:
    feature: Feature
    #: "in", "<=" or ">=".
    relation: str
    #: The allowed values, or the bound.
    values: tuple[str, ...]
    guards: tuple[Guard, ...] = ()


@dataclass
class Rule:
    types: set[str]
    conditions: list[Condition]
    #: The features that were null for some op, such as those of an optional operand.
    nullable: set[Feature]
    #: How many accepted ops the rule refuses, because no feature tells them from a refused one.
    sacrificed: int


def _value_of(facts: Facts, feature: Feature) -> str:
    value = facts.values[feature]
    return json.dumps(bool(value) if feature.kind is Kind.FLAG and value is not None else value)


def learn_rule(accepted: Sequence[Facts], refused: Sequence[Facts]) -> Rule | None:
    """Returns the rule for one kind of op, or None if it must be refused in every form."""
    names = set().union(*(facts.names for facts in [*accepted, *refused]))
    features = [feature for feature in FEATURES if feature.names <= names]

    def row_of(facts: Facts) -> tuple[str, ...]:
        return tuple(_value_of(facts, feature) for feature in features)

    bad_rows = {row_of(facts): facts for facts in refused}
    good = [(row, facts) for facts in accepted if (row := row_of(facts)) not in bad_rows]
    if not good:
        return None
    types = set().union(*(facts.types for _, facts in good))
    rows = list(dict.fromkeys(row for row, _ in good))
    learner = _Learner(features, rows, [r for r, facts in bad_rows.items() if facts.types <= types])
    nullable = {feature for feature, masks in learner.masks.items() if "null" in masks}
    return Rule(types, learner.conditions(), nullable, len(accepted) - len(good))


class _Learner:
    def __init__(
        self,
        features: Sequence[Feature],
        good: Sequence[Sequence[str]],
        bad: Sequence[Sequence[str]],
    ) -> None:
        self._good = (1 << len(good)) - 1
        self._unexplained = ((1 << len(bad)) - 1) << len(good)
        #: By feature and value: the ops that have that value.
        self.masks: dict[Feature, dict[str, int]] = {
            feature: defaultdict(int) for feature in features
        }
        for index, row in enumerate([*good, *bad]):
            for feature, value in zip(features, row, strict=True):
                self.masks[feature][value] |= 1 << index
        # Of features that split the ops in the same way, the first will do.
        splits: dict[Any, Feature] = {}
        for feature, masks in self.masks.items():
            if len(masks) > 1:
                splits.setdefault((feature.kind, frozenset(masks.values())), feature)
        self._features = list(splits.values())
        self._guards = [
            (feature, value)
            for feature in self._features
            if len(self.masks[feature]) <= _MOST_VALUES_IN_GUARD
            for value in self.masks[feature]
            if value != "null"
        ]

    def conditions(self) -> list[Condition]:
        chosen = []
        for feature in UNUSUAL:
            if not (having := self.masks[feature].get("true", 0)) & self._good:
                chosen.append(Condition(feature, "in", ("false",)))
                self._unexplained &= ~having
        precisions = [guard for guard in self._guards if guard[0] is PRECISION]
        pairs = [(a, b) for a in precisions for b in self._guards if b[0] is not PRECISION]
        # An op that no guard matches is the commonest case, so that comes first and wins ties.
        all_guards: list[tuple[Guard, ...]] = [(), *((guard,) for guard in self._guards), *pairs]
        candidates = [found for guards in all_guards for found in self._candidates(guards)]
        while self._unexplained:
            candidates = [own for own in candidates if own[1] & self._unexplained]
            condition, explained, _ = max(candidates or [self._narrowest()], key=self._score)
            chosen.append(condition)
            self._unexplained &= ~explained
        return chosen

    def _score(self, candidate: tuple[Condition, int, float]) -> float:
        return (candidate[1] & self._unexplained).bit_count() * candidate[2]

    def _candidates(self, guards: tuple[Guard, ...]) -> Iterator[tuple[Condition, int, float]]:
        """Yields each condition under these guards, the ops that it refuses, and its weight."""
        scope = self._scope(guards)
        if not scope & self._unexplained or not (support := (scope & self._good).bit_count()):
            return
        # A condition that few accepted ops bear out may hold by chance.
        weight = _PENALTY_PER_GUARD ** len(guards) * support / (support + 4)
        for feature in self._features:
            masks = self.masks[feature]
            seen = [value for value, mask in masks.items() if mask & scope & self._good]
            for relation, values, outside in _limits(feature, seen, masks):
                if (
                    refused := reduce(or_, (masks[v] for v in outside), 0)
                    & scope
                    & self._unexplained
                ):
                    # So may a bound on a number, or a long list.
                    own = weight * (0.8 if relation != "in" else 0.9 ** (len(values) - 1))
                    yield Condition(feature, relation, values, guards), refused, own

    def _scope(self, guards: Sequence[Guard]) -> int:
        scope = self._good | self._unexplained
        for feature, value in guards:
            scope &= self.masks[feature][value]
        return scope

    def _narrowest(self) -> tuple[Condition, int, float]:
        """Explains one refusal by as many of its values as it takes to exclude all accepted ops."""
        op = self._unexplained & -self._unexplained
        own = [(f, v) for f in self._features for v, mask in self.masks[f].items() if mask & op]
        guards: list[Guard] = []
        while True:
            last = min(own, key=lambda g: (self._scope([*guards, g]) & self._good).bit_count())
            if not self._scope([*guards, last]) & self._good:
                break
            guards.append(last)
        scope, masks = self._scope(guards), self.masks[last[0]]
        seen = tuple(sorted(value for value, mask in masks.items() if mask & scope & self._good))
        return Condition(last[0], "in", seen, tuple(guards)), self._scope([*guards, last]), 1


def _limits(
    feature: Feature, seen: Sequence[str], known: Sequence[str] | dict[str, int]
) -> Iterator[tuple[str, tuple[str, ...], list[str]]]:
    """Yields each way to limit a feature to the values seen, and the known values outside it."""
    if feature.kind is not Kind.NUMBER:
        allowed = {*seen, "null"} if feature.kind is Kind.FLAG else set(seen)
        if values := tuple(sorted(set(seen) - {"null"} if feature.kind is Kind.FLAG else seen)):
            yield "in", values, [value for value in known if value not in allowed]
    elif numbers := [value for value in seen if value != "null"]:
        low, high = min(numbers, key=float), max(numbers, key=float)
        others = [value for value in known if value != "null"]
        yield "<=", (high,), [value for value in others if float(value) > float(high)]
        if not feature.key:
            yield ">=", (low,), [value for value in others if float(value) < float(low)]
