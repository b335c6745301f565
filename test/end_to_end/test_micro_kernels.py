"""A random model that TFLite Micro runs still does so, and rightly, after any scheme or rewrite."""

import functools
import random

import numpy as np
import pytest
from error_budget import ErrorBudget
from property_runs import check_seeds
from random_models import random_model
from random_rare_ops import random_model_of_rare_ops
from test_kernel_properties import REFUSALS, source_outputs

from tac_opt import calibrate
from tac_opt.runtimes.model import Model
from tac_opt.stacks.micro import Micro

pytest.importorskip("tflite_micro")

SCHEMES = [
    *[["--quantize=int8"], ["--quantize=int16x8"], ["--precision=auto"]] * 2,
    ["--quantize=int8", "--io-type=int8"],
    ["--quantize=int16x8", "--precision=auto"],
    ["--quantize=weight-only", "--min-weight-elements=1"],
    [],
]


def outputs_on_micro(path, samples):
    """Real values, with one row for each sample."""
    graph, run = Model(path, trusted=True).graphs[0], Micro({}).compile(path)
    rows = [run(0, [graph.tensors[graph.inputs[0]].to_storage(sample)]) for sample in samples]
    return [
        graph.tensors[output].dequantize(np.stack(column)).astype(float)
        for output, column in zip(graph.outputs, zip(*rows, strict=True), strict=True)
    ]


def runnable_model(tac_opt, generate, seed):
    """Returns the seed's first model that the host has the kernels or the rewrites for."""
    for attempt in range(1000 * seed, 1000 * (seed + 1)):
        model, samples = generate(attempt)
        source = model.save(tac_opt.folder / "source.tflite")
        if tac_opt.attempt(source, "--config=cortex-m", "--simplify=off").returncode == 0:
            return model, samples, source
    raise AssertionError("the host runs none of the models")


def judge(tac_opt, generate, seed, report):
    model, samples, source = runnable_model(tac_opt, generate, seed)
    if not source_outputs(source, samples):
        return 0
    calibrate(source, list(samples), tac_opt.folder / "ranges.json", progress=False)
    rng, written = random.Random(seed), tac_opt.folder / "written.tflite"
    flags = [*rng.choice(SCHEMES), f"--config={rng.choice(['cortex-m', 'ethos-u-mcu'])}"]
    report(" ".join(flags))
    result = tac_opt.attempt(source, "--calibration=ranges.json", *flags, "-o", written)
    if result.returncode == 1 and any(refusal in result.stderr for refusal in REFUSALS):
        return 0
    assert result.returncode == 0, result.stderr
    excess = ErrorBudget(model, samples, [written], False).excess(
        outputs_on_micro(written, samples)
    )
    assert not excess, excess
    return 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("generate", [random_model, random_model_of_rare_ops])
def test_written_models_run_rightly_on_the_host_s_kernels(tac_opt, generate):
    check_seeds(functools.partial(judge, tac_opt, generate), 30)
