"""Under a config that names `odml.npu_call`, no builtin op is left to a vendor's plugin."""

import numpy as np
import pytest
import wrapping
from graphs import chain, counter, loop
from programs import BOOL, F32, I32, I64, Program
from systems import device, system
from wrapping import bodies, kinds, read

from tac_opt.litert import KERNELS
from tac_opt.model_builder import Model, affine, table

NPU, CPU = "odml.npu_call", "odml.cpu_call"


def npu(ops, *others):
    return system(device("NPU", ops, composite=NPU), *others)


def assert_binds(model):
    """What LiteRT's vendor flow relies on."""
    indices = range(len(model.subgraphs))
    hidden = {body for index in indices for body in bodies(model, index)}
    for index in set(indices) - hidden:
        assert set(kinds(model, index)) <= {NPU, CPU, "custom"}
    calls = {
        name: [
            op.builtinOptions2.decompositionSubgraphIndex
            for index in indices
            for op, kind in zip(
                model.subgraphs[index].operators or [], kinds(model, index), strict=True
            )
            if kind == name
        ]
        for name in (NPU, CPU)
    }
    assert all(subgraph.operators for subgraph in model.subgraphs)
    assert calls[NPU] == sorted(set(calls[NPU]))
    # Removing the bodies must renumber no subgraph that control flow refers to.
    assert min(calls[NPU] + calls[CPU]) > max(set(indices) - hidden)
    for index in calls[CPU]:
        body = model.subgraphs[index]
        assert not {NPU, CPU, "call_once"} & set(kinds(model, index))
        used = {*listed(body.outputs), *(i for op in body.operators for i in listed(op.inputs))}
        assert {i for op in body.operators for i in listed(op.outputs)} <= used


def listed(indices):
    return [] if indices is None else list(indices)


@pytest.fixture
def wrap(tac_opt):
    def run(*arguments, **options):
        model, log = wrapping.wrap(tac_opt, *arguments, **options)
        assert_binds(model)
        return model, log

    return run


def contents(model, subgraph=0):
    return [kinds(model, body) for body in bodies(model, subgraph)]


def test_other_devices_and_an_unnamed_host_get_cpu_calls(wrap):
    config = npu(["abs"], device("GPU", ["square"]), device("DSP", ["relu"], composite="dsp"))
    model, _ = wrap(chain("neg", "square", "abs", "relu"), config)
    assert kinds(model, 0) == [CPU, CPU, NPU, CPU]
    assert contents(model) == [["neg"], ["square"], ["abs"], ["relu"]]


def test_partition_is_split_around_a_custom_op(tac_opt, tmp_path):
    source = Model()
    graph = source.main
    x = graph.op("neg", graph.op("abs", graph.input([4])))
    weights = graph.op("dequantize", graph.constant([1, 2], "float16"))
    decoded = graph.op("Decode", x, weights, shape=[], hasRank=False)
    graph.returns(graph.op("square", decoded))
    source.save(tmp_path / "in.tflite")
    tac_opt("in.tflite", tac_opt.config(npu(["abs"])), "--composites", "-o", "out.tflite")
    model = read(tmp_path / "out.tflite")
    assert_binds(model)
    assert kinds(model, 0) == [NPU, CPU, "custom", CPU]


def test_custom_op_of_the_npu_is_in_its_call(tac_opt, tmp_path):
    source = Model()
    source.main.returns(source.main.op("Decode", source.main.input([4]), shape=[], hasRank=False))
    source.save(tmp_path / "in.tflite")
    tac_opt("in.tflite", tac_opt.config(npu(["custom"])), "--composites", "-o", "out.tflite")
    assert kinds(read(tmp_path / "out.tflite"), 0) == [NPU]


@pytest.mark.parametrize("ops", [["neg"], ["add"], ["add", "neg", "sub"]])
def test_state_carries_over_between_calls(wrap, ops):
    model, _ = wrap(counter(), npu(ops))
    assert NPU in kinds(model, 0)
    assert contents(model)[0][0] == "tac.call_once"


