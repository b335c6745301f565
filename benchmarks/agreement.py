"""Compare a target's rules with the real software, op by op.

python -m benchmarks.agreement STACK FOLDER_OF_MODELS [--target NAME|FILE] [--models REGEX]

XNNPACK and Vela judge each model whole. Any other stack is asked about each op alone, and an op
counts as taken unless it is refused, crashes or gives wrong results. Vela compiles for the NPU
that the target is named after, or else for an Ethos-U55.

Our verdict is `unsupported` in each row of the plan, under --strategy=host --reorder=off
--rewrites=off. For XNNPACK, a second delegate that takes nothing reads the execution plan, and an
op that is gone from it was taken. For Vela, each tensor gets a unique name, and an op that is gone
from the result was taken, unless nothing needs it or Vela warned of it. For TFLite Micro, sizes are
fixed first, and an op that LiteRT cannot run only has to load. Control flow, state and custom ops
cannot stand alone, so a stack that is asked op by op does not get them.

Vela cannot process a model with an empty constant, with a float arg_max, LSTM or hard_swish, or
with stored shapes that do not fit an op. For the U55 it also fails on some with a not_equal.
"""

import argparse
import multiprocessing
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import shorten

from benchmarks.common import print_table
from benchmarks.plans import plan_in_file_order
from tac_opt.compiler.executables import compile_model
from tac_opt.probing.observing import Judge, Verdict
from tac_opt.probing.probe import observe_model
from tac_opt.runtimes.model import Model
from tac_opt.stacks import vela, xnnpack
from tac_opt.stacks.process import StackProcess
from tac_opt.stacks.stack import RefusalError, Verdicts

TARGETS = {
    "xnnpack": "xnnpack",
    "vela": "ethos-u55",
    "gpu": "litert-gpu",
    "openvino": "openvino",
    "micro": "tflite-micro",
}


@dataclass(frozen=True)
class Outcome:
    model: str
    kind: str
    our_refusal: str | None
    # None if the tool discards the op, or cannot be asked about it alone.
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
        "Discarded by the tool or not asked about, so not compared",
        [o for o in outcomes if o.they_accept is None],
    )
    print(f"### Models that the tool could not process: {len(failures)}\n")
    if failures:
        print_table(["Model", "Ops that we accept", "Why"], failures)


def run(models: Sequence[Path], target: str, ask: Callable[[Path], Verdicts]) -> None:
    outcomes, failures = [], []
    for model in models:
        try:
            outcomes += compare(model, target, ask(model))
        except RefusalError as error:
            ours = [outcome.we_accept for outcome in compare(model, target, {})]
            failures.append([model.stem, f"{sum(ours)} of {len(ours)}", shorten(str(error), 120)])
    print_report(outcomes, failures)


def ask_xnnpack(model: Path) -> Verdicts:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(xnnpack.verdicts, model).result()
        except (BrokenProcessPool, RuntimeError, ValueError) as error:
            raise RefusalError(error) from error


def ask_about_each_op(judge: Judge, model: Path) -> Verdicts:
    taken = (Verdict.ACCEPTED, Verdict.UNCHECKED)
    verdicts: Verdicts = {}
    for own in observe_model(Model(model), judge):
        verdicts[own.facts.place] = own.verdict in taken
    return verdicts


def with_fixed_sizes(model: Path, folder: Path) -> Path:
    """Returns the model as a host that cannot resize gets it."""
    fixed = folder / model.name
    compile_model(model, "-tac-set-input-shapes=all", f"-o={fixed}")
    return fixed


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stack", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", help="a target's name or file (default: the built-in one)")
    parser.add_argument("--models", default="", metavar="REGEX", help="only these models")
    arguments = parser.parse_args()
    models = sorted(arguments.folder.glob("*.tflite"))
    models = [model for model in models if re.search(arguments.models, model.stem)]
    if not models:
        parser.error(f"{arguments.folder} holds no such .tflite file")
    target = arguments.target or TARGETS[arguments.stack]
    if arguments.stack == "xnnpack":
        run(models, target, ask_xnnpack)
    elif arguments.stack == "vela":
        settings = vela.NPUS.get(Path(target).stem, vela.NPUS[TARGETS["vela"]])
        run(models, target, lambda model: vela.compile_model(model, settings).verdicts)
    else:
        with tempfile.TemporaryDirectory() as folder, StackProcess(arguments.stack) as stack:
            if stack.stack.target_keys.get("fixed_sizes"):
                copies = Path(tempfile.mkdtemp(dir=folder))
                models = [with_fixed_sizes(model, copies) for model in models]
            run(models, target, partial(ask_about_each_op, Judge(stack, Path(folder))))


if __name__ == "__main__":
    main()
