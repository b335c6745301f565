"""Quantizes a model that has state, and compares it with its source over a stream."""

import numpy as np
import pytest

import tac_opt as runtime
from tac_opt.litert import KERNELS, load
from tac_opt.runtimes.model import Model


def quantize(tac_opt, model, samples, *flags, **calibration):
    """Writes m.tflite and out.tflite, and returns the messages."""
    source = model.save(tac_opt.folder / "m.tflite")
    runtime.calibrate(source, samples, tac_opt.folder / "ranges.json", **calibration)
    return compile_again(tac_opt, *flags)


def compile_again(tac_opt, *flags):
    flags = flags or ("--quantize=int8",)
    done = tac_opt("m.tflite", *flags, "--calibration=ranges.json", "-o", "out.tflite")
    return done.stderr + done.stdout


def ops_of(tac_opt, *kinds):
    """The ops of those kinds in out.tflite, each with its subgraph."""
    graphs = Model(tac_opt.folder / "out.tflite", trusted=True).graphs
    return [(graph, op) for graph in graphs for op in graph.ops if op.kind in kinds]


def decibels(expected, actual):
    error = np.square(np.ravel(actual) - np.ravel(expected)).sum()
    return 10 * np.log10(np.square(expected).sum() / error) if error else np.inf


def outputs_of(path, kernels, samples):
    """Each output over all the samples. Inputs and outputs must be float."""
    loaded = load(kernels, model_path=str(path))
    loaded.allocate_tensors()
    rows = []
    for sample in samples:
        loaded.set_tensor(loaded.get_input_details()[0]["index"], sample)
        loaded.invoke()
        rows.append([loaded.get_tensor(own["index"]) for own in loaded.get_output_details()])
    return [np.stack(column) for column in zip(*rows, strict=True)]


def snr_on_litert(tac_opt, samples):
    """The worst of every output and kernel set, with the samples as one stream."""
    expected = outputs_of(tac_opt.folder / "m.tflite", "optimized", samples)
    return min(
        decibels(*pair)
        for kernels in KERNELS
        for pair in zip(
            expected,
            outputs_of(tac_opt.folder / "out.tflite", kernels, samples),
            strict=True,
        )
    )


def snr_on_micro(tac_opt, samples):
    """The same for the first output on TFLite Micro."""
    micro = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    loaded = micro.Interpreter.from_file(str(tac_opt.folder / "out.tflite"), arena_size=1 << 20)
    rows = []
    for sample in samples:
        loaded.set_input(sample, 0)
        loaded.invoke()
        rows.append(loaded.get_output(0).copy())
    expected = outputs_of(tac_opt.folder / "m.tflite", "optimized", samples)
    return decibels(expected[0], rows)
