"""A model with state is calibrated, verified and tuned over a stream, and from fresh state."""

import json
import math

import numpy as np
import pytest
from runtime_command import Runtime

from tac_opt import calibrate, tune, verify
from tac_opt.litert import schema
from tac_opt.model_builder import Model, table

COUNT = 48
ONES = np.ones((COUNT, 1, 1), np.float32)


def handle(graph):
    options = table("VarHandleOptions", sharedName="state")
    return graph.op("var_handle", options=options, shape=[], dtype="resource")


def with_variable(shape=(1, 1)):
    """The variable starts at zero."""
    model = Model()
    init = model.subgraph("init")
    init.operator("assign_variable", [handle(init), init.constant(np.zeros(shape))], [])
    model.main.operator("call_once", [], [], table("CallOnceOptions", initSubgraphIndex=1))
    return model


def accumulate(graph):
    x, total = graph.input([1, 1], name="x"), handle(graph)
    result = graph.op("add", graph.op("read_variable", total, shape=[1, 1]), x, name="total")
    graph.operator("assign_variable", [total, result], [])
    return result


def resource_variable():
    model = with_variable()
    return model, model.main, accumulate(model.main)


def shared_by_signatures():
    """One signature adds to the total, and another reads it."""
    model = with_variable()
    model.main.returns(accumulate(model.main), signature="add")
    reader = model.subgraph("read")
    return model, reader, reader.op("read_variable", handle(reader), shape=[1, 1], name="total")


def with_a_reset_signature():
    model, graph, total = resource_variable()
    reset = model.subgraph("reset")
    reset.operator("assign_variable", [handle(reset), reset.constant([[0]])], [])
    reset.returns(reset.op("neg", reset.constant([1])), signature="reset")
    return model, graph, total


def rnn():
    model = Model()
    graph = model.main
    x, one = graph.input([1, 1], name="x"), graph.constant([[1]])
    operands = x, one, one, graph.constant([0]), graph.tensor([1, 1], isVariable=True)
    return model, graph, graph.op("rnn", *operands, options=table("RNNOptions"), name="total")


def svdf():
    model = Model()
    graph = model.main
    x = graph.input([1, 1], name="x")
    weights = graph.constant([[1]]), graph.constant(np.ones((1, 64))), graph.constant([0])
    operands = x, *weights, graph.tensor([1, 64], isVariable=True)
    options = table("SVDFOptions", rank=1)
    return model, graph, graph.op("svdf", *operands, options=options, name="total")


def lstm():
    """Its gates are wide open and its activation is ReLU, so the cell adds up positive inputs."""
    model = Model()
    graph = model.main
    x, zero, one = graph.input([1, 1], name="x"), graph.constant([[0]]), graph.constant([[1]])
    gate, no_bias = graph.constant([40]), graph.constant([0])
    states = [graph.tensor([1, 1], isVariable=True) for _ in range(2)]
    operands = [x, zero, zero, one, zero, *[zero] * 4, -1, -1, -1, gate, gate, no_bias, gate]
    operands += [-1, -1, *states]
    options = table("LSTMOptions", fusedActivationFunction=schema.ActivationFunctionType.RELU)
    return model, graph, graph.op("lstm", *operands, options=options, name="total")


KINDS = [resource_variable, shared_by_signatures, with_a_reset_signature, rnn, svdf, lstm]


def running_total(kind, path, low=-1e3, high=1e3):
    """Gives the sum of all its inputs so far, clamped to these bounds."""
    model, graph, total = kind()
    total = graph.op("maximum", total, graph.constant([low]), name="raised")
    graph.returns(graph.op("minimum", total, graph.constant([high]), name="cut"), signature="total")
    return model.save(path)


def bounds_of(calibration, name):
    ops = [op for graph in calibration["subgraphs"] for op in graph["ops"]]
    [tensor] = [tensor for op in ops for tensor in op["outputs"] if tensor["name"] == name]
    return pytest.approx((tensor["min"], tensor["max"]), rel=1e-4)


def snr_of(expected, actual):
    return pytest.approx(
        10 * math.log10((expected**2).sum() / ((actual - expected) ** 2).sum()), abs=0.01
    )


@pytest.mark.parametrize("kind", KINDS)
def test_ranges_cover_the_stream_and_fresh_state(tmp_path, kind):
    model = running_total(kind, tmp_path / "m.tflite")
    calibration = calibrate(model, iter([*ONES, [[0.25]]]))
    assert calibration["samples"] == COUNT + 1
    # The stream starts at 1 and rises, so only fresh state gives less.
    assert bounds_of(calibration, "cut") == (0.25, COUNT + 0.25)


@pytest.mark.parametrize(("count", "is_quantized"), [(8, True), (400, False)])
def test_no_scale_serves_a_total_that_outgrows_fresh_state(tac_opt, tmp_path, count, is_quantized):
    model, graph, total = resource_variable()
    graph.returns(total)
    source = model.save(tmp_path / "m.tflite")
    samples = np.random.default_rng(0).random((count, 1, 1), np.float32)
    calibrate(source, samples, tmp_path / "ranges.json")
    log = tac_opt(source, "--quantize=int8", "--calibration=ranges.json", "-o", "out.tflite").stderr
    assert ("quantized 1 op" if is_quantized else "grows so far over a stream") in log
    assert verify(source, tmp_path / "out.tflite", samples, layers=False).min_snr_db > 25


