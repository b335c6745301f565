"""Small models that each show one difficulty of placement."""

import numpy as np

from tac_opt.model_builder import Model, table


def chain(*kinds, side=8):
    """Each op reads the one before, and is named after its kind and position."""
    model = Model()
    graph = model.main
    x = graph.input([1, side, side, 8], name="x")
    for position, kind in enumerate(kinds):
        name = f"{kind}{position}"
        x = convolve(graph, x, name=name) if kind == "conv_2d" else graph.op(kind, x, name=name)
    graph.returns(x)
    return model


def convolve(graph, x, weights=None, **result):
    if weights is None:
        rng = np.random.default_rng(len(graph.root.tensors))
        weights = graph.constant(rng.uniform(-1, 1, (8, 3, 3, 8)))
    options = table("Conv2DOptions", strideW=1, strideH=1)
    return graph.op("conv_2d", x, weights, graph.constant(np.zeros(8)), options=options, **result)


def total_handle(graph):
    options = table("VarHandleOptions", sharedName="total")
    return graph.op("var_handle", options=options, shape=[], dtype="resource")


def with_total(initial):
    """Starts a model whose first op gives the variable "total" its initial value, once."""
    model = Model()
    init = model.subgraph("init")
    init.operator("assign_variable", [total_handle(init), init.constant(initial)], [])
    model.main.operator("call_once", [], [], table("CallOnceOptions", initSubgraphIndex=init.index))
    return model


def counter():
    """Reads a variable, writes it and reads it again, with other ops between."""
    model = with_total([1, 2])
    graph = model.main
    x, total = graph.input([2]), total_handle(graph)
    before = graph.op("read_variable", total, shape=[2])
    graph.operator("assign_variable", [total, graph.op("add", before, x)], [])
    graph.returns(
        graph.op("sub", graph.op("read_variable", total, shape=[2]), graph.op("neg", before))
    )
    return model


def loop():
    """Negates, then squares and scales three times, then takes the absolute value."""
    model = Model()
    graph, condition, body = model.main, model.subgraph("condition"), model.subgraph("body")
    count, _ = condition.input([1], "int32"), condition.input([4])
    condition.returns(condition.op("less", count, condition.constant([3], "int32"), dtype="bool"))
    count, x = body.input([1], "int32"), body.input([4])
    count = body.op("add", count, body.constant([1], "int32"), dtype="int32")
    body.returns(count, body.op("mul", body.op("square", x), body.constant([1.5])))

    operands = [graph.constant([0], "int32"), graph.op("neg", graph.input([4]))]
    results = [graph.tensor([1], "int32"), graph.tensor([4])]
    options = table("WhileOptions", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    graph.operator("while", operands, results, options)
    graph.returns(graph.op("abs", results[1]))
    return model
