"""Writes learned rules as a target that a person can read."""

import ast
import json
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from tac_opt.probing.features import UNUSUAL, Feature, Kind
from tac_opt.probing.learning import Condition, Guard, Rule

_LINE_WIDTH = 110


def target_of(rules: Mapping[str, Rule]) -> dict[str, Any]:
    """Returns `defaults` and `ops`. A key that several ops have is stated once for all of them."""
    owners: dict[str, list[str]] = defaultdict(list)
    for kind, rule in sorted(rules.items()):
        for item in _items_of(rule):
            owners[json.dumps(item)].append(kind)
    ops: dict[str, dict[str, Any]] = defaultdict(dict)
    for text, kinds in sorted(owners.items(), key=lambda own: (-len(own[1]), own[1])):
        key, value, expression = json.loads(text)
        entry = ops[", ".join(kinds)]
        if expression:
            entry.setdefault(key, {})[value] = expression
        else:
            entry[key] = value
    return {"defaults": {feature.key: False for feature in UNUSUAL}, "ops": dict(ops)}


def _items_of(rule: Rule) -> list[tuple[str, Any, str]]:
    """Returns each key with its value, or "require" with a text and an expression."""
    items: list[tuple[str, Any, str]] = [("types", sorted(rule.types), "")]
    ruled_out = {
        own.feature for own in rule.conditions if own.values == ("false",) and not own.guards
    }
    items += [(feature.key, True, "") for feature in UNUSUAL if feature not in ruled_out]
    for condition in rule.conditions:
        feature = condition.feature
        if feature.key and not condition.guards and condition.relation == "<=":
            items.append((feature.key, int(float(condition.values[0])), ""))
        elif condition.guards or feature not in UNUSUAL or feature not in ruled_out:
            items.append(("require", _text_of(condition), _expression_of(condition, rule)))
    return items


def _literal(value: str) -> str:
    """Turns JSON into the expression language."""
    number = json.loads(value)
    if isinstance(number, float) and number > 0:
        exponent = math.log2(number)
        if exponent.is_integer() and abs(exponent) > 6 and not 0 < exponent < 20:
            return f"2 ** {int(exponent)}"
    return (
        str(int(number))
        if isinstance(number, float) and number.is_integer()
        else value.replace('"', "'")
    )


def _text_of(condition: Condition) -> str:
    bound = {"in": "", "<=": "at most ", ">=": "at least "}[condition.relation]
    own = _case(condition.feature, condition.values, bound)
    cases = " and ".join(_case(feature, (value,)) for feature, value in condition.guards)
    return f"{own}, given {cases}" if cases else own


def _case(feature: Feature, values: tuple[str, ...], bound: str = "") -> str:
    if feature.kind is Kind.FLAG and values in (("true",), ("false",)):
        return feature.text if values == ("true",) else feature.opposite
    return f"{feature.text} of {bound}{' or '.join(_literal(v).strip(chr(39)) for v in values)}"


def _operand(feature: Feature) -> str:
    """Returns the expression in a form that binds more tightly than a comparison."""
    is_loose = isinstance(
        ast.parse(feature.expression, mode="eval").body, ast.BoolOp | ast.Compare | ast.IfExp
    )
    return f"({feature.expression})" if is_loose else feature.expression


def _is_not(guard: Guard, rule: Rule) -> str:
    feature, value = guard
    if feature.kind is not Kind.FLAG or value == "null":
        return f"{_operand(feature)} != {_literal(value)}"
    if value == "true":
        return f"not {_operand(feature)}"
    own = _operand(feature)
    return f"{own} or {own} == null" if feature in rule.nullable else own


def _expression_of(condition: Condition, rule: Rule) -> str:
    feature, values = condition.feature, [_literal(value) for value in condition.values]
    own = _operand(feature)
    if condition.relation != "in":
        opposite = ">" if condition.relation == "<=" else "<"
        # A comparison with null is false, and an op that lacks the feature must pass.
        is_nullable = feature in rule.nullable
        test = (
            f"not {own} {opposite} {values[0]}"
            if is_nullable
            else f"{own} {condition.relation} {values[0]}"
        )
    elif feature.kind is Kind.FLAG:
        test = " or ".join(
            _is_not((feature, v), rule) for v in ("true", "false") if v not in values
        )
        test = test or f"{own} != null"
    else:
        test = f"{own} == {values[0]}" if len(values) == 1 else f"{own} in [{', '.join(values)}]"
    return " or ".join([*(_is_not(guard, rule) for guard in condition.guards), test])


def to_text(value: Any, indent: int = 0, used: int = 0) -> str:
    """Formats JSON with each part on one line, if it fits."""
    flat = json.dumps(value)
    if used + len(flat) <= _LINE_WIDTH or not isinstance(value, dict | list):
        return flat
    margin = " " * (indent + 2)
    if isinstance(value, list):
        return "[\n" + ",\n".join(margin + json.dumps(item) for item in value) + f"\n{margin[2:]}]"
    starts = {f"{margin}{json.dumps(key)}: ": item for key, item in value.items()}
    lines = (start + to_text(item, indent + 2, len(start)) for start, item in starts.items())
    return "{\n" + ",\n".join(lines) + f"\n{margin[2:]}}}"
