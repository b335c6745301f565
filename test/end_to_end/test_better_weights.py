"""4-bit weights, tables, and what calibration's statistics do for the weights."""

import numpy as np
import pytest
from hard_models import (
    RELU,
    RNG,
    TOKENS,
    VOCABULARY,
    WIDTH,
    Bench,
    dense,
    normal_samples,
    perceptron,
    token_samples,
    transformer,
    weights,
)

import tac_opt as runtime
from tac_opt.litert import DEFAULT_KERNELS, load, schema
from tac_opt.model_builder import Model, table

SCHEMES = ["int8", "uint8", "int16x8", "dynamic", "weight-only", "int4", "fp16"]
OFF = "--min-snr=off"


def correlated(seed):
    """Most of the energy lies in 6 of the 64 directions."""
    mixing = np.vstack([RNG(0).normal(0, 0.4, (6, WIDTH)), 0.1 * np.eye(WIDTH)])
    return normal_samples(seed, mixing=mixing, count=64)


def test_int4_weights_are_in_blocks_that_xnnpack_runs(tac_opt):
    bench = Bench(tac_opt, perceptron(256, 128, 64), lambda seed: normal_samples(seed, 256))
    bench.compile("--quantize=int4", calibrated=False)
    assert bench.kinds == ["fully_connected"] * 2
    stored = bench.graph.tensors[bench.graph.ops[0].inputs[1]].table
    assert stored.quantization.details.blockSize == 32
    assert bench.share_of_size() < 0.16
    assert bench.snr() > 17.5
    interpreter = load("xnnpack", model_path=str(bench.folder / "out.tflite"))
    interpreter.allocate_tensors()
    delegate = interpreter._get_ops_details()[-1]
    assert delegate["op_name"] == "DELEGATE"
    assert list(delegate["outputs"]) == bench.graph.outputs


def test_rows_that_do_not_divide_into_blocks_get_8_bits(tac_opt):
    bench = Bench(tac_opt, perceptron(WIDTH, 50, 64), normal_samples)
    bench.compile("--quantize=int4", OFF)
    assert [stored for _, stored in bench.layer_types().values()] == ["int4", "int8"]


@pytest.mark.parametrize("scheme", ["weight-only", "int4"])
def test_error_compensation_gains_on_correlated_inputs(tac_opt, scheme):
    bench = Bench(tac_opt, perceptron(WIDTH, 96), correlated)
    compensated = bench.compile(f"--quantize={scheme}", OFF).snr()
    # The prediction allows for data whose correlations differ from those of the samples.
    assert compensated - 10 < bench.expected_snr() < compensated + 1
    assert compensated > bench.without_statistics().compile(f"--quantize={scheme}", OFF).snr() + 6


def test_and_is_not_used_where_the_inputs_are_independent(tac_opt):
    bench = Bench(tac_opt, perceptron(WIDTH, 96), lambda seed: normal_samples(seed, count=64))

    def stored():
        graph = bench.compile("--quantize=dynamic").graph
        return graph.tensors[graph.ops[0].inputs[1]].data.tobytes()

    with_statistics = stored()
    bench.without_statistics()
    assert stored() == with_statistics


def test_large_weights_on_a_quiet_input_are_clipped(tac_opt):
    model, matrix = Model(), weights(RNG(0), 96, WIDTH)
    matrix[:, 0] = 3
    model.main.returns(dense(model.main, model.main.input([16, WIDTH]), matrix))
    spreads = np.diag([1e-5, *np.ones(WIDTH - 1)])
    bench = Bench(tac_opt, model, lambda seed: normal_samples(seed, mixing=spreads))
    clipped = bench.compile("--quantize=weight-only").snr()
    assert clipped > bench.without_statistics().compile("--quantize=weight-only").snr() + 8


@pytest.mark.parametrize(("method", "is_clipped"), [(None, True), ("minmax", False)])
def test_a_rare_outlier_in_data_is_clipped_unless_a_method_is_named(tac_opt, method, is_clipped):
    def with_an_outlier(seed):
        samples = RNG(seed).normal(0, 1, (96, 500, WIDTH)).astype(np.float32)
        samples[-1, 0, 0] = 16
        return list(samples)

    model = Model()
    graph = model.main
    x = graph.input([500, WIDTH])
    twice = graph.op("add", x, x, name="twice")
    graph.returns(graph.op("mul", twice, graph.constant(RNG(0).uniform(1, 2, WIDTH))))
    bench = Bench(tac_opt, model, with_an_outlier, method=method)
    tensors = bench.compile("--quantize=int8", "--simplify=off").graph.tensors
    [step] = next(t for t in tensors if t.name == "twice").table.quantization.scale
    assert (255 * step < 32) == is_clipped


def uneven_relu_network():
    """The channels between the layers differ in size a thousandfold."""
    rng, model = RNG(0), Model()
    graph = model.main
    sizes = np.geomspace(0.03, 30, 96)
    first = sizes[:, None] * weights(rng, 96, WIDTH)
    x = dense(graph, graph.input([16, WIDTH]), first, 0.1 * sizes, RELU, name="hidden")
    graph.returns(dense(graph, x, weights(rng, 32, 96) / sizes, name="out"))
    return model


