"""Fit an Ethos-U's costs to Vela's cycles for each layer, and compare whole models.

python -m benchmarks.fit_ethos_u FOLDER_OF_MODELS [--target ethos-u85] [--write]

An op costs a fixed time plus the longest of a few terms, which ethos_u_terms.py lists. The rows are
the models that give the NPU at least 10,000 cycles. Those whose cycles Vela does not trace to ops
are held out, and of the rest every second one by name. Each fitted model weighs the same, and
generated models of one op, at a fiftieth of that, cover the kinds that they lack. A prediction is
the sum over the ops that the target accepts, with no launches or moves.

A cost sees one op. So it misses that Vela compresses sparse weights, that a reshape is free only
amid other NPU ops, and on the U85 what Vela keeps in SRAM. The U55's term for a pad before a
convolution, and the U85's terms, were set after held-out rows had been seen.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import print_table
from benchmarks.ethos_u_terms import DEFAULT, GROUPS, Group
from benchmarks.latency import GOAL
from benchmarks.plans import CONFIGS, ops_of, plan_in_file_order
from tac_opt.litert import Array
from tac_opt.model_builder import Model
from tac_opt.probing.families import BUILDERS, add_op
from tac_opt.stacks import vela
from tac_opt.stacks.stack import RefusalError

# A model with fewer cycles takes less time than its launch.
MIN_CYCLES = 10_000
# Single ops cover the kinds that the models lack, but are never fused, so they count for little.
SINGLE_OP_WEIGHT = 0.02
SINGLE_OP_SHAPES = [(1, 8, 8, 4), (1, 48, 48, 4), (1, 16, 16, 64)]
VIEWS = ("reshape", "squeeze", "expand_dims", "read_variable")
GUESS_WEIGHT = 1e-4
FIXED_CYCLES_GUESS = 200


@dataclass(frozen=True)
class Layer:
    group: Group
    work: list[float]
    cycles: int
    weight: float


@dataclass(frozen=True)
class Npu:
    target: str

    @property
    def groups(self) -> list[Group]:
        return GROUPS[self.target]

    @property
    def cost_model(self) -> Path:
        return CONFIGS / "cost_models" / f"{vela.NPUS[self.target]['accelerator-config']}.json"

    def compile(self, model: Path) -> vela.Compilation:
        return vela.compile_model(model, vela.NPUS[self.target])

    def group_of(self, kind: str) -> Group:
        return next((group for group in self.groups if kind in group.kinds.split()), DEFAULT)

    def costs(self, model: Path, entries: dict[str, Any]) -> dict[int, tuple[str, float]]:
        """The kind and cost of each op that the target accepts, by position."""
        rows = ops_of(plan_in_file_order(model, self.target, entries))
        return {i: (op["op"], op["cost_us"]) for i, op in enumerate(rows) if not op["unsupported"]}

    def entries_from(self, entry_of: Callable[[Group], Any]) -> dict[str, Any]:
        ops: dict[str, Any] = {}
        for group in self.groups:
            ops |= dict.fromkeys(group.kinds.split(), entry_of(group))
        return {"default": entry_of(DEFAULT), "ops": ops}


def tolerant(formula: str) -> dict[str, str]:
    """Makes a formula give 0 for unknown shapes, since the host also prices unsupported ops."""
    return {"formula_us": f"({formula}) if ({formula}) > 0 else 0"}


def layers_of(npu: Npu, model: Path, cycles: dict[int, int], weight: float) -> list[Layer]:
    count = max(len(group.work) for group in npu.groups)

    def measure(term: int) -> dict[int, tuple[str, float]]:
        entries = npu.entries_from(lambda g: tolerant([*g.work, *["0"] * count][term]))
        return npu.costs(model, entries)

    terms = [measure(term) for term in range(count)]
    share = weight / sum(cycles.values())
    layers = []
    for i, (kind, _) in terms[0].items():
        group = npu.group_of(kind)
        work = [term[i][1] for term in terms[: len(group.work)]]
        layers.append(Layer(group, work, cycles.get(i, 0), share))
    return layers


def single_op_layers(npu: Npu) -> list[Layer]:
    layers = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in BUILDERS:
            for shape in SINGLE_OP_SHAPES:
                model = Model()
                add_op(model.main, kind, shape=shape)
                path = model.save(Path(folder, "op.tflite"))
                if npu.costs(path, {"default": {}}):
                    cycles = npu.compile(path).total_cycles
                    # Alone, a view becomes a copy, which says nothing of its usual cost.
                    if cycles and kind not in VIEWS:
                        layers += layers_of(npu, path, {0: cycles}, SINGLE_OP_WEIGHT)
    return layers


def fit(group: Group, layers: Sequence[Layer], cycles_per_us: float) -> dict[str, Any]:
    """Minimises the Poisson deviance, which keeps sums unbiased and allows layers of no cycles."""
    work = np.array([layer.work for layer in layers]).reshape(len(layers), len(group.work))
    cycles = np.array([layer.cycles for layer in layers])
    weights = np.array([layer.weight for layer in layers])
    start = np.log([FIXED_CYCLES_GUESS, *group.work.values()])

    def loss(logs: Array) -> float:
        predicted = np.exp(logs[0]) + (work * np.exp(logs[1:])).max(axis=1)
        deviance = weights @ (predicted - cycles * np.log(predicted))
        return float(deviance + GUESS_WEIGHT * np.sum((logs - start) ** 2))

    logs = minimize(loss, start, method="Powell", options={"ftol": 1e-10}).x
    fixed, *rates = (float(f"{value / cycles_per_us:.2g}") for value in np.exp(logs))
    times = ", ".join(f"{rate} * {term}" for rate, term in zip(rates, group.work, strict=True))
    return {"fixed_us": fixed, "formula_us": times if len(rates) == 1 else f"max({times})"}


def write(path: Path, entries: dict[str, Any]) -> None:
    header = {k: v for k, v in json.loads(path.read_text()).items() if k not in entries}
    ops = ",\n".join(f'    "{kind}": {json.dumps(e)}' for kind, e in entries["ops"].items())
    start = json.dumps(header, indent=2).removesuffix("\n}")
    default = json.dumps(entries["default"])
    path.write_text(f'{start},\n  "default": {default},\n  "ops": {{\n{ops}\n  }}\n}}\n')


def predicted_us(npu: Npu, model: Path, entries: dict[str, Any]) -> float:
    """Predicts the NPU's time without launches and transfers, which Vela does not count."""

    def safe(entry: Any) -> Any:
        return entry | tolerant(entry["formula_us"])

    ops = {kind: safe(entry) for kind, entry in entries["ops"].items()}
    costs = npu.costs(model, {"default": safe(entries["default"]), "ops": ops})
    return sum(cost for _, cost in costs.values())


