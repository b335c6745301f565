"""Plans over XNNPACK and the built-in kernels, run beside each of the two alone.

python -m benchmarks.backends MODEL...

The two are profiled as two devices, with the models' own ops, and each plan is run as `tac-runtime
run` does. The plan is compared with the built-in kernels, with XNNPACK on every op that it accepts,
and with the stock interpreter. That already falls back where it must, without the copies between
interpreters that a plan pays for.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import print_table, runnable_models
from tac_opt import Backend, profile
from tac_opt.calibration.calibrate import calibration_of
from tac_opt.compiler.executables import compile_model
from tac_opt.profiling.microbenchmarks import load_calls
from tac_opt.profiling.running import load_sequences
from tac_opt.profiling.timing import Job, measure
from tac_opt.runtimes.backend import invoke_all
from tac_opt.runtimes.model import Model
from tac_opt.runtimes.program import open_schedule
from tac_opt.samples.loading import first_sample, random_samples

DEVICES = {"Builtin": Backend("optimized"), "XNNPACK": Backend("xnnpack")}
PASSES = 15
# For each column, the flags of its plan.
PLANS = {"XNNPACK wherever it can": ["--strategy=greedy", "--rewrites=off"], "Plan": []}


def whole(path: Path, device: str) -> Callable[[], object]:
    model = Model(path)
    return invoke_all(load_calls(model, first_sample(model, None), DEVICES[device]))


def scheduled(folder: Path) -> Callable[[], object]:
    sequences = load_sequences(open_schedule(folder), DEVICES, None).values()
    return lambda: [sequence.run() for sequence in sequences]


def quantized(model: Model, ranges: Path) -> Path | None:
    """Quantizes a model to int8, or returns None if it has nothing to quantize."""
    path = ranges.with_suffix(".tflite")
    if not any(t.type == "float32" and t.is_constant and t.shape for t in model.graphs[0].tensors):
        return None
    compile_model(model.path, "--quantize=int8", f"--calibration={ranges}", f"-o={path}")
    return path


def main(paths: list[str], scratch: Path) -> None:
    models, config = runnable_models(paths), scratch / "host.json"
    ranges = {model: scratch / f"{model.path.stem}_int8.json" for model in models}
    for model, file in ranges.items():
        fed = [(False, sample) for sample in random_samples(model, 4, 0)]
        file.write_text(json.dumps(calibration_of(model, fed)))
    twins = {model: path for model in models if (path := quantized(model, ranges[model]))}
    profile([*(m.path for m in models), *twins.values()], config, devices=DEVICES, progress=True)

    jobs: dict[tuple[Model, str], Job] = {}
    plans = {}
    for model in models:
        jobs |= {(model, device): partial(whole, model.path, device) for device in DEVICES}
        variants = dict(PLANS)
        if model in twins:
            jobs |= {(model, f"{d} int8"): partial(whole, twins[model], d) for d in DEVICES}
            variants["Auto"] = ["--precision=auto"]
        for name, flags in variants.items():
            folder, report = scratch / f"{model.path.stem} {name}", scratch / "plan.json"
            outputs = f"--emit-devices={folder}", f"--report={report}"
            inputs = f"--config={config}", f"--calibration={ranges[model]}"
            compile_model(model.path, *inputs, *outputs, *flags)
            plans[model, name] = json.loads(report.read_text())
            jobs[model, name] = partial(scheduled, folder)
    times = {key: us / 1e3 for key, us in measure(jobs, PASSES, progress=True)[0].items()}

    def print_comparison(rows: list[Model], singles: dict[str, str], plan: str) -> None:
        ratios = {
            m: times[m, plan] / min(times[m, column] for column in singles.values()) for m in rows
        }
        print_table(
            ["Model", *singles, "Plan", "Predicted", "Partitions", "Plan over best"],
            (
                [
                    model.path.stem,
                    *(times[model, column] for column in [*singles.values(), plan]),
                    plans[model, plan]["total_us"] / 1e3,
                    len(plans[model, plan]["subgraphs"][0]["partitions"]),
                    ratios[model],
                ]
                for model in rows
            ),
        )
        print(f"Geometric mean: {statistics.geometric_mean(ratios.values()):.2f}\n")

    singles = {
        "Built-in": "Builtin",
        "XNNPACK, cut": "XNNPACK wherever it can",
        "Default": "XNNPACK",
    }
    print_comparison(models, singles, "Plan")
    singles = {
        "Default": "XNNPACK",
        "Built-in, int8": "Builtin int8",
        "Default, int8": "XNNPACK int8",
    }
    print_comparison(list(twins), singles, "Auto")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:], Path(folder))
