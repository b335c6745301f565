"""Compare a target's rules with the vendor's own tool, op by op.

python -m benchmarks.agreement xnnpack|ethos-u55 FOLDER_OF_MODELS [--vela PATH]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

from real_tools import vela, xnnpack
from real_tools.verdicts import ToolError, Verdicts

from benchmarks.common import print_table
from benchmarks.plans import plan_in_file_order


@dataclass(frozen=True)
class Outcome:
    model: str
    kind: str
    our_refusal: str | None
    # None if the tool discards the op.
    they_accept: bool | None

    @property
    def we_accept(self) -> bool:
        return self.our_refusal is None


def compare(model: Path, target: str, theirs: Verdicts) -> list[Outcome]:
    return [
        Outcome(model.stem, op["op"], op["unsupported"].get("DEVICE"), theirs.get((index, place)))
        for index, subgraph in enumerate(plan_in_file_order(model, target)["subgraphs"])
        for place, op in enumerate(subgraph["ops"])
    ]


def summary(label: str, outcomes: Sequence[Outcome]) -> list[object]:
    counts = Counter((o.we_accept, o.they_accept) for o in outcomes)
    cells = [counts[True, True], counts[False, False], counts[True, False], counts[False, True]]
    agreement = f"{sum(cells[:2]) / sum(cells):.2%}" if sum(cells) else "-"
    return [label, len({o.model for o in outcomes}), sum(cells), agreement, *cells]


def print_groups(title: str, outcomes: Sequence[Outcome], with_reason: bool = False) -> None:
    groups: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault((outcome.kind, outcome.model), []).append(outcome)
    print(f"### {title}: {len(outcomes)}\n")
    if groups:
        print_table(
            ["Op", "Model", "Ops", *["Our first reason"] * with_reason],
            [[*k, len(g), *[g[0].our_refusal] * with_reason] for k, g in sorted(groups.items())],
        )


def print_report(outcomes: Sequence[Outcome], failures: Sequence[Sequence[object]]) -> None:
    used = {o.model for o in outcomes if o.they_accept}
    header = ["Models", "Count", "Ops compared", "Agreement", "Both accept", "Both refuse"]
    print_table(
        [*header, "Only we accept", "Only they accept"],
        [
            summary("All", outcomes),
            summary("Where the tool takes an op", [o for o in outcomes if o.model in used]),
        ],
    )
    print_groups("Only we accept", [o for o in outcomes if o.we_accept and o.they_accept is False])
    only_theirs = [o for o in outcomes if o.they_accept and not o.we_accept]
    print_groups("Only they accept", only_theirs, with_reason=True)
    print_groups(
        "Discarded by the tool, so not compared", [o for o in outcomes if o.they_accept is None]
    )
    print(f"### Models that the tool could not process: {len(failures)}\n")
    if failures:
        print_table(["Model", "Ops that we accept", "Why"], failures)


def run(models: Sequence[Path], target: str, ask: Callable[[Path], Verdicts]) -> None:
    outcomes, failures = [], []
    for model in models:
        try:
            outcomes += compare(model, target, ask(model))
        except ToolError as error:
            ours = [outcome.we_accept for outcome in compare(model, target, {})]
            failures.append([model.stem, f"{sum(ours)} of {len(ours)}", shorten(str(error), 120)])
    print_report(outcomes, failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["xnnpack", "ethos-u55"])
    parser.add_argument("models", type=Path)
    parser.add_argument("--vela", help="the program, if it is not on PATH or beside Python")
    arguments = parser.parse_args()
    models = sorted(arguments.models.glob("*.tflite"))
    if not models:
        parser.error(f"{arguments.models} holds no .tflite file")

    if arguments.target == "xnnpack":
        run(models, "xnnpack", xnnpack.verdicts)
    elif program := vela.find(arguments.vela):
        run(models, "ethos-u55", lambda model: vela.compile_model(model, program).verdicts)
    else:
        parser.error(vela.MISSING)


if __name__ == "__main__":
    main()
