"""--input-shape: each tensor's type is what the runtime computes for the resized source."""

import json
import subprocess

import numpy as np
import pytest
from contents import unpack
from graphs import chain, counter

from tac_opt import litert
from tac_opt.model_builder import Model, table


def run(path, shape, kernels="optimized", *, resize):
    interpreter = litert.load(kernels, model_path=str(path))
    [detail] = interpreter.get_input_details()
    if resize:
        interpreter.resize_tensor_input(detail["index"], shape)
    interpreter.allocate_tensors()
    values = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    interpreter.set_tensor(detail["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def signature_of(tensor):
    return list(tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature)


@pytest.fixture
def fixed(tac_opt, tmp_path):
    """Checks the model against its resized source, and returns its outputs' stated shapes."""

    def check(model, shape):
        source, output = model.save(tmp_path / "model.tflite"), tmp_path / "fixed.tflite"
        tac_opt(source, "--input-shape=x=" + "x".join(map(str, shape)), "-o", output)
        for kernels in litert.KERNELS:
            expected = run(source, shape, kernels, resize=True)
            for own, other in zip(run(output, shape, kernels, resize=False), expected, strict=True):
                np.testing.assert_allclose(own, other, rtol=1e-5, atol=1e-6, strict=True)
        graph = unpack(output).subgraphs[0]
        stated = [signature_of(graph.tensors[index]) for index in graph.outputs]
        for sizes, actual in zip(stated, expected, strict=True):
            assert all(size in (-1, true) for size, true in zip(sizes, actual.shape, strict=True))
        return stated

    return check


def ints(graph, values):
    return graph.constant(values, "int32")


def dimension(graph, tensor, axis):
    shape = graph.op("shape", tensor, shape=[4], dtype="int32", options=shape_options())
    bounds = [ints(graph, [value]) for value in (axis, axis + 1, 1)]
    options = table("StridedSliceOptions", shrinkAxisMask=1)
    return graph.op("strided_slice", shape, *bounds, shape=[], dtype="int32", options=options)


def shape_options():
    return table("ShapeOptions", outType=litert.schema.TensorType.INT32)


def pack(graph, *scalars):
    options = table("PackOptions", valuesCount=len(scalars))
    return graph.op("pack", *scalars, shape=[len(scalars)], dtype="int32", options=options)


def strided(begin, end, strides, **masks):
    def build(graph, x):
        bounds = [ints(graph, values) for values in (begin, end, strides)]
        return graph.op("strided_slice", x, *bounds, options=table("StridedSliceOptions", **masks))

    return build


def flatten_by_shape(graph, x):
    area = graph.op("mul", dimension(graph, x, 1), dimension(graph, x, 2), dtype="int32")
    return graph.op("reshape", x, pack(graph, dimension(graph, x, 0), area, ints(graph, -1)))


def upsample_by_shape(graph, x):
    size = graph.op("cast", pack(graph, dimension(graph, x, 1), dimension(graph, x, 2)))
    size = graph.op("cast", graph.op("mul", size, graph.constant(1.5)), dtype="int32")
    return graph.op("resize_bilinear", x, size, options=table("ResizeBilinearOptions"))


def positions(graph, x):
    steps = graph.op("range", ints(graph, 0), dimension(graph, x, 2), ints(graph, 3), dtype="int32")
    on, off = graph.constant(1), graph.constant(0)
    options = table("OneHotOptions", axis=-1)
    return graph.op("one_hot", steps, dimension(graph, x, 1), on, off, options=options)


def blocks(graph, x):
    block = ints(graph, [2, 2])
    batches = graph.op("space_to_batch_nd", x, block, ints(graph, [[1, 1], [0, 2]]))
    return graph.op("batch_to_space_nd", batches, block, ints(graph, [[0, 1], [0, 0]]))


def top_two(graph, x):
    results = [graph.tensor([1, 4, 4, 2]), graph.tensor([1, 4, 4, 2], "int32")]
    graph.operator("topk_v2", [x, ints(graph, 2)], results)
    return results[0]


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (flatten_by_shape, [3, 60, 8]),
        (upsample_by_shape, [3, 9, 15, 8]),
        (positions, [4, 6]),
        (blocks, [3, 7, 12, 8]),
        (top_two, [3, 6, 10, 2]),
        (
            lambda g, x: g.op("reshape", x, options=table("ReshapeOptions", newShape=[-1, 8])),
            [180, 8],
        ),
        (lambda g, x: g.op("gather_nd", x, ints(g, [[0, 1]])), [1, 10, 8]),
        (strided([0, 1, -1], [0, 99, 0], [1, 2, -3], beginMask=1, endMask=5), [3, 3, 4, 8]),
        (
            strided(
                [0, 0, 2], [0, 0, 3], [1, 1, 1], ellipsisMask=1, newAxisMask=2, shrinkAxisMask=4
            ),
            [3, 6, 10, 1],
        ),
        (
            lambda g, x: g.op("where", g.op("less", x, g.constant(0), dtype="bool"), dtype="int64"),
            [-1, 4],
        ),
    ],
)
def test_sizes_that_follow(fixed, build, expected):
    model = Model()
    model.main.returns(build(model.main, model.main.input([1, 4, 4, 8], name="x")))
    assert fixed(model, [3, 6, 10, 8]) == [expected]


