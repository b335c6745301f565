"""A list of values that may not fit in memory."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

_MAX_BYTES_IN_MEMORY = 128 << 20


class Spool:
    """Values are appended, and read back by their index."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._offsets: list[int] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def append(self, value: object) -> int:
        """Returns the value's index."""
        try:
            offset = self._stream.seek(0, os.SEEK_END)
            pickle.dump(value, self._stream, pickle.HIGHEST_PROTOCOL)
            self._stream.flush()
        except OSError as error:
            reason = f"{error.strerror}; set TMPDIR to a folder that has room"
            raise OSError(error.errno, reason, tempfile.gettempdir()) from error
        self._offsets.append(offset)
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Any:
        self._stream.seek(self._offsets[index])
        return pickle.load(self._stream)


@contextmanager
def open_spool() -> Iterator[Spool]:
    """Yields a spool that moves to a temporary file when it grows large."""
    with tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as stream:
        yield Spool(stream)
