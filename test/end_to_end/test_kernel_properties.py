"""Random models, under each scheme and system, compute what their source does on all kernels."""

import functools
import itertools
import random

import numpy as np
import pytest
from error_budget import ErrorBudget, read_model
from property_runs import check_seeds
from random_models import random_model
from random_rare_ops import random_model_of_rare_ops

import tac_opt as runtime
from tac_opt.litert import KERNELS, load

STATIC = ["int8", "int8", "uint8", "int16x8"]
SCHEMES = [*STATIC, *STATIC, "dynamic", "dynamic", "weight-only", "fp16", "auto", "float"]
SYSTEMS = ["pixel4", "gpu-phone", "coral", "ethos-u-mcu", "tac-legacy"]
# Its host lacks many kernels, and loads no composites. test_micro_kernels.py runs on that host.
MICRO = "--config=ethos-u-mcu"
SECOND_SCHEMES = {"int8": "uint8", "uint8": "int8", "dynamic": "fp16", "weight-only": "dynamic"}
# Refusals that name their remedy are right too.
REFUSALS = ["--min-snr=off", "leave out --io-type", "does not apply", "no range is known for any"]


def commands_for(seed):
    """The flags of one run of tac-opt, or of two in a row."""
    rng = random.Random(seed)
    scheme = rng.choice(SCHEMES)
    first = {"auto": ["--precision=auto"], "float": []}.get(scheme, [f"--quantize={scheme}"])
    if scheme != "float":
        first += ["--calibration=ranges.json", "--min-weight-elements=1"]
        first += ["--per-tensor"] * (rng.random() < 0.25)
    if scheme in STATIC and rng.random() < 0.2:
        first += [f"--io-type={rng.choice(['int8', 'uint8', 'int16'])}"]
    commands = [first]
    if scheme in SECOND_SCHEMES and rng.random() < 0.2:
        commands += [[f"--quantize={SECOND_SCHEMES[scheme]}", "--min-weight-elements=1"]]
    if scheme in ("auto", "float") or rng.random() < 0.4:
        commands[-1] += [f"--config={rng.choice(SYSTEMS)}"]
        commands[-1] += ["--composites"] * (rng.random() < 0.2 and MICRO not in commands[-1])
    return commands


def outputs_of(path, kernels, samples, batch=1):
    """Real values, one row for each sample, from calls with that many samples each."""
    model = load(kernels, model_path=str(path))
    (detail,) = model.get_input_details()
    if batch != 1:
        model.resize_tensor_input(detail["index"], [batch, *detail["shape"][1:]])
    model.allocate_tensors()
    scale, zero_point = detail["quantization"]
    if scale:
        ends = np.iinfo(detail["dtype"])
        samples = np.clip(np.round(samples / scale) + zero_point, ends.min, ends.max)

    def real(output):
        scale, zero_point = output["quantization"]
        return (model.get_tensor(output["index"]).astype(float) - zero_point) * (scale or 1)

    rows = []
    for values in samples.reshape(-1, batch, *samples.shape[2:]):
        model.set_tensor(detail["index"], values.astype(detail["dtype"]))
        model.invoke()
        rows.append([real(output) for output in model.get_output_details()])
    return [np.concatenate(column)[:, None] for column in zip(*rows, strict=True)]


def source_outputs(source, samples):
    """Returns None if the source does not run or overflows, or if the samples are all zero."""
    try:
        outputs = outputs_of(source, "optimized", samples)
    except RuntimeError:
        return None
    is_usable = samples.any() and all((np.abs(output) < 1e15).all() for output in outputs)
    return outputs if is_usable else None


def interface_of(path):
    model = read_model(path)
    graph, (signature,) = model.subgraphs[0], model.signatureDefs
    ends = [graph.tensors[index] for index in [*graph.inputs, *graph.outputs]]
    named = [
        (end.name, graph.tensors[end.tensorIndex].name)
        for end in signature.inputs + signature.outputs
    ]
    return [(end.name, list(end.shape)) for end in ends], signature.signatureKey, named


def judge(tac_opt, seed, report, generate=random_model, more_flags=()):
    """Returns how many runs it compared. It reports each stage, since a kernel may abort."""
    model, samples = generate(seed)
    source = model.save(tac_opt.folder / "0.tflite")
    if not (expected := source_outputs(source, samples)):
        return 0
    runtime.calibrate(source, list(samples), tac_opt.folder / "ranges.json", progress=False)

    commands, written = commands_for(seed), []
    for step, flags in enumerate(commands):
        report(f"tac-opt {' '.join(flags)}")
        written.append(tac_opt.folder / f"{step + 1}.tflite")
        result = tac_opt.attempt(f"{step}.tflite", *flags, *more_flags, "-o", written[-1])
        if result.returncode == 1 and any(refusal in result.stderr for refusal in REFUSALS):
            return 0
        if result.returncode == 1 and MICRO in flags and "no device can run" in result.stderr:
            return 0
        assert result.returncode == 0, result.stderr
    assert interface_of(written[-1]) == interface_of(source)

    budget = ErrorBudget(
        model, samples, written, any("--quantize=dynamic" in flags for flags in commands)
    )
    compared = 0
    for kernels, batch in itertools.product(KERNELS, (1,) if MICRO in commands[-1] else (1, 2)):
        report(f"{commands} on {kernels} at batch {batch}")
        # The promise is about sizes and kernels on which the source itself is right.
        try:
            outputs_of(source, "optimized", samples, batch)
            own = outputs_of(source, kernels, samples, batch)
        except RuntimeError:
            continue
        if [a.shape for a in own] != [a.shape for a in expected] or budget.excess(own):
            continue
        got = outputs_of(written[-1], kernels, samples, batch)
        assert [a.shape for a in got] == [a.shape for a in expected]
        excess = budget.excess(got)
        assert not excess, excess
        compared += 1
    return compared


@pytest.mark.filterwarnings("ignore")
def test_written_models_compute_what_their_sources_do(tac_opt):
    check_seeds(functools.partial(judge, tac_opt), 150)


@pytest.mark.filterwarnings("ignore")
def test_so_do_models_of_rare_ops(tac_opt):
    check_seeds(functools.partial(judge, tac_opt, generate=random_model_of_rare_ops), 80)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(703427, id="bias_correction_shows_where_the_weights_error_is_clamped"),
        pytest.param(703550, id="values_are_rounded_to_exactly_zero"),
    ],
)
def test_error_budget_explains_ordinary_rounding(tac_opt, seed):
    assert judge(tac_opt, seed, lambda _: None, more_flags=["--min-snr=off"])
