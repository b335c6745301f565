"""Parses the headings and numbers of a table, as people and spreadsheets write them."""

import re
from collections.abc import Sequence

from tac_opt.support.errors import TacError, quoted

#: A cell's location (its file and line), and its text.
Cell = tuple[str, str]

_MAX_TIME = 1e15
#: For each decimal mark, the mark that groups digits beside it.
_GROUPING = {".": ",", ",": "."}
_NUMBERS = {
    mark: re.compile(
        rf"\+?(?=[{mark}]?[0-9])(?:[1-9][0-9]{{0,2}}(?:[{other}'\u2019\s][0-9]{{3}})++|[0-9]*+)"
        rf"(?:[{mark}][0-9]*+)?(?:[eE][+-]?[0-9]++)?"
    )
    for mark, other in _GROUPING.items()
}


def heading(cell: str) -> str:
    return " ".join(re.sub(r"[\[\]()_]", " ", cell).lower().split())


def read_times(cells: Sequence[Cell], separator: str) -> list[float]:
    """Parses a column of times, and refuses it if a value could be read in two ways.

    A column has one decimal mark, which the first number that fits only one mark decides.
    """
    mark, evidence, is_grouped = ".", "", False
    for place, text in cells:
        marks = [candidate for candidate in ".," if _NUMBERS[candidate].fullmatch(text)]
        if not marks or _parse(text, marks[0]) >= _MAX_TIME:
            raise TacError(
                f"{place}: {quoted(text)} is not a time; write a plain number, 0 or more"
            )
        if evidence and mark not in marks:
            raise TacError(
                f"{place}: {quoted(text)} has another decimal mark than {quoted(evidence)} above "
                "it; write every time with a point"
            )
        if len(marks) == 1:
            mark, evidence = marks[0], evidence or text
            is_grouped |= _GROUPING[mark] in text
    # Only a number such as 1.234,5 shows that the file groups digits. Spreadsheets that group them
    # with points put semicolons between cells, so there even 1.234 alone is ambiguous.
    ambiguous = ".," if separator == ";" and not evidence else "" if is_grouped else _GROUPING[mark]
    for place, text in cells:
        if any(character in text for character in ambiguous):
            beside = f", beside {quoted(evidence)}" if evidence else ""
            raise TacError(
                f"{place}: the {'comma' if ',' in text else 'point'} in {text} may or may not be "
                f"decimal{beside}; use one decimal mark and no grouping, as in 1234.5 or 1.2340"
            )
    return [_parse(text, mark) for _, text in cells]


def _parse(text: str, mark: str) -> float:
    return float(re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(mark, "."))


def read_position(place: str, column: str, text: str | None) -> int | None:
    if not text:
        return None
    # 1.000 could be a thousand.
    if not (whole := re.fullmatch(r"([0-9]{1,9})([.,]00?)?", text)):
        raise TacError(
            f"{place}: {quoted(text)} is not a position; write {column} as 0, 1, 2 and so on"
        )
    return int(whole[1])
