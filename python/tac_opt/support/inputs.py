"""Input files as people save them, with limits on their size."""

import json
import os
import re
import stat
from pathlib import Path
from typing import Any

from tac_opt.support.errors import TacError, quoted

MOST_TEXT_BYTES = 256 << 20

# Strings match first, so that what is inside them stays. One left open runs to the end.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)


def require_file(path: Path) -> None:
    """Raises OSError for a pipe or a device, which may never end and cannot be read twice."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(None, "it is not a regular file")


def read_text(path: Path, remedy: str) -> str:
    try:
        # Otherwise a named pipe with no writer would never open.
        with open(path, "rb", opener=lambda p, mode: os.open(p, mode | os.O_NONBLOCK)) as stream:
            os.set_blocking(stream.fileno(), True)
            content = stream.read(MOST_TEXT_BYTES + 1)
    except OSError as error:
        raise TacError(f"{path}: cannot read it: {error.strerror}; {remedy}") from error
    if len(content) > MOST_TEXT_BYTES:
        raise TacError(f"{path}: it is over the limit of {MOST_TEXT_BYTES >> 20} MiB; {remedy}")
    return content.decode(json.detect_encoding(content), errors="replace")


def read_json(path: Path, remedy: str) -> Any:
    """Comments and trailing commas are allowed, and a repeated key is not."""

    def blank(found: re.Match[str]) -> str:
        """Keeps lines and columns where they were."""
        return found[0] if found[0].startswith('"') else re.sub(r".", " ", found[0])

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = {}
        for key, value in pairs:
            if key in members:
                raise TacError(f"{path}: an object has the key {quoted(key)} twice; keep one")
            members[key] = value
        return members

    text = _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, read_text(path, remedy)))
    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise TacError(f"{path}: {place}: it is not JSON: {error.msg}; {remedy}") from error
    except RecursionError as error:
        raise TacError(f"{path}: it is nested too deeply; {remedy}") from error
    except ValueError as error:
        raise TacError(f"{path}: a number has too many digits; {remedy}") from error
