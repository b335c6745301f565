"""A fused LSTM gets int8 data and an int16 cell, and is right on every kernel set."""

import json
import math

import numpy as np
import pytest
from stateful_runs import compile_again, ops_of, quantize, snr_on_litert, snr_on_micro

import tac_opt as runtime
from tac_opt.litert import schema
from tac_opt.model_builder import Model, table

KIND = "unidirectional_sequence_lstm"
ACTIVATIONS = schema.ActivationFunctionType
FEATURES, UNITS = 12, 20


def add_lstm(graph, x, *, variant="", time_major=False, gain=1, biases=(0, 1, 0, 0), clip=0):
    """`biases` are the means of those of the input, forget, cell and output gates."""
    rng = np.random.default_rng(x)
    *outer, features = graph.shape(x)

    def weights(*shape, scale=1.0):
        return graph.constant(scale * rng.normal(0, shape[-1] ** -0.5, shape))

    def optional(name, count, *shape):
        return [weights(*shape) if variant == name else -1 for _ in range(count)]

    recurrent = [UNITS] if variant == "diagonal" else [UNITS, UNITS]
    operands = [x, *(weights(UNITS, features) for _ in range(4))]
    operands += [weights(*recurrent, scale=gain) for _ in range(4)]
    operands += optional("peephole", 3, UNITS)
    operands += [graph.constant(rng.normal(mean, 0.2, UNITS)) for mean in biases]
    operands += [*optional("projection", 1, UNITS, UNITS), -1]
    operands += [graph.tensor([outer[time_major], UNITS], isVariable=True) for _ in range(2)]
    operands += [] if variant == "20 operands" else optional("layer norm", 4, UNITS)
    if variant == "coupled":
        operands[1] = operands[5] = operands[12] = -1
    options = table(
        "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=ACTIVATIONS.RELU6 if variant == "relu6" else ACTIVATIONS.TANH,
        timeMajor=time_major,
        cellClip=clip,
        diagonalRecurrentTensors=variant == "diagonal",
    )
    return graph.op(KIND, *operands, options=options, shape=[*outer, UNITS], name=f"lstm{x}")


def network(outer=(1, 8), layers=1, count=24, then=None, **options):
    model = Model()
    graph = model.main
    x = graph.input([*outer, FEATURES], name="x")
    for _ in range(layers):
        x = add_lstm(graph, x, **options)
    graph.returns(graph.op(then, x) if then else x)
    samples = np.random.default_rng(0).uniform(-1, 2, (count, *outer, FEATURES))
    return model, samples.astype(np.float32)


def data_types(tac_opt):
    return [graph.tensors[op.inputs[0]].type for graph, op in ops_of(tac_opt, KIND)]


def recorded(tac_opt):
    return json.loads((tac_opt.folder / "ranges.json").read_text())["subgraphs"][0]["ops"][0]


INTEGER = {
    "batch-major": {"outer": (3, 8)},
    "time-major": {"outer": (8, 3), "time_major": True},
    "stacked": {"layers": 2},
    "one step a call": {"outer": (1, 1), "count": 200},
    "coupled gates": {"variant": "coupled"},
    "20 operands": {"variant": "20 operands"},
    "clipped cell": {"clip": 0.5},
    "small cell": {"biases": (-5, -3, 0, 0)},
    "large cell": {"biases": (3, 3, 0, 0)},
    "lopsided hidden state": {"biases": (0, 0, 3, 0)},
    "before a relu": {"then": "relu"},
}


@pytest.mark.parametrize("snr_on", [snr_on_litert, snr_on_micro])
@pytest.mark.parametrize("name", INTEGER)
def test_integer_lstm_follows_its_source(tac_opt, name, snr_on):
    model, samples = network(**INTEGER[name])
    assert "float" not in quantize(tac_opt, model, samples, ranges_only=True)
    assert set(data_types(tac_opt)) == {"int8"}
    assert snr_on(tac_opt, samples) > 25


