"""Tables for a terminal."""

import math
from collections.abc import Sequence

from tac_opt.support.errors import printable


def duration(us: float | None) -> str:
    return "-" if us is None else f"{us / 1e3:.2f} ms" if us >= 1e3 else f"{us:.1f} us"


def size(count: int) -> str:
    return f"{count / 1e6:.2f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def decibels(value: float | None) -> str:
    return "-" if value is None else "exact" if value == math.inf else f"{value:.1f}"


def print_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Prints rows with the first `text_columns` aligned left, and the others right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print(f"  {'  '.join(padded)}".rstrip(), flush=True)
