"""Reads text and JSON files as editors save them, with a limit on their size."""

import json
import os
import re
import stat
from pathlib import Path
from typing import Any

import rapidjson

from tac_opt.support.errors import TacError, one_line, quoted

MAX_TEXT_BYTES = 256 << 20


def require_file(path: Path) -> None:
    """Raises OSError for a pipe or a device, which may never end and cannot be read twice."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(None, "it is not a regular file")


def read_text(path: Path, remedy: str) -> str:
    """Decodes UTF-8, UTF-16 or UTF-32, and turns every line ending into a newline."""
    try:
        # Without O_NONBLOCK, opening a named pipe that has no writer would wait forever.
        with open(path, "rb", opener=lambda p, mode: os.open(p, mode | os.O_NONBLOCK)) as stream:
            os.set_blocking(stream.fileno(), True)
            content = stream.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise TacError(f"{path}: cannot read it: {error.strerror}; {remedy}") from error
    if len(content) > MAX_TEXT_BYTES:
        raise TacError(f"{path}: it is over the limit of {MAX_TEXT_BYTES >> 20} MiB; {remedy}")
    text = content.decode(json.detect_encoding(content), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, remedy: str) -> Any:
    """Parses a JSON file. Comments and trailing commas are allowed, and a repeated key is not."""

    class Decoder(rapidjson.Decoder):
        def start_object(self) -> list[tuple[str, Any]]:
            return []

        def end_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            members = {}
            for key, value in pairs:
                if key in members:
                    raise TacError(f"{path}: an object has the key {quoted(key)} twice; keep one")
                members[key] = value
            return members

    text = read_text(path, remedy)
    try:
        return Decoder(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(text)
    except (RecursionError, ValueError) as error:
        reason, place = one_line(error), ""
        # RapidJSON gives the position as an offset in UTF-8 bytes.
        if found := re.fullmatch(r"Parse error at offset (\d+): (.*)", reason):
            lines = text.encode()[: int(found[1])].decode(errors="replace").split("\n")
            reason, place = found[2], f"line {len(lines)}, column {len(lines[-1]) + 1}: "
        raise TacError(f"{path}: {place}it is not JSON: {reason}; {remedy}") from error
