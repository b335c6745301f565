"""Prints how much of each model is on the Galaxy phones' NPUs, and what holds back the rest.

python -m benchmarks.phones.coverage FOLDER [--calibrations FOLDER]

Each model is planned as it is. If the second folder has a NAME.json from `tac-runtime calibrate`,
NAME.tflite is also planned with those ranges, which show what overflows f16, and then with
--precision=auto.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import print_table
from benchmarks.phones.measurements import PHONES
from benchmarks.phones.systems import phone, plan_for
from benchmarks.plans import ops_of

HEADER = ["Model", "Plan", "Ops on the NPU", "Partitions", "Predicted, ms", "What is held back"]


def held_back(ops: list[Any]) -> str:
    """Why ops are on other devices, with the NPU's commonest refusal first."""
    elsewhere = [op for op in ops if op["device"] != "NPU"]
    refused: dict[str, Counter[str]] = {}
    for op in elsewhere:
        if reason := op.get("unsupported", {}).get("NPU"):
            # Overflows differ only in the tensor and the value that they name.
            cause = "a value overflows f16" if "overflows f16" in reason else reason
            refused.setdefault(cause, Counter())[op["op"]] += 1
    parts = [
        ", ".join(f"{count} `{kind}`" for kind, count in kinds.most_common()) + f": {cause}"
        for cause, kinds in sorted(refused.items(), key=lambda item: -item[1].total())
    ]
    if accepted := len(elsewhere) - sum(kinds.total() for kinds in refused.values()):
        parts.append(f"{accepted} accepted, but no faster there")
    return "; ".join(parts) or "Nothing"


def cells(plan: Any) -> list[object]:
    ops = [op for op in ops_of(plan) if not op.get("constant")]
    partitions = [p for subgraph in plan["subgraphs"] for p in subgraph["partitions"]]
    return [
        f"{sum(op['device'] == 'NPU' for op in ops)} of {len(ops)}",
        sum(partition["device"] == "NPU" for partition in partitions),
        plan["total_us"] / 1000,
        held_back(ops),
    ]


def variants(model: Path, calibrations: Path | None) -> Iterator[tuple[str, list[str]]]:
    yield "as it is", []
    if calibrations and (ranges := calibrations / f"{model.stem}.json").exists():
        yield "calibrated", [f"--calibration={ranges}"]
        yield "`--precision=auto`", [f"--calibration={ranges}", "--precision=auto"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calibrations", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    models = sorted(arguments.folder.glob("*.tflite"))
    if not models:
        parser.error(f"{arguments.folder} holds no .tflite file")
    for system in PHONES:
        rows = [
            [model.stem, label, *cells(plan_for(model, phone(system), *flags))]
            for model in models
            for label, flags in variants(model, arguments.calibrations)
        ]
        print(f"### {system}\n")
        print_table(HEADER, rows)


if __name__ == "__main__":
    main()
