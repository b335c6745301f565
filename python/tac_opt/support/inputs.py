"""Reads text files as editors save them, with a limit on their size."""

import json
import os
import stat
from pathlib import Path

from tac_opt.support.errors import TacError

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
