"""A resource variable gets one scale for all its reads and writes, or stays float for a reason."""

import json

import numpy as np
import pytest
from stateful_runs import compile_again, ops_of, quantize, snr_on_litert, snr_on_micro

import tac_opt as runtime
from tac_opt.model_builder import Model, table

WIDTH, TAPS = 8, 6
ROW = [1, WIDTH]


def handle(graph, name="state"):
    options = table("VarHandleOptions", sharedName=name)
    return graph.op("var_handle", options=options, shape=[], dtype="resource")


def with_variable(initial):
    model = Model()
    init = model.subgraph("init")
    init.operator("assign_variable", [handle(init), init.constant(initial)], [])
    model.main.operator("call_once", [], [], table("CallOnceOptions", initSubgraphIndex=1))
    return model


def dense(graph, x, name, scale=1.0):
    rows, columns = graph.shape(x)
    weights = scale * np.random.default_rng(x).normal(0, columns**-0.5, (WIDTH, columns))
    operands = x, graph.constant(weights), graph.constant(np.zeros(WIDTH))
    options = table("FullyConnectedOptions")
    return graph.op("fully_connected", *operands, options=options, shape=[rows, WIDTH], name=name)


def arithmetic(graph, kind, x, y, **result):
    return graph.op(kind, x, y, options=table(f"{kind.title()}Options"), **result)


def push(graph, line, frame):
    """Appends the frame to a delay line, and returns the window that ends in it."""
    past = graph.op("read_variable", line, shape=[1, (TAPS - 1) * WIDTH], name="past")
    options = table("ConcatenationOptions", axis=1)
    window = graph.op("concatenation", past, frame, options=options, shape=[1, TAPS * WIDTH])
    limits = graph.constant([0, WIDTH], "int32"), graph.constant(graph.shape(past), "int32")
    kept = graph.op("slice", window, *limits, shape=graph.shape(past))
    graph.operator("assign_variable", [line, kept], [])
    return window


def delay_line(initial=0.0):
    model = with_variable(np.full((1, (TAPS - 1) * WIDTH), initial))
    graph = model.main
    frame = dense(graph, graph.input(ROW, name="x"), "frame")
    graph.returns(dense(graph, push(graph, handle(graph), frame), "y"), signature="step")
    return model


def recurrence(update, initial=0.0):
    """`update` makes the variable's next value from its last one and the input."""
    model = with_variable(np.full(ROW, initial))
    graph = model.main
    x, state = graph.input(ROW, name="x"), handle(graph)
    result = update(graph, graph.op("read_variable", state, shape=ROW, name="past"), x)
    graph.operator("assign_variable", [state, result], [])
    graph.returns(dense(graph, arithmetic(graph, "add", result, x), "y"))
    return model


def average(rate, initial=0.0):
    def update(graph, past, x):
        kept = arithmetic(graph, "mul", past, graph.constant([1 - rate]))
        return arithmetic(graph, "add", kept, arithmetic(graph, "mul", x, graph.constant([rate])))

    return recurrence(update, initial)


def rnn():
    def update(graph, past, x):
        both = dense(graph, past, "fed back", 0.5), dense(graph, x, "fed")
        return graph.op("tanh", arithmetic(graph, "add", *both))

    return recurrence(update)


def stream(count=64):
    return np.random.default_rng(0).uniform(-1, 2, (count, *ROW)).astype(np.float32)


def encodings(tac_opt):
    """The encoding of the value of each read and write."""
    accesses = ops_of(tac_opt, "read_variable", "assign_variable")
    return [graph.tensors[(op.outputs or op.inputs)[-1]].encoding for graph, op in accesses]


def stored_type(tac_opt):
    first, *others = encodings(tac_opt)
    assert all(other == first for other in others)
    return first[0]