def test_variable_tensors_stay_in_the_caller(wrap):
    source = Model()
    graph, rng = source.main, np.random.default_rng(0)
    weights = [graph.constant(rng.uniform(-1, 1, shape)) for shape in ([4, 3], [4, 4], [4])]
    x, state = graph.op("abs", graph.input([1, 3])), graph.tensor([1, 4], isVariable=True)
    graph.returns(graph.op("rnn", x, *weights, state, shape=[1, 4], options=table("RNNOptions")))
    # The API that inlines composites loads no model with variable tensors.
    model, _ = wrap(source, npu(["abs"]), inlined=False)
    assert contents(model) == [["abs"], ["rnn"]]


def test_loop_bodies_are_wrapped(wrap):
    model, _ = wrap(loop(), npu(["square", "abs"]))
    assert contents(model) == [["neg", "while", "tac.unused"], ["abs"]]
    assert kinds(model, 1) == [CPU]
    assert sorted(set(kinds(model, 2))) == [CPU, NPU]


def test_empty_subgraph_gets_an_op(wrap):
    source = chain("abs")
    source.subgraph("empty")
    model, _ = wrap(source, npu(["abs"]))
    assert kinds(model, 1) == [CPU]


def test_host_runs_a_loop_that_was_planned_for_the_npu(wrap):
    model, log = wrap(loop(), npu(None))
    assert [kinds(model, index) for index in range(3)] == [[NPU, CPU, NPU], [NPU], [NPU]]
    assert "cannot hold control flow" in log


def shape_of_an_npu_tensor():
    p = Program()
    x = p.op("abs", [p.input([None, 2])], [None, 2])
    filled = p.op("fill", [p.op("shape", [x], [2], I32), p.constant(2, F32)], [None, None])
    return p.text([p.op("maximum", [filled, x], [None, 2])])


@pytest.mark.parametrize("ops", [["abs"], ["fill"], ["shape", "transpose"], ["abs", "shape"]])
def test_computed_shapes_cross_calls(wrap, ops):
    model, log = wrap(shape_of_an_npu_tensor(), npu(ops), shapes=[[[5, 2]]])
    assert NPU in kinds(model, 0)
    assert ("the host runs 1 op on shapes" in log) == (ops == ["abs", "shape"])


def test_sizes_that_depend_on_values_cross_calls(wrap):
    p = Program()
    x = p.input([16])
    chosen = p.op("where", [p.op("greater", [x, p.constant([0], F32)], [16], BOOL)], [None, 1], I64)
    y = p.op("neg", [p.op("gather_nd", [x, chosen], [None])], [None])
    text = p.text([p.op("sum", [y, p.constant([0])], [1], keep_dims=True)])
    model, _ = wrap(text, npu(["greater", "neg"]))
    assert kinds(model, 0) == [NPU, CPU, NPU, CPU]


def test_partition_is_split_where_the_npu_cannot_copy(wrap):
    p = Program()
    x = p.op("abs", [p.input([1, 3])], [1, 3])
    text = p.text([x, p.op("sqrt", [x], [1, 3])])
    model, log = wrap(text, npu(["abs", "sqrt"]), shapes=[[[2, 6]]])
    assert contents(model) == [["abs"], ["sqrt"]]
    assert "1 more call to the NPU" in log


def test_expanded_constants_and_unused_ops_are_wrapped(tac_opt, tmp_path):
    source = Model()
    graph = source.main
    x = graph.input([2])
    stored = [graph.constant([n, 2], "int8", quantization=affine(0.5)) for n in (1, 3)]
    shared, _ = (graph.op("dequantize", constant) for constant in stored)
    graph.op("square", x)
    graph.returns(graph.op("maximum", x, shared), shared)
    config = tac_opt.config(npu(["maximum", "dequantize"]))
    tac_opt(
        source.save(tmp_path / "in.tflite"),
        config,
        "--composites",
        "--simplify=off",
        "-o",
        "out.tflite",
    )
    model = read(tmp_path / "out.tflite")
    assert_binds(model)
    # The source is no reference here: XNNPACK leaves its expanded constant unwritten.
    for kernels in KERNELS:
        for outputs in wrapping.run(tmp_path / "out.tflite", kernels, [[np.float32([0, 3])]] * 2):
            np.testing.assert_array_equal(outputs, [[0.5, 3], [0.5, 1]])
    assert ["dequantize", "maximum"] in contents(model)
    assert any("square" in body for body in contents(model))
    names = [
        model.subgraphs[0].tensors[index].name.decode() for index in model.subgraphs[0].outputs
    ]
    assert names == [graph.root.tensors[index].name for index in graph.root.outputs]


