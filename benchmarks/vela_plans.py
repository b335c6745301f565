"""Give Vela the flat models that tac-opt writes, and compare its placement with the plan's.

python -m benchmarks.vela_plans SYSTEM MODEL... [--quantize FOLDER]

Vela ignores the placement and takes every op that it can, while a plan keeps an op on the CPU where
that is predicted to be faster. So only ops that are on the NPU in the plan alone are faults.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

from benchmarks.common import print_table
from benchmarks.plans import TAC_OPT, read_system
from tac_opt.stacks import vela
from tac_opt.stacks.stack import RefusalError, Verdicts

DEVICE = "NPU"
#: By whether the plan, and then Vela, puts an op on the NPU.
OUTCOMES = {
    (True, True): "Both on the NPU",
    (False, False): "Both on the CPU",
    (True, False): "On the NPU only in the plan",
    (False, True): "On the NPU only for Vela",
}


def kinds_by_outcome(plan: Any, theirs: Verdicts) -> dict[tuple[bool, bool], list[str]]:
    kinds: dict[tuple[bool, bool], list[str]] = {outcome: [] for outcome in OUTCOMES}
    for (index, position), is_taken in theirs.items():
        op = plan["subgraphs"][index]["ops"][position]
        kinds[op["device"] == DEVICE, is_taken].append(op["op"])
    return kinds


def counted(kinds: Iterable[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).most_common())


def write(model: Path, flags: Sequence[str], written: Path) -> Any:
    """Returns the plan."""
    report = written.with_suffix(".json")
    command: list[str | Path] = [TAC_OPT, model, *flags, "-o", written, f"--report={report}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RefusalError(result.stderr)
    return json.loads(report.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("system", choices=["ethos-u-mcu", "ethos-u85-mcu"])
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument(
        "--quantize",
        type=Path,
        metavar="FOLDER",
        help="quantize each model to int8, with the ranges in FOLDER/NAME.json",
    )
    arguments = parser.parse_args()
    targets = {entry["name"]: entry["target"] for entry in read_system(arguments.system)["devices"]}
    totals: Counter[tuple[bool, bool]] = Counter()
    differences, failures = [], []
    for model in arguments.models:
        flags = [f"--config={arguments.system}"]
        if arguments.quantize:
            flags += ["--quantize=int8", f"--calibration={arguments.quantize / model.stem}.json"]
        with tempfile.TemporaryDirectory() as folder:
            written = Path(folder, model.name)
            try:
                plan = write(model, flags, written)
                theirs = vela.compile_model(written, vela.NPUS[targets[DEVICE]]).verdicts
            except RefusalError as error:
                tool = "Vela" if written.exists() else "tac-opt"
                failures.append([model.stem, tool, shorten(str(error), 160)])
                continue
        kinds = kinds_by_outcome(plan, theirs)
        totals.update({outcome: len(own) for outcome, own in kinds.items()})
        if kinds[True, False] or kinds[False, True]:
            differences.append(
                [model.stem, counted(kinds[True, False]), counted(kinds[False, True])]
            )
    compiled = f"{len(arguments.models) - len(failures)} of {len(arguments.models)}"
    print_table(["Compiled", *OUTCOMES.values()], [[compiled, *(totals[key] for key in OUTCOMES)]])
    print_table(["Model", OUTCOMES[True, False], OUTCOMES[False, True]], differences)
    print_table(["Model", "Fails in", "Why"], failures)


if __name__ == "__main__":
    main()