MODELS = {
    "delay line": delay_line,
    "initial value outside the stream's range": lambda: delay_line(6),
    "average": lambda: average(0.3),
    "rnn": rnn,
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("scheme", "stored"), [("int8", "int8"), ("uint8", "uint8"), ("int16x8", "int16")]
)
def test_a_variable_has_one_scale(tac_opt, name, scheme, stored):
    assert "float" not in quantize(tac_opt, MODELS[name](), stream(), f"--quantize={scheme}")
    assert stored_type(tac_opt) == stored
    assert snr_on_litert(tac_opt, stream()) > 28


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("scheme", ["int8", "int16x8"])
def test_it_runs_on_micro(tac_opt, name, scheme):
    quantize(tac_opt, MODELS[name](), stream(), f"--quantize={scheme}", ranges_only=True)
    assert stored_type(tac_opt) != "float32"
    assert snr_on_micro(tac_opt, stream()) > 28


@pytest.mark.parametrize("scheme", ["int8", "int16x8"])
def test_a_delay_line_never_requantizes(tac_opt, scheme):
    quantize(tac_opt, delay_line(), stream(), f"--quantize={scheme}")
    assert [op.kind for _, op in ops_of(tac_opt, "quantize", "dequantize")] == [
        "quantize",
        "dequantize",
    ]


def test_a_read_keeps_its_value_through_a_later_write(tac_opt):
    model = with_variable(np.zeros(ROW))
    graph = model.main
    state = handle(graph)
    before = graph.op("read_variable", state, shape=ROW)
    graph.operator("assign_variable", [state, dense(graph, graph.input(ROW), "frame")], [])
    after = graph.op("read_variable", state, shape=ROW)
    graph.returns(arithmetic(graph, "sub", after, before))
    quantize(tac_opt, model, stream())
    assert stored_type(tac_opt) == "int8"
    assert snr_on_litert(tac_opt, stream()) > 30


def test_signatures_share_the_scale(tac_opt, tmp_path):
    model = delay_line()
    other = model.subgraph("other")
    frame = dense(other, other.input(ROW), "louder", 1.5)
    other.returns(dense(other, push(other, handle(other), frame), "z"), signature="other")
    data = tmp_path / "d.npz"
    np.savez(data, **{"step/input0": stream(), "other/input0": stream()[::-1]})
    quantize(tac_opt, model, data)
    assert (stored_type(tac_opt), len(encodings(tac_opt))) == ("int8", 5)
    result = runtime.verify(tmp_path / "m.tflite", tmp_path / "out.tflite", data, layers=False)
    assert result.min_snr_db > 28


def branching(threshold):
    """Each branch gets the handle as an argument, and pushes a frame of its own."""
    model = with_variable(np.zeros((1, (TAPS - 1) * WIDTH)))
    for name in ("then", "else"):
        body = model.subgraph(name)
        line, x = body.input([], "resource"), body.input(ROW)
        body.returns(dense(body, push(body, line, dense(body, x, f"{name}/frame")), f"{name}/y"))
    graph = model.main
    x = graph.input(ROW, name="x")
    limits = graph.constant([0, 0], "int32"), graph.constant([1, 1], "int32")
    first = graph.op("slice", x, *limits, shape=[1, 1])
    is_high = graph.op("greater", first, graph.constant([threshold]), dtype="bool")
    options = table("IfOptions", thenSubgraphIndex=2, elseSubgraphIndex=3)
    graph.returns(graph.op("if", is_high, handle(graph), x, options=options, shape=ROW))
    return model


def test_bodies_share_the_scale(tac_opt):
    quantize(tac_opt, branching(0.5), stream(), "--quantize=int8", "--keep-float-op=greater,slice")
    assert (stored_type(tac_opt), len(encodings(tac_opt))) == ("int8", 5)
    assert snr_on_litert(tac_opt, stream()) > 28


def test_a_write_that_no_sample_reached_keeps_it_float(tac_opt):
    log = quantize(tac_opt, branching(5), stream())
    assert "no range is known for a value that is written to its variable" in log
    assert stored_type(tac_opt) == "float32"


def test_a_variable_that_was_always_zero_stays_float(tac_opt):
    def update(graph, _, x):
        return graph.op("relu", arithmetic(graph, "sub", x, graph.constant([5])))

    log = quantize(tac_opt, recurrence(update), stream(), "--quantize=int8", "--simplify=off")
    assert "its variable was nearly zero in every calibration sample" in log
    assert stored_type(tac_opt) == "float32"


