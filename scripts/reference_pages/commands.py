"""The page of every command's flags, from its --help."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator

from reference_pages.markdown import ROOT, code, heading


def help_of(name: str, *subcommand: str) -> str:
    program = [str(ROOT / "build/bin" / name)]
    if name == "tac-runtime":
        program = [sys.executable, "-m", "tac_opt"]
    elif not os.path.exists(program[0]):
        sys.exit(f"error: {program[0]} is missing; build first")
    environment = os.environ | {"COLUMNS": "100", "PYTHONPATH": str(ROOT / "python")}
    command = [*program, *subcommand, "--help"]
    text = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout
    # LLVM lists its own flags, and repeats the overview for each subcommand.
    text = re.sub(r"\nOPTIONS:\n|\nGeneric Options:\n\n(?: .*\n)+", "", text)
    if subcommand and "SUBCOMMAND '" in text:
        text = text[text.index("SUBCOMMAND '") :]
    return re.sub(r" +$", "", text, flags=re.M)


def subcommands_in(text: str) -> list[str]:
    """Lists the names under LLVM's heading for subcommands, or under argparse's."""
    section = re.search(r"^(?:SUBCOMMANDS|commands):\n\n?((?: .*\n)+)", text + "\n", re.M)
    return re.findall(r"^ {2,4}([a-z-]+)\b", section[1], re.M) if section else []


def page() -> Iterator[str]:
    yield heading("Commands", "each command's `--help`")
    yield "Each command also takes `--help` and `--version`."
    for name in ("tac-opt", "tac-runtime", "tac-run", "tac-study", "tac-translate"):
        overview = help_of(name)
        yield from (f"## {name}", code("text", overview))
        for subcommand in subcommands_in(overview):
            yield from (f"### {name} {subcommand}", code("text", help_of(name, subcommand)))
