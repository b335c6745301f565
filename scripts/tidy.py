"""Run clang-tidy on each source that has not already passed with the same contents.

The build must be up to date: its dependency log says which headers each source includes.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# Outside the tree, so that a fresh clone can use it.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tac-opt" / "tidy"


@functools.cache
def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=True).stdout


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def dependencies() -> dict[Path, list[Path]]:
    """For each source, the files of ours that it is made of. The LLVM version covers the rest."""
    result = {}
    for record in output_of("ninja", "-t", "deps").strip().split("\n\n"):
        paths = [Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:]]
        ours = [path for path in paths if path.is_relative_to(ROOT) and path.suffix != ".pch"]
        result.update({path: ours for path in ours if path.suffix == ".cpp"})
    return result


def check(source: Path, command: str, inputs: list[Path]) -> bool:
    facts = [output_of(TIDY, "--version"), command.replace(str(ROOT), "")]
    facts += [digest(path) for path in [ROOT / ".clang-tidy", *inputs]]
    stamp = CACHE / hashlib.sha256("\n".join(facts).encode()).hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run(
        [TIDY, "--quiet", "-p", BUILD, source], capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    sources = [source for source in commands if not source.is_relative_to(BUILD)]
    inputs = dependencies()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda s: check(s, commands[s], inputs[s]), sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
