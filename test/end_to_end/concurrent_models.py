"""Small models and systems for plans whose devices work at once. Each takes "x" and gives "y"."""

from graphs import total_handle, with_total
from systems import device, system

from tac_opt.model_builder import Model


def twins(**rest):
    """Two equal devices, on which every op takes 100 us."""
    return system(device("B", None, 100), **rest)


def with_b_for(*ops, **rest):
    return system(device("B", ops), **rest)


def chain():
    model = Model()
    graph, sizes = model.main, {"shapeSignature": [-1, 4]}
    x = graph.op("neg", graph.input([1, 4], name="x", **sizes), **sizes)
    graph.returns(graph.op("abs", graph.op("square", x, **sizes), name="y", **sizes))
    return model


def branches(length=1):
    """x * x + (-x), where each branch ends in further ops that keep its value."""
    model = Model()
    graph = model.main
    x = graph.op("reshape", graph.input([1, 4], name="x"), graph.constant([1, 4], "int32"))
    ends = [graph.op("square", x, name="left"), graph.op("neg", x, name="right")]
    for _ in range(length - 1):
        ends = [graph.op("maximum", end, end) for end in ends]
    graph.returns(graph.op("add", *ends, name="y"))
    return model


def counter():
    """Reads a variable, and writes back -(x - total)."""
    model = with_total([[0, 0, 0, 0]])
    graph = model.main
    x, total = graph.input([1, 4], name="x"), total_handle(graph)
    after = graph.op("neg", graph.op("sub", x, graph.op("read_variable", total, shape=[1, 4])))
    graph.operator("assign_variable", [total, after], [])
    graph.returns(graph.op("maximum", after, after, name="y"))
    return model


def lookup():
    model = Model()
    graph = model.main
    indices = graph.op("cast", graph.input([1, 4], name="x"), dtype="int32")
    found = graph.op("gather", graph.constant([0, 10, 20]), indices, shape=[1, 4])
    graph.returns(graph.op("neg", found, name="y"))
    return model


def delay():
    """Gives x - before, and x itself."""
    model = Model()
    graph = model.main
    x, before = graph.input([1, 4], name="x"), graph.input([1, 4], name="before")
    graph.returns(graph.op("sub", x, before, name="y"), x)
    return model


def emit(tac_opt, model, config, *flags, folder="out"):
    """Returns the plan."""
    source = model.save(tac_opt.folder / "m.tflite")
    return tac_opt.plan(source, config, "--rewrites=off", f"--emit-devices={folder}", *flags)