def test_calls_in_the_source_give_way_to_the_plan(wrap, tac_opt, tmp_path):
    wrap(loop(), npu(["square", "abs"]))
    tac_opt("out.tflite", tac_opt.config(npu(["neg"])), "--composites", "-o", "again.tflite")
    model = read(tmp_path / "again.tflite")
    assert_binds(model)
    assert kinds(model, 0) == [NPU, CPU]
    assert contents(model)[0] == ["neg"]
    wrapping.assert_computes_the_same(tmp_path / "in.tflite", tmp_path / "again.tflite")


def test_other_composites_of_the_source_are_kept_inside_a_call(tac_opt, tmp_path):
    norm = system(device("X", ["abs", "square"], composite="odml.norm"))
    wrapping.wrap(tac_opt, chain("neg", "abs", "square"), norm)
    for ops, inside in [(["neg"], ["abs", "square"]), (["square"], [CPU, NPU])]:
        tac_opt("out.tflite", tac_opt.config(npu(ops)), "--composites", "-o", "again.tflite")
        model = read(tmp_path / "again.tflite")
        assert_binds(model)
        assert contents(model)[-1][-1] == "odml.norm"
        assert kinds(model, 1) == inside
        wrapping.assert_computes_the_same(tmp_path / "in.tflite", tmp_path / "again.tflite")


def test_metadata_that_holds_positions_is_left_out(wrap):
    source = chain("neg", "abs")
    source.metadata("model_control_dependencies", bytes([1, 1, 1, 0, 2]))
    source.metadata("OfflineMemoryAllocation", np.int32([1, 1, 3, 0, 2048, 0]).tobytes())
    source.metadata("note", b"kept")
    model, _ = wrap(source, npu(["abs"]))
    assert [entry.name for entry in model.metadata] == [b"note", b"tac_placement"]


def random_numbers(seed):
    source = Model()
    graph = source.main
    options = table("RandomOptions", seed=seed)
    noise = graph.op(
        "random_uniform", graph.constant([4], "int32"), options=options, shape=[4], name="noise"
    )
    graph.returns(graph.op("maximum", noise, graph.input([4])))
    return source


def test_seeded_random_op_is_refused(tac_opt, tmp_path):
    flags = [tac_opt.config(npu(["maximum"])), "--composites", "-o", "out.tflite"]
    message = tac_opt.fails(random_numbers(7).save(tmp_path / "in.tflite"), *flags)
    assert "in.tflite: at 'noise': " in message
    assert "this random_uniform cannot be wrapped" in message
    assert "use --emit-devices" in message

    tac_opt(random_numbers(0).save(tmp_path / "in.tflite"), *flags)
    first, second = wrapping.run(tmp_path / "out.tflite", "optimized", [[np.zeros(4, "f4")]] * 2)
    assert not np.array_equal(first, second)


def blockwise_layer():
    source = Model()
    graph, rng = source.main, np.random.default_rng(0)
    scales = graph.constant(rng.uniform(0.01, 0.1, (4, 2)), "float16")
    blocks = table("BlockwiseQuantization", scales=scales, zeroPoints=-1, blockSize=32)
    quantization = table("QuantizationParameters", details=blocks, detailsType=2)
    packed = source.buffer(rng.bytes(4 * 32))
    weights = graph.tensor([4, 64], "int4", buffer=packed, quantization=quantization)
    x, options = graph.op("abs", graph.input([1, 64])), table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", x, weights, shape=[1, 4], options=options))
    return source


def test_blockwise_weights_are_refused(tac_opt, tmp_path):
    source = blockwise_layer().save(tmp_path / "in.tflite")
    flags = ["--composites", "-o", "out.tflite"]
    message = tac_opt.fails(source, tac_opt.config(npu(["fully_connected"])), *flags)
    assert (
        "this fully_connected cannot be wrapped, as its weights are quantized in blocks" in message
    )
    log = tac_opt(source, tac_opt.config(system(device("X", ["fully_connected"]))), *flags).stderr
    assert (
        "is not wrapped in a composite, because it contains weights that are quantized in blocks"
        in log
    )