def test_a_running_sum_stays_float(tac_opt):
    model = recurrence(lambda graph, past, x: arithmetic(graph, "add", past, x))
    assert "its variable is a running sum" in quantize(tac_opt, model, stream(8))
    assert stored_type(tac_opt) == "float32"


@pytest.mark.parametrize("increment", ["one", "a fraction", "an event"])
def test_a_counter_runs_on_past_its_samples(tac_opt, increment):
    model = with_variable(np.zeros(ROW))
    graph = model.main
    x, state = graph.input(ROW, name="x"), handle(graph)
    step = graph.constant([0.3 if increment == "a fraction" else 1])
    if increment == "an event":
        step = graph.op("cast", graph.op("greater", x, graph.constant([-2]), dtype="bool"))
    count = arithmetic(graph, "add", graph.op("read_variable", state, shape=ROW), step)
    graph.operator("assign_variable", [state, count], [])
    graph.returns(count, dense(graph, x, "y"))
    quantize(tac_opt, model, stream(8))
    assert stored_type(tac_opt) == "float32"
    assert snr_on_litert(tac_opt, np.tile(stream(8), (20, 1, 1))) > 30


def test_changes_under_a_step_are_not_rounded_away(tac_opt):
    log = quantize(tac_opt, average(0.002, initial=2), stream(600))
    assert "changes so little in one call" in log
    assert stored_type(tac_opt) == "float32"
    assert snr_on_litert(tac_opt, stream(600)) > 30
    compile_again(tac_opt, "--quantize=int16x8")
    assert stored_type(tac_opt) == "int16"
    assert snr_on_litert(tac_opt, stream(600)) > 30


@pytest.mark.parametrize(("name", "stored"), [("delay line", "int8"), ("average", "float32")])
def test_only_feedback_needs_the_recorded_change(tac_opt, name, stored):
    quantize(tac_opt, MODELS[name](), stream())
    path = tac_opt.folder / "ranges.json"
    content = json.loads(path.read_text())
    for op in (op for graph in content["subgraphs"] for op in graph["ops"]):
        op.pop("change", None)
    path.write_text(json.dumps(content))
    log = compile_again(tac_opt)
    assert stored_type(tac_opt) == stored
    assert ("has not recorded how its variable changes" in log) == (stored == "float32")


@pytest.mark.parametrize(
    ("flag", "stored"),
    [
        ("--keep-float=past", "float32"),
        ("--keep-float-op=assign_variable", "float32"),
        ("--scheme=past=float", "float32"),
        ("--scheme=past|frame=int16x8", "int16"),
    ],
)
def test_a_flag_for_one_access_holds_for_all(tac_opt, flag, stored):
    quantize(tac_opt, delay_line(), stream(), "--quantize=int8", flag)
    assert stored_type(tac_opt) == stored
    assert snr_on_litert(tac_opt, stream()) > 28


@pytest.mark.parametrize("name", ["delay line", "rnn"])
@pytest.mark.parametrize("floor", [36, 42, 60])
def test_the_floor_widens_all_accesses_together(tac_opt, name, floor):
    quantize(tac_opt, MODELS[name](), stream(), "--quantize=int8", f"--min-snr={floor}")
    assert stored_type(tac_opt) != "int8" or floor < 60
    assert snr_on_litert(tac_opt, stream()) > floor - 1


@pytest.mark.parametrize(("read_us", "stored"), [(1, "int8"), (5000, "float32")])
def test_the_solver_gives_all_accesses_one_format(tac_opt, read_us, stored):
    """A write is always cheaper in integers, and a read may be far dearer."""
    costs = {"default": {"fixed_us": 10}}
    costs["ops"] = {
        "fully_connected": {"fixed_us": 500, "precisions": {"i8": {"fixed_us": 10}}},
        "assign_variable": {"fixed_us": 100, "precisions": {"i8": {"fixed_us": 1}}},
        "read_variable": {"fixed_us": 1, "precisions": {"i8": {"fixed_us": read_us}}},
    }
    system = {"host": "CPU", "devices": [{"name": "CPU", "target": "cpu", "cost_model": costs}]}
    quantize(tac_opt, delay_line(), stream(), tac_opt.config(system), "--precision=auto")
    assert stored_type(tac_opt) == stored
    assert snr_on_litert(tac_opt, stream()) > 28
