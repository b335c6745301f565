"""Failures that the user can mend, and the wording that their messages share."""

import difflib
import sys
from collections.abc import Iterable

_MAX_QUOTED_CHARACTERS = 200


class TacError(Exception):
    """Its message names the file, the place and the remedy."""


def printable(text: str) -> str:
    """Names come from models, and must not steer the terminal."""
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
    """To follow an unknown name. Empty if no choice is like it."""
    choice = nearest(name, choices)
    return "" if choice is None else f" (did you mean {quoted(choice)}?)"


def fail(message: str) -> int:
    """Prints a command's one message, and returns its exit status."""
    print(f"error: {printable(message)}", file=sys.stderr, flush=True)
    return 1
