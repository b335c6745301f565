"""Headings and numbers in the columns of a table, as people and spreadsheets write them."""

import math
import re
from collections.abc import Sequence

from tac_opt.support.errors import TacError, quoted

#: The file and the line, and the text there.
Cell = tuple[str, str]

_MOST_TIME = 1e15
_NUMBERS = {
    mark: re.compile(
        rf"\+?(?=[{mark}]?[0-9])(?:[1-9][0-9]{{0,2}}(?:[{other}'\u2019\s][0-9]{{3}})++|[0-9]*+)"
        rf"(?:[{mark}][0-9]*+)?(?:[eE][+-]?[0-9]++)?"
    )
    for mark, other in (".,", ",.")
}


def heading(cell: str) -> str:
    return " ".join(re.sub(r"[\[\]()_]", " ", cell).lower().split())


def read_times(cells: Sequence[Cell], separator: str) -> list[float]:
    """A column has one decimal mark, so one number can settle how to read the others."""
    readings = [_readings(*cell) for cell in cells]
    # The first number that can be read with only that mark.
    witnesses: dict[str, Cell] = {}
    unclear = None
    for cell, values in zip(cells, readings, strict=True):
        if len(values) == 1:
            witnesses.setdefault(next(iter(values)), cell)
        elif values["."] != values[","]:
            unclear = unclear or cell
    if len(witnesses) == 2:
        (_, first), (place, second) = witnesses.values()
        raise TacError(
            f"{place}: {quoted(second)} has another decimal mark than {quoted(first)} above it; "
            "write every time with a point"
        )
    mark = next(iter(witnesses), ".")
    grouping = "," if mark == "." else "."
    # Only a number such as 1.234,5 shows that the file groups digits at all.
    is_grouped = any(
        len(values) == 1 and grouping in text
        for (_, text), values in zip(cells, readings, strict=True)
    )
    if not is_grouped and (odd := [own for own in cells if grouping in own[1]]):
        raise _ambiguity(odd[0], witnesses.get(mark))
    # Spreadsheets that group digits with points put semicolons between cells.
    if unclear and not witnesses and separator == ";":
        raise _ambiguity(unclear, None)
    return [values[mark] for values in readings]


def _readings(place: str, text: str) -> dict[str, float]:
    """Its value under each decimal mark that fits it."""
    values = {
        mark: float(re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(mark, "."))
        for mark, number in _NUMBERS.items()
        if number.fullmatch(text)
    }
    if max(values.values(), default=math.inf) >= _MOST_TIME:
        raise TacError(f"{place}: {quoted(text)} is not a time; write a plain number, 0 or more")
    return values


def _ambiguity(cell: Cell, witness: Cell | None) -> TacError:
    place, text = cell
    beside = f", beside {quoted(witness[1])}" if witness else ""
    return TacError(
        f"{place}: the {'comma' if ',' in text else 'point'} in {text} may or may not be decimal"
        f"{beside}; use one decimal mark and no grouping, as in 1234.5 or 1.2340"
    )


def read_position(place: str, column: str, text: str | None) -> int | None:
    if not text:
        return None
    # 1.000 could be a thousand.
    if not (whole := re.fullmatch(r"([0-9]{1,9})([.,]00?)?", text)):
        raise TacError(
            f"{place}: {quoted(text)} is not a position; write {column} as 0, 1, 2 and so on"
        )
    return int(whole[1])
