"""Reads the times of ops from LiteRT's profiler or its benchmark_model, or from a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tac_opt.profiling.columns import heading, read_position, read_times
from tac_opt.support.errors import TacError, nearest, quoted
from tac_opt.support.inputs import read_text

_REGULAR_RUNS = "Operator-wise Profiling Info for Regular Benchmark Runs"
_MICROSECONDS = {"us": 1.0, "µs": 1.0, "μs": 1.0, "ms": 1e3, "ns": 1e-3, "s": 1e6}
_COLUMNS = ("name", "index", "subgraph", "op")
_SEPARATORS = ",;\t|"
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_TABLE_NUMBER = re.compile(r"-?[0-9][0-9.,]*%?")
_MAX_TITLE_ROWS = 20
_MAX_COLUMNS = 1000
# Other columns are allowed, so a heading counts as a typo only if it is this like a missing one.
_TYPO_SIMILARITY = 0.75

#: A row's location (its file and line), and its cells by heading.
_Row = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Record:
    """One row of a profile. It identifies its op by position, by name, or by both."""

    #: The file and the line, for messages.
    place: str
    us: float
    subgraph: int | None
    index: int | None
    name: str | None = None
    kind: str | None = None
    #: True for a node that the runtime added, such as a delegate's, which is not in the model.
    is_runtime_node: bool = False
    #: The file lists the ops of all subgraphs in one table, so `index` may be in any of them.
    is_in_any_subgraph: bool = False


def read_records(path: Path) -> list[Record]:
    text = read_text(path, "name a profile")
    is_benchmark = "= Run Order =" in (plain := text.replace("\xa0", " "))
    # A log that was copied from a web page has no-break spaces.
    lines = io.StringIO(plain if is_benchmark else text).readlines()
    read = _benchmark_records if is_benchmark else _csv_records
    if not (records := list(read(path, lines))):
        raise TacError(f"{path}: it has no time for any op; give a whole profile")
    return records


def _benchmark_records(path: Path, lines: list[str]) -> Iterator[Record]:
    rows = list(_benchmark_rows(path, lines))
    times = read_times([(place, row["avg ms"]) for _, (place, row) in rows], ",")
    for (subgraph, (place, row)), ms in zip(rows, times, strict=True):
        # An op's name consists of the names of its outputs and its position.
        op, kind = re.fullmatch(r"\[(.*)\]:([0-9]{1,9})", row["name"]), row["node type"]
        # The profiler of LiteRT's CompiledModel has one of these two words in place of the names.
        if op and op[1] == "Builtin":
            yield Record(place, ms * 1e3, None, int(op[2]), None, kind, is_in_any_subgraph=True)
        elif op and not (op[1] == "Delegate" and kind.startswith("Delegate/")):
            # benchmark_model looks up every name in subgraph 0, so other subgraphs' names are
            # wrong.
            yield Record(place, ms * 1e3, subgraph, int(op[2]), None if subgraph else op[1], kind)
        elif re.fullmatch(r".*[:/]-?[0-9]{1,9}", row["name"]):
            yield Record(place, ms * 1e3, subgraph, None, is_runtime_node=True)
        else:
            raise TacError(f"{place}: its name ends in no position; give the whole profile")


def _benchmark_rows(path: Path, lines: list[str]) -> Iterator[tuple[int, _Row]]:
    """The rows of the "Run Order" tables of the regular runs, each with its subgraph."""
    starts = [number for number, line in enumerate(lines) if _REGULAR_RUNS in line]
    if not starts and any("Benchmark Initialization" in line for line in lines):
        raise TacError(f"{path}: it ends before the regular runs; give the whole profile")
    start = max(starts, default=0)
    subgraph, is_in_table, is_aligned = 0, False, False
    header: list[str] = []
    separator = ","
    for number, line in enumerate(lines[start:], start + 1):
        place = f"{path}: line {number}"
        if "profile:" in line and (title := re.search(r"Subgraph \(index: ([0-9]+)", line)):
            subgraph = read_position(place, "the subgraph", title[1]) or 0
        elif "Delegate internal:" in line:
            return
        elif "= Run Order =" in line:
            is_in_table, header = True, []
        elif "=====" in line or not line.strip(f'{_SEPARATORS} "\n'):
            is_in_table = False
        elif is_in_table and not header:
            separator = max(_SEPARATORS, key=line.count)
            is_aligned = separator not in line
            cells = _BRACKETED.findall(line) if is_aligned else _cells(place, line, separator)
            header = [heading(cell) for cell in cells]
            if not {"node type", "avg ms", "name"} <= set(header):
                raise TacError(f"{place}: it lacks node type, avg_ms or name; give the file as is")
        elif is_in_table:
            cells = _aligned_cells(line, header) if is_aligned else _cells(place, line, separator)
            if len(cells) < len(header):
                raise TacError(f"{place}: this row is cut short; give the whole profile")
            # The name comes last, and may hold the separator.
            cells[len(header) - 1 :] = [separator.join(cells[len(header) - 1 :])]
            yield subgraph, (place, dict(zip(header, map(str.strip, cells), strict=True)))
    if is_in_table:
        raise TacError(f"{path}: it ends inside a table; give the whole profile")


def _aligned_cells(line: str, header: list[str]) -> list[str]:
    """Splits a space-aligned row into its type, numbers and name. Both texts may hold spaces."""
    words, count = line.split(), len(header) - 2
    for start in range(1, len(words) - count):
        if all(map(_TABLE_NUMBER.fullmatch, figures := words[start : start + count])):
            return [" ".join(words[:start]), *figures, " ".join(words[start + count :])]
    return []


def _cells(place: str, line: str, separator: str) -> list[str]:
    """Splits one line of benchmark_model's table at its separator."""
    try:
        return next(csv.reader([line.strip().rstrip(separator)], delimiter=separator))
    except csv.Error as error:
        raise TacError(f"{place}: it is not CSV: {error}; give the file as is") from error