@pytest.mark.parametrize("scheme", ["int8", "uint8", "dynamic"])
def test_channels_are_equalized_across_a_relu_with_no_more_ops(tac_opt, scheme):
    bench = Bench(tac_opt, uneven_relu_network(), normal_samples)
    assert bench.compile(f"--quantize={scheme}", OFF).snr() > 30
    assert set(bench.kinds) <= {"quantize", "fully_connected", "dequantize"}
    assert bench.without_statistics().compile(f"--quantize={scheme}", OFF).snr() < 15


def pruned_network():
    """Two thirds of the channels between its layers are dead, as weight decay leaves them."""
    rng, model = RNG(0), Model()
    graph = model.main
    x, width = graph.input([16, WIDTH]), WIDTH
    for _ in range(4):
        sizes = np.where(np.arange(96) % 3 == 0, np.geomspace(0.1, 10, 96), 1e-30)
        x = dense(graph, x, sizes[:, None] * weights(rng, 96, width), 0.1 * sizes, RELU)
        width = 96
    graph.returns(dense(graph, x, weights(rng, 32, 96)))
    return model


@pytest.mark.parametrize("scheme", ["int8", "dynamic", "int4"])
def test_dead_channels_do_not_shrink_the_live_ones(tac_opt, scheme):
    bench = Bench(tac_opt, pruned_network(), normal_samples)
    assert bench.compile(f"--quantize={scheme}").snr() > 20
    graph = bench.compile(f"-tac-equalize=scheme={scheme}").graph
    layers = [op for op in graph.ops if op.kind == "fully_connected"]
    for op in layers:
        assert 1e-2 < np.abs(graph.tensors[op.inputs[1]].data.view(np.float32)).max() < 1e2


def test_flags_still_find_an_equalized_layer_by_its_name(tac_opt):
    bench = Bench(tac_opt, uneven_relu_network(), normal_samples)
    bench.compile("--quantize=int8", "--scheme=^hidden$=dynamic")
    assert bench.layer_types()["hidden/equalized"] == ("float32", "int8")


def test_a_relu6_is_not_equalized_across(tac_opt):
    model = uneven_relu_network()
    options = model.main.root.operators[0].builtinOptions
    options.fusedActivationFunction = schema.ActivationFunctionType.RELU6
    bench = Bench(tac_opt, model, normal_samples)
    assert bench.compile("-tac-equalize").snr() == np.inf


def test_outliers_move_from_the_data_into_the_weights(tac_opt):
    sizes = np.ones(WIDTH)
    sizes[:3] = 200

    def with_outliers(seed):
        return [(sample + 2) * sizes for sample in normal_samples(seed)]

    model = Model()
    graph = model.main
    graph.returns(dense(graph, graph.input([16, WIDTH]), weights(RNG(0), 96, WIDTH) / sizes))
    bench = Bench(tac_opt, model, with_outliers)
    assert bench.compile("--quantize=dynamic", OFF).snr() > 38
    assert "mul" in bench.kinds
    assert bench.without_statistics().compile("--quantize=dynamic", OFF).snr() < 15


@pytest.mark.parametrize("lookup", ["embedding_lookup", "gather"])
@pytest.mark.parametrize("scheme", ["int8", "dynamic", "int4"])
def test_equalizing_alone_keeps_the_float_results(tac_opt, scheme, lookup):
    bench = Bench(tac_opt, transformer(lookup=lookup), token_samples)
    before = len(bench.compile().kinds)
    assert bench.compile(f"-tac-equalize=scheme={scheme}").snr() > 85
    assert len(bench.kinds) > before


def table_model(lookup, shape):
    """The rows of its table differ in size a hundredfold."""
    rng, model = RNG(0), Model()
    graph = model.main
    rows = rng.normal(0, 1, (VOCABULARY, WIDTH)) * np.geomspace(0.1, 10, VOCABULARY)[:, None]
    words, ids = graph.constant(rows), graph.input(shape, "int32")
    operands = (ids, words) if lookup == "embedding_lookup" else (words, ids)
    options = table("GatherOptions") if lookup == "gather" else None
    x = graph.op(lookup, *operands, options=options, shape=[*shape, WIDTH], name="rows")
    graph.returns(dense(graph, x, weights(rng, 16, WIDTH)))
    return model


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("lookup", "shape"), [("embedding_lookup", [TOKENS]), ("gather", [2, 12])])
def test_a_table_is_quantized_and_read_directly(tac_opt, scheme, lookup, shape):
    bench = Bench(
        tac_opt,
        table_model(lookup, shape),
        lambda seed: [ids.reshape(shape) for ids in token_samples(seed)],
    )
    graph = bench.compile(f"--quantize={scheme}").graph
    op = next(op for op in graph.ops if op.kind == lookup)
    stored = graph.tensors[op.inputs[lookup == "embedding_lookup"]]
    assert stored.is_constant
    widest = "int16" if lookup == "gather" else "int8"
    assert stored.type == {"uint8": "uint8", "int16x8": widest, "fp16": "float16"}.get(
        scheme, "int8"
    )
    assert bench.snr() > (19 if scheme == "int4" else 24)