def growing_loop(limit):
    """Doubles the rows of its input on each trip."""
    model = Model()
    graph, condition, body = model.main, model.subgraph("condition"), model.subgraph("body")
    count, x = condition.input([1]), condition.input([1, 2], shapeSignature=[-1, 2])
    condition.returns(condition.op("less", count, limit(condition, x), dtype="bool"))
    count, x = body.input([1]), body.input([1, 2], shapeSignature=[-1, 2])
    options = table("ConcatenationOptions", axis=0)
    doubled = body.op("concatenation", x, x, options=options, shapeSignature=[-1, 2])
    body.returns(body.op("add", count, body.constant([1])), doubled)
    results = [graph.tensor([1]), graph.tensor([1, 2], shapeSignature=[-1, 2])]
    options = table("WhileOptions", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    graph.operator("while", [graph.constant([0]), graph.input([1, 2], name="x")], results, options)
    graph.returns(graph.op("abs", results[1], shapeSignature=[-1, 2]))
    return model


def test_loop_with_a_known_number_of_trips(fixed):
    assert fixed(growing_loop(lambda graph, x: graph.constant([2])), [3, 5]) == [[12, 5]]


def test_loop_that_depends_on_the_data(fixed):
    def largest(graph, x):
        return graph.op("reduce_max", x, ints(graph, [0, 1]), shape=[])

    assert fixed(growing_loop(largest), [3, 5]) == [[-1, 5]]


def test_body_that_is_run_at_two_sizes(fixed, tmp_path):
    model = Model()
    graph, body = model.main, model.subgraph("body")
    body.returns(body.op("neg", body.input([1, 2])))
    options = table("IfOptions", thenSubgraphIndex=body.index, elseSubgraphIndex=body.index)
    operands = graph.input([1, 2], name="x"), graph.constant([[1, 2]])
    true = graph.constant([True], "bool")
    graph.returns(*(graph.op("if", true, x, options=options, shape=[1, 2]) for x in operands))
    assert fixed(model, [3, 2]) == [[3, 2], [1, 2]]
    written = unpack(tmp_path / "fixed.tflite").subgraphs[1]
    assert [signature_of(tensor) for tensor in written.tensors] == [[-1, 2], [-1, 2]]


def test_result_of_a_custom_op_becomes_dynamic(tac_opt, tmp_path):
    source = chain("Mystery", "neg").save(tmp_path / "model.tflite")
    assert "?" not in tac_opt(source, "--input-shape=x=1x8x8x8").stdout
    result = tac_opt(source, "--input-shape=x=4x8x8x8")
    assert "(tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>" in result.stdout
    assert "Mystery cannot be inferred" in result.stderr


def test_costs_are_those_of_a_model_of_that_size(tac_opt, tmp_path):
    small = chain("conv_2d", "relu", side=8).save(tmp_path / "small.tflite")
    large = chain("conv_2d", "relu", side=64).save(tmp_path / "large.tflite")
    expected = tac_opt.plan(large, "pixel4")["total_us"]
    assert tac_opt.plan(small, "pixel4")["total_us"] < expected
    assert tac_opt.plan(small, "pixel4", "--input-shape=x=1x64x64x8")["total_us"] == expected
    study = ["tac-study", "compare", small, "--config=pixel4", "--input-shape=x=1x64x64x8"]
    subprocess.run([*study, "-o", "study.json"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "study.json").read_text())["rows"][0]["total_us"] == expected


def two_inputs():
    model = Model()
    graph = model.main
    inputs = graph.input([1, 2], name="a=b:0"), graph.input([1, 2], name="")
    joined = graph.op(
        "concatenation",
        *inputs,
        options=table("ConcatenationOptions", axis=1),
        shape=[1, 4],
        name="joined",
    )
    graph.returns(joined, signature="main")
    return model


def test_names_and_the_mark_on_fixed_inputs(tac_opt, tmp_path):
    source = two_inputs().save(tmp_path / "model.tflite")
    tac_opt(source, "--input-shape=a=b:0=1x5", "-o", "first.mlir")
    assert tac_opt("first.mlir").stdout.count("tac.fixed_shape") == 1
    text = tac_opt("first.mlir", "--input-shape=input1=1x3", "--input-shape=input0=1x5").stdout
    assert text.count("tac.fixed_shape") == 2
    assert "-> tensor<1x8xf32>" in text
    assert "already fixed at 1x5" in tac_opt.fails("first.mlir", "--input-shape=input0=1x6")


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (["y=1x2"], "no input 'y'; its inputs are named 'input0', 'input1', 'a=b:0'"),
        (["1x2"], "as in input0=1x224x224x3"),
        (["input0=1x2x3"], "the input is 1x2; give 2 sizes"),
        (["input0=1,2"], "'1,2' is not a size"),
        (["input0=1x"], "'' is not a size"),
        (["input0=0x2"], "'0' is not a size"),
        (["input0=-1x2"], "'-1' is not a size"),
        (["input0=1x4294967298"], "is not a size"),
        (["input0=1x2", "a=b:0=1x3"], "also given the shape 1x2"),
        (["input0=4x2"], "at 'joined': the model cannot run at the given input shapes"),
    ],
)
def test_refusal(tac_opt, tmp_path, shapes, message):
    source = two_inputs().save(tmp_path / "model.tflite")
    flags = [f"--input-shape={shape}" for shape in shapes]
    assert message in tac_opt.fails(source, *flags, "-o", "out.tflite")


def test_name_that_two_signatures_have(tac_opt, tmp_path):
    model = Model()
    for graph in (model.main, model.subgraph("other")):
        name = graph.root.name
        graph.returns(graph.op("neg", graph.input([1], name=f"{name}:0")), signature=name)
    source = model.save(tmp_path / "model.tflite")
    assert "'main:0', 'other:0'" in tac_opt.fails(source, "--input-shape=input0=2")
    assert tac_opt(source, "--input-shape=other:0=2").stdout.count("tac.fixed_shape") == 1


def test_variable_that_cannot_hold_the_new_size(tac_opt, tmp_path):
    model = counter()
    tensor = model.main.root.tensors[model.main.root.inputs[0]]
    tensor.name, tensor.shape = "x", [1, 2]
    source = model.save(tmp_path / "model.tflite")
    assert "would be assigned 3x2" in tac_opt.fails(source, "--input-shape=x=3x2")


def test_size_that_overflows(tac_opt, tmp_path):
    source = chain("neg").save(tmp_path / "model.tflite")
    assert "overflows" in tac_opt.fails(source, "--input-shape=x=" + "x".join(["2000000000"] * 4))
