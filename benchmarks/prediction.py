"""Predicted against measured latency, under profiles of this machine's default interpreter.

python -m benchmarks.prediction MODEL...

Each model is planned with its calibrated shapes and trips, and then timed afresh. "Not seen" has
only the generated ops. --unscaled is the bare sum of a model's own ops, each timed alone. "Own ops"
also scales them to a run of the whole model where the two differ by over a quarter, so for those
models it only shows that a measurement repeats. That threshold was chosen on the public models.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import percentiles, print_table, runnable_models
from tac_opt.calibration.calibrate import calibration_of
from tac_opt.compiler.executables import compile_model
from tac_opt.profiling.microbenchmarks import load_calls
from tac_opt.profiling.profile import profile
from tac_opt.profiling.timing import measure
from tac_opt.runtimes.backend import Backend, invoke_all
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import first_sample

LEAST_US = 500
PASSES = 10


def measured_us(models: list[Model], passes: int) -> dict[Model, float]:
    def load(model: Model) -> Callable[[], object]:
        return invoke_all(load_calls(model, first_sample(model, None), Backend()))

    return measure({model: partial(load, model) for model in models}, passes)[0]


def predicted_us(model: Model, config: Path) -> float:
    """Plans with a calibration, which gives the real shapes and the loops' trip counts."""
    shapes, plan = config.with_name("shapes.json"), config.with_name("plan.json")
    shapes.write_text(json.dumps(calibration_of(model, [(True, first_sample(model, None))])))
    compile_model(model.path, f"--config={config}", f"--calibration={shapes}", f"--report={plan}")
    return float(json.loads(plan.read_text())["total_us"])


def main(paths: list[str]) -> None:
    models = runnable_models(paths)
    models = [model for model, us in measured_us(models, 2).items() if us > LEAST_US]
    own = [model.path for model in models]
    profiles = {
        "Not seen": partial(profile, []),
        "Own ops": partial(profile, own, generated=[]),
        "Own ops, --unscaled": partial(profile, own, generated=[], scales_to_models=False),
    }
    predictions = {}
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "host.json")
        for name, make in profiles.items():
            start = time.monotonic()
            make(config, progress=True)
            print(f"{name}: profiled in {time.monotonic() - start:.0f} s")
            predictions[name] = {model: predicted_us(model, config) for model in models}
    # These runs are new ones: no profile has their samples.
    measured = measured_us(models, PASSES)
    errors = {
        name: [times[model] / measured[model] - 1 for model in models]
        for name, times in predictions.items()
    }
    print()
    print_table(
        ["Model", "Measured, ms", *errors],
        (
            [model.path.stem, measured[model] / 1e3, *(f"{e[row]:+.0%}" for e in errors.values())]
            for row, model in enumerate(models)
        ),
    )
    rows = []
    for name, signed in errors.items():
        sizes = list(map(abs, signed))
        median, ninetieth = percentiles(sizes, 50, 90)
        within = f"{sum(size <= 0.1 for size in sizes)} of {len(sizes)}"
        rows.append([name, f"{median:.1%}", f"{ninetieth:.1%}", within])
    print_table(["Profile", "Median error", "90th percentile", "Within 10%"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
