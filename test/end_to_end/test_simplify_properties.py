"""Random models give the same results when simplified, on every kernel set and at other sizes."""

import functools
import random

import numpy as np
import pytest
from property_runs import SOURCE, check_seeds
from random_exports import random_export
from resized import other_shapes, results_at
from test_kernel_properties import MICRO, SYSTEMS, interface_of

import tac_opt as runtime
from tac_opt.litert import KERNELS


def are_close(expected, got, is_exact=False):
    def is_close(old, new):
        if old.shape != new.shape or old.dtype != new.dtype:
            return False
        if is_exact:
            return np.array_equal(old, new)
        return np.allclose(new, old, rtol=0, atol=1e-4 * max(np.abs(old).max(initial=0), 1))

    return all(map(is_close, expected, got))


def judge(tac_opt, seed, report):
    rng = random.Random(seed)
    model, samples = random_export(seed)
    shape = list(samples.shape[1:])
    source = model.save(tac_opt.folder / "source.tflite")
    results = results_at(source, "optimized", shape)
    if results is None or not all(np.isfinite(result).all() for result in results):
        return 0
    # A model of integer ops must keep its bits.
    is_exact = False
    if rng.random() < 0.3:
        runtime.calibrate(source, list(samples), tac_opt.folder / "ranges.json", progress=False)
        flags = [f"--quantize={rng.choice(['int8', 'int8', 'uint8', 'int16x8'])}", "--simplify=off"]
        done = tac_opt.attempt(source, *flags, "--calibration=ranges.json", "-o", "integer.tflite")
        if done.returncode == 0 and "float" not in done.stderr:
            source, is_exact = tac_opt.folder / "integer.tflite", True

    flags = rng.choice([["--simplify=on"]] * 3 + [[f"--config={rng.choice(SYSTEMS[:-1])}"]])
    others = other_shapes(shape)
    shapes = [shape, [2, *shape[1:]], *rng.sample(others, min(len(others), 3))]
    if rng.random() < 0.3:
        flags, shapes = [*flags, f"--input-shape=t0={'x'.join(map(str, shape))}"], [shape]
    report(f"tac-opt {flags}")
    result = tac_opt.attempt(source, *flags, "-o", "out.tflite")
    # That host cannot resize, and lacks many kernels.
    if MICRO in flags:
        shapes = [shape]
        if "no device can run" in result.stderr:
            return 0
    assert result.returncode == 0, result.stderr
    written = tac_opt.folder / "out.tflite"
    assert interface_of(written) == interface_of(source)

    compared = 0
    for other in shapes:
        report(SOURCE)
        expected = {kernels: results_at(source, kernels, other) for kernels in KERNELS}
        # The promise is about sizes at which the source has one result.
        if None in expected.values() or not all(
            [x.shape for x in own] == [x.shape for x in expected["reference"]]
            and (is_exact or are_close(expected["reference"], own))
            for own in expected.values()
        ):
            continue
        for kernels in KERNELS:
            report(f"{flags} on {kernels} at {other}")
            got = results_at(written, kernels, other)
            assert got is not None or other[1:] != shape[1:], "it does not run"
            assert got is None or are_close(expected[kernels], got, is_exact)
            compared += 1
    return compared


@pytest.mark.filterwarnings("ignore")
def test_simplified_models_compute_what_their_sources_do(tac_opt):
    check_seeds(functools.partial(judge, tac_opt), 250)
