"""The time and memory of whole processes, each run in a fresh folder."""

import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]


def seconds(command: Command) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = subprocess.run(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        elapsed = time.perf_counter() - start
    if result.returncode:
        raise RuntimeError(f"{command} failed: {result.stderr.decode(errors='replace')[-2000:]}")
    return elapsed


def median_seconds(commands: Mapping[str, Command], repeats: int) -> dict[str, float]:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    os.sync()
    rounds = [[seconds(command) for command in commands.values()] for _ in range(repeats)]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def _anonymous_kilobytes(pid: int | str) -> int:
    """Covers the process and the children of its main thread."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status)))
    return own + sum(map(_anonymous_kilobytes, children))


def private_megabytes(command: Command) -> float:
    """The peak of anonymous memory. Pages of a mapped file belong to the page cache."""
    peak = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process,
    ):
        while process.poll() is None:
            peak = max(peak, _anonymous_kilobytes(process.pid))
            time.sleep(0.0005)
    return peak * 1024 / 1e6


def measured_run(command: Command) -> tuple[float, float, str]:
    """Returns the CPU seconds and the peak megabytes of anonymous memory of a long command, with
    its children, and what it printed."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    peak, before = 0, used()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
            while process.poll() is None:
                peak = max(peak, _anonymous_kilobytes(process.pid))
                time.sleep(0.02)
        log.seek(0)
        printed = log.read().decode(errors="replace")
        if process.returncode:
            lines = printed.strip().splitlines()
            last = lines[-1] if lines and process.returncode > 0 else f"status {process.returncode}"
            raise RuntimeError(last)
    return used() - before, peak * 1024 / 1e6, printed