def test_tensors_have_the_types_that_the_kernels_need(tac_opt):
    quantize(tac_opt, *network())
    [(graph, op)] = ops_of(tac_opt, KIND)
    operands = [graph.tensors[t] for t in op.operands]
    assert [t.type for t in operands] == ["int8"] * 9 + ["int32"] * 4 + ["int8", "int16"]
    hidden, cell = operands[-2:]
    assert hidden.table.isVariable
    assert cell.table.isVariable
    assert math.log2(cell.table.quantization.scale[0]) in range(-15, -8)
    inner = [graph.tensors[t] for t in op.table.intermediates]
    assert [t.type for t in inner] == ["float32"] * 4 + ["int8"]
    assert hidden.encoding == inner[-1].encoding == graph.tensors[op.outputs[0]].encoding
    tac_opt("out.tflite", "-tac-verify-scales", "-o", "checked.mlirbc")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"variant": "peephole"}, "an LSTM has no peepholes"),
        ({"variant": "projection"}, "an LSTM has no projection"),
        ({"variant": "layer norm"}, "an LSTM has no layer normalization"),
        ({"variant": "diagonal"}, "no diagonal recurrent weights"),
        ({"variant": "relu6", "clip": 10}, "applies tanh whatever its activation is"),
        ({"biases": (9, 9, 9, 0)}, "its cell grows past 64"),
    ],
)
def test_other_lstms_stay_float(tac_opt, options, reason):
    model, samples = network(**options)
    assert reason in quantize(tac_opt, model, samples)
    assert data_types(tac_opt) == ["float32"]
    assert "int8" not in recorded(tac_opt)["scheme_noise"]
    assert snr_on_litert(tac_opt, samples) > 100


@pytest.mark.parametrize("time_major", [False, True])
def test_the_range_of_the_cell_covers_every_step(tac_opt, time_major):
    """The cell adds up the signs of the inputs, so it rises to 5 and ends at 0."""
    model = Model()
    graph = model.main
    shape = [10, 1, 1] if time_major else [1, 10, 1]
    zero, wide_open = graph.constant([[0]]), graph.constant([40])
    operands = [graph.input(shape), zero, zero, graph.constant([[40]]), *[zero] * 5, -1, -1, -1]
    operands += [wide_open, wide_open, graph.constant([0]), wide_open, -1, -1]
    operands += [graph.tensor([1, 1], isVariable=True) for _ in range(2)]
    options = table(
        "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=ACTIVATIONS.TANH,
        timeMajor=time_major,
    )
    graph.returns(graph.op(KIND, *operands, options=options))
    samples = np.repeat(np.float32([1, -1]), 5).reshape(1, *shape)
    quantize(tac_opt, model, samples)
    assert recorded(tac_opt)["cell_state"] == pytest.approx({"min": 0, "max": 5}, abs=1e-4)
    assert data_types(tac_opt) == ["int8"]
    assert snr_on_litert(tac_opt, samples) > 30


def test_a_file_without_the_cell_leaves_the_op_float(tac_opt):
    model, samples = network()
    quantize(tac_opt, model, samples)
    path = tac_opt.folder / "ranges.json"
    content = json.loads(path.read_text())
    for key in ("cell_state", "scheme_noise"):
        del content["subgraphs"][0]["ops"][0][key]
    path.write_text(json.dumps(content))
    assert "calibration has not recorded the range of its cell" in compile_again(tac_opt)
    assert data_types(tac_opt) == ["float32"]


def test_a_hybrid_lstm_goes_on_to_integers(tac_opt):
    model, samples = network()
    model.save(tac_opt.folder / "float.tflite")
    tac_opt("float.tflite", "--quantize=dynamic", "--min-weight-elements=1", "-o", "m.tflite")
    runtime.calibrate(tac_opt.folder / "m.tflite", samples, tac_opt.folder / "ranges.json")
    compile_again(tac_opt)
    assert data_types(tac_opt) == ["int8"]
    assert snr_on_litert(tac_opt, samples) > 25


def test_the_expected_snr_is_near_the_measured_one(tac_opt):
    model, samples = network(layers=2)
    flags = "--quantize=int8", "--config=litert-cpu", "--report=plan.json"
    quantize(tac_opt, model, samples, *flags)
    expected = json.loads((tac_opt.folder / "plan.json").read_text())["expected_snr_db"]
    assert 0 < snr_on_litert(tac_opt, samples) - expected < 5


@pytest.mark.parametrize("outer", [(1, 8), (1, 1)])
def test_the_floor_widens_an_lstm_that_magnifies_its_errors(tac_opt, outer):
    model, samples = network(outer, count=160 // outer[1], gain=12)
    quantize(tac_opt, model, samples, "--quantize=int8", "--min-snr=off")
    assert data_types(tac_opt) == ["int8"]
    assert snr_on_litert(tac_opt, samples) < 10
    assert "widened" in compile_again(tac_opt).lower()
    assert data_types(tac_opt) == ["float32"]
    assert snr_on_litert(tac_opt, samples) > 20


def test_the_solver_may_choose_integers(tac_opt):
    model, samples = network(layers=2)
    costs = {"default": {"fixed_us": 1}}
    costs["ops"] = {KIND: {"fixed_us": 100, "precisions": {"i8": {"fixed_us": 10}}}}
    system = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": costs}]}
    quantize(tac_opt, model, samples, tac_opt.config(system), "--precision=auto")
    assert data_types(tac_opt) == ["int8", "int8"]
    assert snr_on_litert(tac_opt, samples) > 25
