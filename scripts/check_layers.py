"""Fail if a C++ or TableGen file includes one from a folder that the build lists after its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def words_in(path: Path, pattern: str) -> list[str]:
    [words] = re.findall(pattern, path.read_text())
    return str(words).split()


def layers_of(root: Path) -> list[str]:
    """The folders in build order. Those in `transforms` come before that folder itself."""
    layers = [*words_in(root / "CMakeLists.txt", r"set\(TAC_FOLDERS ([^)]*)\)"), "tools"]
    inner = words_in(root / "transforms/CMakeLists.txt", r"foreach\(folder ([^)]*)\)")
    position = layers.index("transforms")
    layers[position:position] = [f"transforms/{name}" for name in inner]
    return layers


def violations_in(root: Path) -> Iterator[str]:
    layers = layers_of(root)

    def rank(path: str) -> int:
        return next((i for i, layer in enumerate(layers) if path.startswith(f"{layer}/")), -1)

    for path in sorted({path for layer in layers for path in (root / layer).rglob("*")}):
        name = path.relative_to(root).as_posix()
        if path.suffix in (".cpp", ".h", ".td"):
            for included in re.findall(r'^#?include "(.*)"', path.read_text(), re.MULTILINE):
                if rank(included) > rank(name):
                    yield f"error: {name} includes {included}, which is in a later layer"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else ROOT
    sys.exit("\n".join(violations_in(root)) or 0)
