"""Reads the times of ops from a profile of LiteRT's benchmark_model, or from a plain CSV file."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tac_opt.errors import TacError

_REGULAR_RUNS = "Operator-wise Profiling Info for Regular Benchmark Runs"
_MICROSECONDS = {"us": 1.0, "µs": 1.0, "μs": 1.0, "ms": 1e3, "ns": 1e-3, "s": 1e6}
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Record:
    """What a file says of one op. It gives a position, a name or both."""

    #: The file and the line, for messages.
    place: str
    us: float
    subgraph: int | None
    index: int | None
    name: str | None = None
    kind: str | None = None
    #: The runtime timed it, but it is no op of the model: a delegate's node, say.
    is_foreign: bool = False


def read_records(path: Path) -> list[Record]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise TacError(f"{path}: cannot read it: {error.strerror}; name a profile") from error
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    is_benchmark = "= Run Order =" in text
    try:
        records = list((_benchmark_records if is_benchmark else _csv_records)(path, text))
    except csv.Error as error:
        raise TacError(f"{path}: it is not CSV: {error}; save it as text") from error
    if not records:
        raise TacError(f"{path}: it has no time for any op; give a whole profile")
    return records


def _benchmark_records(path: Path, text: str) -> Iterator[Record]:
    """Its tables have tabs between their columns, or in its CSV mode, commas."""
    lines = text.splitlines()
    start = max((number for number, line in enumerate(lines) if _REGULAR_RUNS in line), default=0)
    if not start and "Benchmark Initialization" in text:
        raise TacError(f"{path}: it ends before the regular runs; give the whole profile")
    subgraph, is_in_table = 0, False
    header: list[str] = []
    separator = ","
    for number, line in enumerate(lines[start:], start + 1):
        place = f"{path}: line {number}"
        if heading := re.search(r"Subgraph \(index: (\d+).*profile:", line):
            subgraph = int(heading[1])
        elif "Delegate internal:" in line:
            return
        elif "= Run Order =" in line:
            is_in_table, header = True, []
        elif not line.strip(" \t,") or "=====" in line:
            is_in_table = False
        elif is_in_table and not header:
            separator = "\t" if "[node type]" in line else ","
            header = [_heading(cell) for cell in line.strip().split(separator)]
            if not {"node type", "avg ms", "name"} <= set(header):
                raise TacError(f"{place}: it lacks node type, avg_ms or name; give the file as is")
        elif is_in_table:
            cells = [cell.strip() for cell in line.strip().split(separator, len(header) - 1)]
            if len(cells) != len(header):
                raise TacError(f"{place}: this row is cut short; give the whole profile")
            row = dict(zip(header, cells, strict=True))
            us = _number(place, row["avg ms"], ".") * 1e3
            # An op is called by the names of its outputs, and its position.
            if op := re.fullmatch(r"\[(.*)\]:(\d+)", row["name"]):
                yield Record(place, us, subgraph, int(op[2]), op[1], row["node type"])
            elif re.fullmatch(r".*[:/]-?\d+", row["name"]):
                yield Record(place, us, subgraph, None, is_foreign=True)
            else:
                raise TacError(f"{place}: its name ends in no position; give the whole profile")
    if is_in_table:
        raise TacError(f"{path}: it ends inside a table; give the whole profile")


def _heading(cell: str) -> str:
    return " ".join(re.sub(r"[\[\]()_]", " ", cell).lower().split())


def _csv_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The separator, the header's row, and its headings. Rows above it are titles."""
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
        for position, row in zip(range(_MOST_TITLE_ROWS), rows, strict=False):
            header = [_heading(cell) for cell in row]
            if {"name", "index"} & set(header) and any(map(_unit, header)):
                return separator, position, header
    raise TacError(
        f"{path}: it is neither benchmark_model's profile in text or CSV, nor a CSV whose header "
        "has 'name' or 'index', and a time such as 'us' or 'ms'; give one of those"
    )


def _unit(heading: str) -> float | None:
    return _MICROSECONDS.get(heading.rpartition(" ")[2])


def _csv_records(path: Path, text: str) -> Iterator[Record]:
    separator, start, header = _csv_header(path, text)
    times = [(heading, unit) for heading in header if (unit := _unit(heading))]
    if len(times) > 1:
        raise TacError(f"{path}: '{times[0][0]}' and '{times[1][0]}' are both times; keep one")
    [(time, unit)] = times
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    for position, cells in enumerate(reader):
        place = f"{path}: line {reader.line_num}"
        if position <= start or not "".join(cells).strip():
            continue
        if "".join(cells[len(header) :]).strip():
            raise TacError(f"{place}: it has more cells than the header; quote those with a comma")
        rows.append((place, dict(zip(header, map(str.strip, cells), strict=False))))
    mark = _decimal_mark([(place, row.get(time, "")) for place, row in rows])
    for place, row in rows:
        subgraph, index = (_position(place, key, row.get(key)) for key in ("subgraph", "index"))
        if index is None and not row.get("name"):
            raise TacError(f"{place}: it has no name or index; add one, or delete the row")
        us = _number(place, row.get(time, ""), mark) * unit
        yield Record(place, us, subgraph, index, row.get("name") or None, row.get("op") or None)


def _decimal_mark(numbers: list[tuple[str, str]]) -> str:
    """Some number must show it, if any has a comma that could be either that or a grouping."""
    with_commas = [(place, text) for place, text in numbers if "," in text]
    for _, text in numbers if with_commas else []:
        marks = re.findall("[.,]", text)
        if len(set(marks)) == 2 or (marks and not re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text)):
            return str(marks[-1])
    if with_commas:
        place, text = with_commas[0]
        raise TacError(f"{place}: the comma in {text} may or may not be decimal; write a point")
    return "."


def _number(place: str, text: str, mark: str) -> float:
    grouping = rf"(?<=\d)[{',' if mark == '.' else '.'}'\s](?=\d{{3}}(\D|$))"
    try:
        value = float(re.sub(grouping, "", text).replace(mark, "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e15:
        raise TacError(f"{place}: '{text}' is not a time; write a plain number, 0 or more")
    return value


def _position(place: str, column: str, text: str | None) -> int | None:
    if not text:
        return None
    if not (whole := re.fullmatch(r"(\d{1,9})([.,]0+)?", text)):
        raise TacError(f"{place}: '{text}' is not a position; write {column} as 0, 1, 2 and so on")
    return int(whole[1])
