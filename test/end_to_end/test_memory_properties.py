"""Ordering, packing and tiling keep the bits of random networks on TFLite Micro, in the memory that
the plan states."""

import functools
import json
import random
import re

import pytest
from image_networks import random_network
from micro_runs import assert_same_bits, random_inputs
from property_runs import check_seeds
from random_models import random_model
from random_rare_ops import random_model_of_rare_ops

import tac_opt as runtime
from tac_opt.stacks.micro import arena_of


def source_for(tac_opt, seed):
    """Returns a model that the runtime runs, which is float or quantized, or None."""
    rng = random.Random(seed)
    generate = rng.choice([None, None, None, random_model, random_model_of_rare_ops])
    path = tac_opt.folder / "float.tflite"
    (generate(seed)[0] if generate else random_network(seed)).save(path)
    flags = ["--config=cortex-m", "--simplify=off", "--reorder=off"]
    if scheme := rng.choice([None, "int8", "int8", "int16x8"]):
        samples = [inputs[0] for inputs in random_inputs(path)]
        runtime.calibrate(path, samples, tac_opt.folder / "ranges.json", ranges_only=True)
        flags += [f"--quantize={scheme}", "--calibration=ranges.json", "--min-snr=off"]
        flags += ["--io-type=int8"] * (scheme == "int8" and not generate)
    # A second device keeps tac-opt from writing offsets into the source.
    idle = {"name": "Idle", "target": {"ops": {}}, "cost_model": "cortex-m55"}
    system = {"extends": "cortex-m", "devices": [idle], "links": [{"between": ["CPU", "Idle"]}]}
    result = tac_opt.attempt(path, tac_opt.config(system), *flags[1:], "-o", "source.tflite")
    assert result.returncode == 0 or (generate and result.returncode == 1), result.stderr
    return None if result.returncode else tac_opt.folder / "source.tflite"


def judge(tac_opt, seed, report):
    try:
        source = source_for(tac_opt, seed)
    except runtime.TacError:
        return 0
    if source is None:
        return 0
    report("loading the source")
    before, written, compared = arena_of(source), tac_opt.folder / "placed.tflite", 0
    limit = int(before.head * random.Random(seed).uniform(0.2, 1))
    for flag in (["--objective=memory"], [f"--max-memory={limit}"]):
        report(flag[0])
        flags = [source, "--config=cortex-m", "--simplify=off", "-o", written, "--report=plan.json"]
        result = tac_opt.attempt(*flags, *flag)
        if least := re.search(r"the least peak within reach is (\d+) bytes", result.stderr):
            assert limit < int(least[1]) <= before.head
            limit = int(least[1])
            result = tac_opt.attempt(*flags, f"--max-memory={limit}")
        assert result.returncode == 0, result.stderr
        plan, after = json.loads((tac_opt.folder / "plan.json").read_text()), arena_of(written)
        assert after.head == plan["peak_bytes"]
        assert sum(after) <= sum(before) if "objective" in flag[0] else after.head <= limit
        assert_same_bits(source, written, plan["memory"]["arena_bytes"])
        compared += 1
    return compared


@pytest.mark.filterwarnings("ignore")
def test_less_memory_keeps_the_bits(tac_opt):
    check_seeds(functools.partial(judge, tac_opt), 60)