def _csv_rows(path: Path, lines: list[str], separator: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield f"{path}: line {reader.line_num}", [cell.strip() for cell in cells]
    except csv.Error as error:
        place = f"{path}: line {reader.line_num}"
        raise TacError(f"{place}: it is not CSV: {error}; save it as text") from error


def _csv_header(path: Path, lines: list[str]) -> tuple[str, int, list[str]]:
    """Returns the separator, the header's row number and its headings, skipping any titles."""
    partial_headers = []
    for separator in _SEPARATORS:
        rows = islice(_csv_rows(path, lines, separator), _MAX_TITLE_ROWS + 1)
        for position, (place, cells) in enumerate(rows):
            if len(cells) > _MAX_COLUMNS:
                raise TacError(f"{place}: it has over {_MAX_COLUMNS} columns; delete some")
            header = [heading(cell) for cell in cells]
            has_key, has_time = "name" in header or "index" in header, any(map(_unit, header))
            if has_key and has_time:
                _check_spelling(place, header)
                return separator, position, header
            if len(header) > 1 and (has_key or has_time):
                partial_headers.append((place, header, has_time))
    for place, header, has_time in partial_headers[:1]:
        _check_spelling(place, header)
        if has_time:
            raise TacError(f"{place}: no column says which op a row is; add 'name' or 'index'")
        raise TacError(f"{place}: no column is a time; end its heading in us, ms, ns or s")
    raise TacError(
        f"{path}: it is neither benchmark_model's profile in text or CSV, nor a CSV whose header "
        "has 'name' or 'index', and a time such as 'us' or 'ms'; give one of those"
    )


def _check_spelling(place: str, header: list[str]) -> None:
    missing = [column for column in _COLUMNS if column not in header]
    for number, text in enumerate(header, 1):
        if text in _COLUMNS and header.index(text) + 1 < number:
            raise TacError(f"{place}, column {number}: '{text}' is there twice; keep one")
        # "ops" is a count of operations.
        is_word = " " not in text and text != "ops"
        if is_word and (meant := nearest(text, missing, _TYPO_SIMILARITY)):
            raise TacError(
                f"{place}, column {number}: there is no column {quoted(text)} (did you mean "
                f"'{meant}'?); rename it"
            )


def _unit(text: str) -> float | None:
    return _MICROSECONDS.get(text.rpartition(" ")[2])


def _csv_records(path: Path, lines: list[str]) -> Iterator[Record]:
    separator, start, header = _csv_header(path, lines)
    columns = [(text, unit) for text in header if (unit := _unit(text))]
    if len(columns) > 1:
        first, second = (quoted(text) for text, _ in columns[:2])
        raise TacError(f"{path}: {first} and {second} are both times; keep one")
    [(time, unit)] = columns
    rows: list[_Row] = []
    for place, cells in islice(_csv_rows(path, lines, separator), start + 1, None):
        if any(cells[len(header) :]):
            raise TacError(f"{place}: it has more cells than the header; quote those with a comma")
        if any(cells):
            rows.append((place, dict(zip(header, cells, strict=False))))
    times = read_times([(place, row.get(time, "")) for place, row in rows], separator)
    for (place, row), value in zip(rows, times, strict=True):
        subgraph, index = (read_position(place, key, row.get(key)) for key in ("subgraph", "index"))
        name, kind = row.get("name") or None, row.get("op") or None
        if index is None and name is None:
            raise TacError(f"{place}: it has no name or index; add one, or delete the row")
        yield Record(place, value * unit, subgraph, index, name, kind)
