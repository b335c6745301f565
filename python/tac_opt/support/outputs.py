"""Writes output files atomically, and never over an input."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tac_opt.support.errors import TacError

PathLike = str | os.PathLike[str]
#: Writes a text, or the parts of a binary file.
Write = Callable[[str | Iterable[bytes]], None]

_TEMPORARY_PREFIX = ".tac-"
# These are the files that are read from a folder of samples or of device models.
_READ_FROM_FOLDERS = (".npy", ".npz", ".tflite", "schedule.json")


def check_output(output: PathLike, *inputs: object) -> None:
    """Fails if `output` cannot be written or is an input. Inputs that are not paths are ignored."""
    path, target = Path(output), Path(os.path.realpath(output))
    if any(_is_same(target, source) for source in _files_among(inputs)):
        raise TacError(f"{path}: this is also an input; choose another output file")
    with _write_errors(path):
        if path.is_dir() or os.fspath(output).endswith("/"):
            raise TacError(f"{path}: this is a folder; name a file")
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not is_special(path):
            with tempfile.TemporaryDirectory(prefix=_TEMPORARY_PREFIX, dir=target.parent) as folder:
                Path(folder, target.name).touch()


@contextmanager
def atomic_output(output: PathLike | None, *inputs: object) -> Iterator[Write | None]:
    """Checks `output`, and yields a function that writes it, or None if there is no output.

    The content goes to a temporary file, which replaces `output` only if the block succeeds. So
    nested outputs fail together.
    """
    if output is None:
        yield None
        return
    check_output(output, *inputs)
    path, target = Path(output), Path(os.path.realpath(output))
    temporary: Path | None = None

    def write(content: str | Iterable[bytes]) -> None:
        nonlocal temporary
        parts = [content.encode()] if isinstance(content, str) else content
        with _write_errors(path):
            if is_special(path):
                path.write_bytes(b"".join(parts))
                return
            folder = tempfile.TemporaryDirectory(prefix=_TEMPORARY_PREFIX, dir=target.parent)
            temporary = Path(stack.enter_context(folder), target.name)
            with temporary.open("wb") as stream:
                stream.writelines(parts)
                stream.flush()
                # Some file systems report a full disk only now.
                os.fsync(stream.fileno())
            with suppress(OSError):
                shutil.copymode(target, temporary)

    with ExitStack() as stack:
        yield write
        if temporary:
            with _write_errors(path):
                temporary.replace(target)


def write_scratch(path: Path, content: bytes) -> Path:
    """Writes a scratch file.

    It raises OSError, so that `tune` cannot mistake a full disk for a plan that failed to compile.
    """
    try:
        # A model that was read from it may still be mapped.
        path.unlink(missing_ok=True)
        path.write_bytes(content)
    except OSError as error:
        reason = f"{error.strerror}; set TMPDIR to a folder that has room"
        raise OSError(error.errno, reason, str(path)) from error
    return path


def is_special(path: Path) -> bool:
    """Whether this is a device or a pipe, such as /dev/null, which a rename would replace."""
    return path.exists() and not path.is_file()


def _files_among(inputs: Iterable[object]) -> Iterator[Path]:
    for path in (Path(item) for item in inputs if isinstance(item, str | os.PathLike)):
        yield path
        with suppress(OSError):
            yield from (f for f in path.iterdir() if f.name.lower().endswith(_READ_FROM_FOLDERS))


def _is_same(target: Path, source: Path) -> bool:
    try:
        return target.samefile(source)
    except OSError:
        return os.path.realpath(source) == str(target)


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TacError(
            f"{path}: cannot write it: {error.strerror}; choose a folder that exists and has room"
        ) from error