def test_a_gather_has_a_scale_for_each_row_at_any_number_of_ids(tac_opt):
    bench = Bench(
        tac_opt,
        table_model("gather", [2, 12]),
        lambda seed: [ids.reshape(2, 12) for ids in token_samples(seed)],
    )
    bench.compile("--quantize=weight-only", calibrated=False)
    smallest_rows = np.arange(15, dtype=np.int32).reshape(3, 5)
    results = []
    for path in (bench.source, bench.folder / "out.tflite"):
        interpreter = load("xnnpack", model_path=str(path))
        index = interpreter.get_input_details()[0]["index"]
        interpreter.resize_tensor_input(index, [3, 5])
        interpreter.allocate_tensors()
        interpreter.set_tensor(index, smallest_rows)
        interpreter.invoke()
        results.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    np.testing.assert_allclose(results[1], results[0], atol=0.02 * abs(results[0]).max())


@pytest.mark.parametrize("lookup", ["embedding_lookup", "gather"])
@pytest.mark.parametrize(
    "flags", [*([f"--quantize={own}", OFF] for own in SCHEMES), ["--quantize=int8"]]
)
def test_tied_weights_are_stored_once(tac_opt, lookup, flags):
    bench = Bench(tac_opt, transformer(lookup=lookup), token_samples)
    tensors = bench.compile(*flags).graph.tensors
    tables = [t for t in tensors if t.is_constant and t.shape == (VOCABULARY, WIDTH)]
    assert len({t.table.buffer for t in tables}) == 1
    assert tables[0].type != "float32"
    for kernels in DEFAULT_KERNELS:
        assert runtime.verify(bench.source, bench.folder / "out.tflite", kernels=kernels).outputs


def test_the_same_files_give_the_same_model(tac_opt):
    bench = Bench(tac_opt, transformer(), token_samples)
    statistics = (bench.folder / "ranges.json.stats").read_bytes()
    first = bench.compile("--quantize=int8").compiler.contents()
    again = Bench(tac_opt, transformer(), token_samples)
    assert (again.folder / "ranges.json.stats").read_bytes() == statistics
    assert again.compile("--quantize=int8").compiler.contents() == first


def test_missing_statistics_are_a_warning_and_damaged_ones_an_error(tac_opt):
    bench = Bench(tac_opt, perceptron(WIDTH, 96), correlated)
    path = bench.folder / "ranges.json.stats"
    content = path.read_bytes()
    assert "is also an input" in tac_opt.fails(
        "in.tflite", "--config=pixel4", "--calibration=ranges.json", f"--overlay={path.name}"
    )
    for damaged in (content[:-16], content[:40] + b"x" + content[41:], b""):
        path.write_bytes(damaged)
        assert "ranges.json.stats: it is damaged, or belongs to" in bench.fails("--quantize=int8")
    path.unlink()
    assert bench.compile("--quantize=int8").snr() > 30
    assert "ranges.json.stats is missing" in bench.log


@pytest.mark.parametrize("key", ["offset", "channels", "sample_rows"])
def test_statistics_beyond_their_file_are_refused(tac_opt, key):
    bench = Bench(tac_opt, perceptron(WIDTH, 96), correlated)
    bench.edit_calibration(lambda c: c["subgraphs"][0]["ops"][0]["statistics"].update({key: 4000}))
    assert "lies beyond the end of the statistics file" in bench.fails("--quantize=int8")


def test_no_written_model_holds_the_measurements(tac_opt):
    Bench(tac_opt, perceptron(WIDTH, 96, 32), correlated)
    text = tac_opt("in.tflite", "--quantize=dynamic", "--calibration=ranges.json").stdout
    assert "fully_connected" in text
    assert not any(word in text for word in ("statistics", "rounding", "tac.accuracy"))


def test_16_bits_leave_room_for_larger_values_than_calibration_saw(tac_opt):
    bench = Bench(tac_opt, perceptron(WIDTH, 96, 32), normal_samples).compile("--quantize=int16x8")
    usual = bench.snr()
    bench.held_out = [2.5 * sample for sample in bench.held_out]
    assert bench.snr() > usual - 1


def test_a_slight_gain_is_not_worth_scaling_up_a_channel_that_was_quiet(tac_opt):
    model = Model()
    graph = model.main
    hidden = dense(graph, graph.input([16, WIDTH]), np.eye(WIDTH), activation=RELU)
    graph.returns(dense(graph, hidden, weights(RNG(0), 32, WIDTH)))
    quiet = np.diag(np.where(np.arange(WIDTH) < 4, 1, 0.1))
    bench = Bench(tac_opt, model, lambda seed: normal_samples(seed, mixing=quiet))
    bench.held_out = [np.roll(sample, 8, axis=1) for sample in bench.held_out]
    assert bench.compile("--quantize=int8").snr() > 25