def compile_all(npu: Npu, folder: Path) -> dict[Path, vela.Compilation]:
    compiled = {}
    for model in sorted(folder.glob("*.tflite")):
        if npu.costs(model, {"default": {}}):
            try:
                compiled[model] = npu.compile(model)
            except RefusalError as error:
                print(f"Left out {model.name}: {error}.\n")
    return {model: c for model, c in compiled.items() if c.total_cycles >= MIN_CYCLES}


def print_comparison(
    npu: Npu, compiled: dict[Path, vela.Compilation], fitted: set[Path], costs: Any
) -> None:
    errors: dict[str, list[float]] = {"fitted": [], "held out": []}
    rows = []
    for model in sorted(compiled, key=lambda model: model not in fitted):
        role = "fitted" if model in fitted else "held out"
        theirs, ours = compiled[model].total_us, predicted_us(npu, model, costs)
        errors[role].append(error := ours / theirs - 1)
        shown = f"{round(100 * error):+}%"
        shown = shown if abs(error) <= GOAL else f"**{shown}**"
        rows.append([model.stem, role, f"{theirs / 1000:.3g}", f"{ours / 1000:.3g}", shown])
    print_table(
        ["Rows", f"Within {GOAL:.0%}", "Median size of error", "Range"],
        [
            [
                role,
                f"{sum(abs(error) <= GOAL for error in values)} of {len(values)}",
                f"{statistics.median(map(abs, values)):.0%}",
                f"{min(values):+.0%} to {max(values):+.0%}",
            ]
            for role, values in errors.items()
            if values
        ],
    )
    print_table(["Model", "Role", "Vela, ms", "Predicted, ms", "Error"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--target", choices=GROUPS, default="ethos-u55")
    parser.add_argument("--write", action="store_true", help="update its cost model")
    arguments = parser.parse_args()
    npu = Npu(arguments.target)
    compiled = compile_all(npu, arguments.models)
    if not compiled:
        parser.error(f"{arguments.models} holds no model that gives the NPU enough work")

    # Every second one by name is held out, as is any whose cycles Vela does not trace to its ops.
    traced = [model for model, c in compiled.items() if c.op_cycles and -1 not in c.op_cycles]
    fitted = traced[::2]
    layers = single_op_layers(npu)
    for model in fitted:
        layers += layers_of(npu, model, compiled[model].op_cycles, 1)
    clock = next(iter(compiled.values())).cycles_per_us
    entries = npu.entries_from(lambda g: fit(g, [x for x in layers if x.group is g], clock))
    if arguments.write:
        write(npu.cost_model, entries)
    print_comparison(npu, compiled, set(fitted), entries)


if __name__ == "__main__":
    main()
