"""Reads text files as editors save them, with a limit on their size."""

import json
import os
import stat
import zipfile
from pathlib import Path

from tac_opt.support.errors import TacError

MAX_TEXT_BYTES = 256 << 20


def require_file(path: Path) -> None:
    """Raises OSError for a pipe or a device, which may never end and cannot be read twice."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(None, "it is not a regular file")


def require_deflate(member: zipfile.ZipInfo) -> None:
    """Raises ValueError for a codec that zipfile unpacks without any bound on the size."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is compressed by another method than deflate")


def read_text(path: Path, remedy: str, most_bytes: int = MAX_TEXT_BYTES) -> str:
    """Decodes UTF-8, UTF-16 or UTF-32, and turns every line ending into a newline."""
    try:
        # Without O_NONBLOCK, opening a named pipe that has no writer would wait forever.
        with open(path, "rb", opener=lambda p, mode: os.open(p, mode | os.O_NONBLOCK)) as stream:
            os.set_blocking(stream.fileno(), True)
            content = stream.read(most_bytes + 1)
    except OSError as error:
        raise TacError(f"{path}: cannot read it: {error.strerror}; {remedy}") from error
    if len(content) > most_bytes:
        raise TacError(f"{path}: it is over the limit of {most_bytes >> 20} MiB; {remedy}")
    text = content.decode(json.detect_encoding(content), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
