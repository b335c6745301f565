"""Runs models on TFLite Micro."""

import numpy as np
from tflite_micro.python.tflite_micro import runtime

from tac_opt.runtimes.model import Model


def random_inputs(path, count=2):
    """Returns the stored values of every input, for each of some calls."""
    graph, rng = Model(path, trusted=True).graphs[0], np.random.default_rng(0)

    def draw(tensor):
        if tensor.type.startswith("float"):
            return rng.uniform(-1, 1, tensor.shape).astype(tensor.type)
        ends = (-128, 128) if tensor.is_quantized else (0, 2)
        return rng.integers(*ends, tensor.shape).astype(tensor.type)

    return [[draw(graph.tensors[index]) for index in graph.inputs] for _ in range(count)]


def outputs_on_micro(path, calls, arena_bytes=1 << 26):
    """Returns the outputs of each call in turn."""
    micro = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=arena_bytes)
    count, outputs = len(Model(path, trusted=True).graphs[0].outputs), []
    for inputs in calls:
        for position, values in enumerate(inputs):
            micro.set_input(values, position)
        assert micro.invoke() == 0
        outputs += [np.array(micro.get_output(position)) for position in range(count)]
    return outputs


def assert_same_bits(source, written, arena_bytes=1 << 26):
    calls = random_inputs(source)
    expected, got = outputs_on_micro(source, calls), outputs_on_micro(written, calls, arena_bytes)
    assert [(a.shape, a.tobytes()) for a in got] == [(a.shape, a.tobytes()) for a in expected]
