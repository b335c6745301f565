"""The error type for problems that the user can fix, and helpers for writing its messages."""

import difflib
import sys
from collections.abc import Iterable

_MAX_QUOTED_CHARACTERS = 200


class TacError(Exception):
    """An error whose message names the file, the place in it, and the remedy."""


def printable(text: str) -> str:
    """Escapes control characters, so that a name from a model cannot control the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def one_line(error: object) -> str:
    return " ".join(str(error).split()).rstrip(".")


def quoted(text: str) -> str:
    is_long = len(text) > _MAX_QUOTED_CHARACTERS
    return f"'{text[:_MAX_QUOTED_CHARACTERS]}{'...' * is_long}'"


def nearest(name: str, choices: Iterable[str], similarity: float = 0.6) -> str | None:
    by_lower = {choice.lower()[:_MAX_QUOTED_CHARACTERS]: choice for choice in choices}
    found = difflib.get_close_matches(
        name.lower()[:_MAX_QUOTED_CHARACTERS], by_lower, 1, similarity
    )
    return by_lower[found[0]] if found else None


def hint(name: str, choices: Iterable[str]) -> str:
    """Returns a "did you mean" note for an unknown name, or "" if no choice is similar."""
    choice = nearest(name, choices)
    return "" if choice is None else f" (did you mean {quoted(choice)}?)"


def fail(message: str) -> int:
    """Prints a command's one message, and returns its exit status."""
    print(f"error: {printable(message)}", file=sys.stderr, flush=True)
    return 1