@pytest.mark.parametrize("kernels", ["optimized", "xnnpack"])
@pytest.mark.parametrize("kind", KINDS)
def test_verify_finds_what_saturates_late_in_a_stream(tmp_path, kind, kernels):
    source = running_total(kind, tmp_path / "a.tflite")
    compiled = running_total(kind, tmp_path / "b.tflite", high=40)
    result = verify(source, compiled, iter(ONES), kernels=kernels)
    [output] = [output for output in result.outputs if output.signature == "total"]
    totals = np.arange(1, COUNT + 1)
    assert (output.snr_db, output.state) == (snr_of(totals, np.minimum(totals, 40)), "stream")
    cause, *others = result.layers
    assert (cause.name, cause.own_snr_db) == ("cut", snr_of(totals, np.minimum(totals, 40)))
    assert cause.impact_snr_db == snr_of(totals[-32:], np.minimum(totals[-32:], 40))
    assert {layer.own_snr_db for layer in others} == {math.inf}


@pytest.mark.parametrize("kind", KINDS)
def test_verify_finds_what_is_wrong_only_from_fresh_state(tmp_path, kind):
    source = running_total(kind, tmp_path / "a.tflite")
    compiled = running_total(kind, tmp_path / "b.tflite", low=2)
    result = verify(source, compiled, ONES)
    worst = min(result.outputs, key=lambda output: output.snr_db)
    assert (worst.snr_db, worst.state) == (pytest.approx(0, abs=0.01), "fresh")
    assert result.layers[0].name == "raised"


def test_an_error_that_waits_in_the_state_is_blamed(tmp_path):
    def delay(gain, path):
        model = with_variable((10, 1))
        graph, line = model.main, handle(model.main)
        x = graph.op("mul", graph.input([1, 1]), graph.constant([gain]), name="gain")
        past = graph.op("read_variable", line, shape=[10, 1])
        both = graph.op(
            "concatenation", past, x, options=table("ConcatenationOptions"), shape=[11, 1]
        )

        def rows(start, count):
            limits = graph.constant([start, 0], "int32"), graph.constant([count, 1], "int32")
            return graph.op("slice", both, *limits, shape=[count, 1])

        graph.operator("assign_variable", [line, rows(1, 10)], [])
        graph.returns(rows(0, 1))
        return model.save(path)

    result = verify(delay(1, tmp_path / "a.tflite"), delay(1.1, tmp_path / "b.tflite"))
    assert result.min_snr_db == pytest.approx(20, abs=0.01)
    assert result.layers[0].name == "gain"
    assert result.layers[0].impact_snr_db < 23


def test_a_signature_that_sets_up_the_state_is_called_first(tmp_path):
    model = Model()
    start, step = model.main, model.subgraph("step")
    seed = start.input([1, 1])
    start.operator("assign_variable", [handle(start), seed], [])
    start.returns(start.op("neg", seed), signature="start")
    step.returns(accumulate(step), signature="step")
    np.savez(tmp_path / "d.npz", **{"start/x": [[[100]]], "step/x": ONES})
    path = model.save(tmp_path / "m.tflite")
    assert bounds_of(calibrate(path, tmp_path / "d.npz"), "total") == (101, 100 + COUNT)
    assert verify(path, path, tmp_path / "d.npz").min_snr_db == math.inf


def test_the_commands_take_a_stream_by_default(tac_opt, tmp_path):
    running_total(resource_variable, tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", ONES)
    runtime = Runtime(tmp_path)
    for name, flags in {"stream": [], "short": ["--reset-every=8"]}.items():
        runtime("calibrate", "m.tflite", "d.npy", "-o", "c.json", *flags)
        tac_opt("m.tflite", "--quantize=int8", "--calibration=c.json", "-o", f"{name}.tflite")
    assert verify(tmp_path / "m.tflite", tmp_path / "stream.tflite", ONES).min_snr_db > 20
    message = runtime.fails("verify", "m.tflite", "short.tflite", "d.npy", "--min-snr=10")
    assert "kernels, in a stream" in message
    runtime("verify", "m.tflite", "short.tflite", "d.npy", "--min-snr=30", "--reset-every=8")


@pytest.mark.parametrize("kind", [resource_variable, rnn])
def test_tune_judges_the_stream_as_it_runs_on(tmp_path, kind):
    """The total outgrows the ranges of the samples that calibrate, so no op may be quantized."""
    model, graph, total = kind()
    options = table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", total, graph.constant([[2]]), -1, options=options))
    source, output = model.save(tmp_path / "m.tflite"), tmp_path / "o.tflite"
    costs = {"default": {"fixed_us": 1}}
    costs["ops"] = {"fully_connected": {"fixed_us": 100, "precisions": {"i8": {"fixed_us": 10}}}}
    system = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": costs}]}
    (tmp_path / "system.json").write_text(json.dumps(system))
    arguments = source, ONES, tmp_path / "system.json", output
    assert tune(*arguments, min_snr_db=25, reset_every=8).chosen.quantized_ops > 0
    assert tune(*arguments, min_snr_db=25).chosen.quantized_ops == 0
    assert verify(source, output, ONES).min_snr_db == math.inf
