"""What simplifying means for flags, plans, calibration and verify, judged on the real runtime."""

import numpy as np
import pytest
from contents import op_kinds
from graphs import loop
from resized import results_at
from systems import device, system
from test_kernel_properties import outputs_of

import tac_opt as runtime
from tac_opt.litert import KERNELS
from tac_opt.model_builder import Model, table

SHAPE = [1, 8, 6, 6]
SAMPLES = np.random.default_rng(0).normal(0, 1, [8, *SHAPE]).astype(np.float32)
INT8 = ["--quantize=int8", "--calibration=ranges.json"]


def convolve(graph, x, name):
    rng = np.random.default_rng(len(graph.root.tensors))
    weights = graph.constant(rng.normal(0, 0.2, [8, 3, 3, 8]))
    options = table("Conv2DOptions", strideH=1, strideW=1)
    return graph.op("conv_2d", x, weights, graph.constant(np.zeros(8)), options=options, name=name)


def channels_first():
    """Two convolutions between transposes, each with a separate bias and activation."""
    model = Model()
    graph = model.main
    x = graph.input(SHAPE, name="x")
    for n in "12":
        order = graph.constant([0, 2, 3, 1], "int32")
        x = convolve(
            graph, graph.op("transpose", x, order, shape=[1, 6, 6, 8], name=f"in{n}"), f"conv{n}"
        )
        x = graph.op(
            "transpose", x, graph.constant([0, 3, 1, 2], "int32"), shape=SHAPE, name=f"out{n}"
        )
        bias = graph.constant(np.arange(8).reshape(8, 1, 1) / 8)
        x = graph.op("add", x, bias, options=table("AddOptions"), name=f"bias{n}")
        x = graph.op("relu", x, name=f"act{n}")
    graph.returns(x, signature="run")
    return model


@pytest.fixture
def source(tmp_path):
    path = channels_first().save(tmp_path / "in.tflite")
    runtime.calibrate(path, list(SAMPLES), tmp_path / "ranges.json", progress=False)
    return path


def rows_of(plan, key="device"):
    return [(row["op"], row[key]) for row in plan["subgraphs"][0]["ops"]]


def least_snr(source, compiled, samples):
    return min(
        10 * np.log10(np.sum(want**2) / max(np.sum((got - want) ** 2), 1e-30))
        for kernels in KERNELS
        for want, got in zip(
            outputs_of(source, "reference", samples),
            outputs_of(compiled, kernels, samples),
            strict=True,
        )
    )


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ([], 10),
        (["--simplify=on"], 4),
        (["--config=pixel4"], 4),
        (["--config=pixel4", "--simplify=off"], 10),
        (["--config=pixel4", "--rewrites=off"], 10),
        (["--config=pixel4", "--rewrites=off", "--simplify=on"], 4),
        (["--quantize=dynamic", "--min-weight-elements=1"], 4),
    ],
)
def test_when_it_runs(tac_opt, tmp_path, source, flags, count):
    log = tac_opt(source, *flags, "-o", "out.tflite").stderr
    assert len(op_kinds(tmp_path / "out.tflite")) == count
    assert ("implified 10 ops to 4 (-2 add, -2 relu, -2 transpose)" in log) == (count == 4)
    assert least_snr(source, tmp_path / "out.tflite", SAMPLES) > 35


def test_source_time_is_that_of_the_model_as_it_came(tac_opt, source):
    kept = tac_opt.plan(source, "pixel4", "--simplify=off")
    assert kept["source_us"] == kept["baselines_us"]["host"]
    for flags in ([], INT8):
        plan = tac_opt.plan(source, "pixel4", *flags)
        assert plan["source_us"] == kept["source_us"] != plan["baselines_us"]["host"]


@pytest.mark.parametrize("flag", ["--pin=^bias1$=NPU", "--pin=^conv1$=NPU", "--forbid=^act1$=CPU"])
def test_constraint_follows_its_op_into_another(tac_opt, source, flag):
    slow = system(device("NPU", ["conv_2d", "add", "relu"], cost_us=150))
    assert [where for _, where in rows_of(tac_opt.plan(source, slow, flag))] == [
        "CPU",
        "NPU",
        "CPU",
        "CPU",
    ]


def test_pin_on_a_removed_op_is_met_and_a_misspelt_one_is_not(tac_opt, source):
    config = tac_opt.config(system(device("NPU", ["neg"])))
    assert "Simplified" in tac_opt(source, config, "--pin=^out1$=NPU").stderr
    assert "matches no op" in tac_opt.fails(source, config, "--pin=^out3$=NPU")
    assert "removed by simplification" in tac_opt(source, config, "--explain=out1").stdout
    assert "conv_2d" in tac_opt(source, config, "--explain=bias1").stdout


def test_constraint_on_a_removed_op_leaves_the_op_that_took_its_name(tac_opt, source):
    config = system(device("NPU", ["conv_2d", "transpose"]))
    assert {where for _, where in rows_of(tac_opt.plan(source, config, "--forbid=^in2$=NPU"))} == {
        "NPU"
    }


def test_pins_that_part_two_ops_keep_them_apart(tac_opt, source):
    config = system(device("NPU", ["conv_2d", "relu"]))
    rows = rows_of(tac_opt.plan(source, config, "--pin=conv1=CPU", "--pin=act1=NPU"))
    assert (rows[1], rows[4]) == (("conv_2d", "CPU"), ("relu", "NPU"))


def test_kept_name_follows_its_op_and_ranges_still_apply(tac_opt, tmp_path, source):
    plan = tac_opt.plan(source, system(), *INT8, "--keep-float=bias2")
    assert [own for op, own in rows_of(plan, "precision") if op == "conv_2d"] == ["i8", "f32"]
    assert least_snr(source, tmp_path / "placed.tflite", SAMPLES) > 30


def test_verify_blames_the_merged_layers(tac_opt, tmp_path, source):
    tac_opt(source, *INT8, "-o", "out.tflite")
    np.save(tmp_path / "d.npy", SAMPLES[:, 0])
    result = runtime.verify(source, tmp_path / "out.tflite", tmp_path / "d.npy")
    own = {layer.name: layer.own_snr_db for layer in result.layers if layer.own_snr_db}
    assert 30 < own["in2"] < 60
    assert 30 < own["act2"] < 60
    assert "conv1" not in own


def test_graph_stays_where_the_device_lacks_the_simpler_op(tac_opt, tmp_path):
    model = Model()
    graph = model.main
    x, weights = graph.input([1, 4, 8]), graph.constant(np.ones([8, 8]))
    graph.returns(graph.op("batch_matmul", x, weights, options=table("BatchMatMulOptions")))
    source = model.save(tmp_path / "in.tflite")
    for kind in ("batch_matmul", "fully_connected"):
        config = system(device("NPU", [kind]))
        assert rows_of(tac_opt.plan(source, config)) == [(kind, "NPU")]
        log = tac_opt(source, tac_opt.config(config)).stderr
        assert ("Not simplified" in log) == (kind == "batch_matmul")
        [row] = runtime.study("compare", source, config=tmp_path / "config.json").rows
        assert row.placement == "NPU 1"


def test_counted_loop_is_unrolled_where_that_pays(tac_opt, tmp_path):
    source = loop().save(tmp_path / "in.tflite")
    config = system(device("NPU", ["neg", "abs", "square", "mul"]))
    plan = tac_opt.plan(source, config)
    assert op_kinds(tmp_path / "placed.tflite") == ["neg", *["square", "mul"] * 3, "abs"]
    assert {where for _, where in rows_of(plan)} == {"NPU"}
    for kernels in KERNELS:
        pair = (results_at(path, kernels, [4])[0] for path in (source, tmp_path / "placed.tflite"))
        np.testing.assert_allclose(*pair, rtol=1e-6)
    for own, flags in ((system(), []), (config, ["--forbid-subgraph=condition=NPU"])):
        assert len(tac_opt.plan(source, own, *flags)["subgraphs"]) == 3


@pytest.mark.parametrize("size", [0.5, 2, 8])
@pytest.mark.parametrize("flags", [INT8, ["--precision=auto", INT8[1]]])
@pytest.mark.parametrize("kind", ["leaky_relu", "hard_swish", "gelu", "prelu"])
def test_missing_activation_is_decomposed_as_it_is_quantized(tac_opt, tmp_path, kind, flags, size):
    model = Model()
    graph = model.main
    x = convolve(graph, graph.input([1, 6, 6, 8]), "conv")
    slopes = [graph.constant(np.linspace(-0.2, 0.5, 8))] * (kind == "prelu")
    options = table("LeakyReluOptions", alpha=0.1) if kind == "leaky_relu" else None
    graph.returns(convolve(graph, graph.op(kind, x, *slopes, options=options), "last"))
    source, samples = model.save(tmp_path / "in.tflite"), size * SAMPLES.reshape(8, 1, 6, 6, 8)
    runtime.calibrate(source, list(samples), tmp_path / "ranges.json", progress=False)
    npu = device("NPU", ["conv_2d", "add", "sub", "mul", "maximum", "relu", "logistic", "quantize"])
    npu["target"]["defaults"] = {"types": ["i8"]}

    tac_opt.plan(source, system(npu), *flags)
    assert kind not in op_kinds(tmp_path / "placed.tflite")
    tac_opt(source, *INT8, "-o", "plain.tflite")
    plain = least_snr(source, tmp_path / "plain.tflite", samples)
    assert least_snr(source, tmp_path / "placed.tflite", samples) > max(plain - 4, 25)
    # A model that was quantized earlier has bits to keep.
    tac_opt.plan("plain.tflite", system(npu))
    assert kind in op_kinds(tmp_path / "placed.tflite")


def test_flex_op_runs_without_its_delegate(tac_opt, tmp_path):
    model, shape, order = Model(), [1, 2, 3, 2, 2, 3], [0, 5, 3, 1, 4, 2]
    graph = model.main
    x, axes = graph.input(shape, name="x"), graph.constant(order, "int32")
    graph.returns(graph.op("FlexTranspose", x, axes, shape=[shape[axis] for axis in order]))
    log = tac_opt(
        model.save(tmp_path / "in.tflite"),
        "--simplify=on",
        "--input-shape=x=2x2x3x2x2x3",
        "-o",
        "out.tflite",
    ).stderr
    assert "warning" not in log
    samples = SAMPLES.reshape(-1, *shape)[:2]
    for kernels in KERNELS:
        [got] = outputs_of(tmp_path / "out.tflite", kernels, samples, batch=2)
        np.testing.assert_array_equal(got[:, 0], samples[:, 0].transpose(order))


def long_chain(step):
    model = Model()
    x = model.main.input([1, 8])
    for _ in range(1500):
        x = step(model.main, model.main.op("sin", x))
    model.main.returns(x)
    return model


def test_a_large_model_that_only_loses_ops_is_planned_once(tac_opt, tmp_path):
    def step(graph, x):
        return graph.op("cos", graph.op("mul", x, graph.constant(np.ones(8))))

    path = long_chain(step).save(tmp_path / "in.tflite")
    log = tac_opt(path, tac_opt.config(system()), "-mlir-timing").stderr
    assert "Simplified 4500 ops" in log
    assert log.count("ApplyPlan") == 1


def test_a_large_model_is_left_as_it_came_if_a_device_refuses_its_fused_ops(tac_opt, tmp_path):
    def step(graph, x):
        return graph.op("relu", graph.op("add", x, x, options=table("AddOptions")))

    npu = device("NPU", ["sin", "add", "relu"])
    npu["target"]["ops"]["add"] = {
        "attributes": {"fused_activation_function": {"one_of": ["NONE"]}}
    }
    path = long_chain(step).save(tmp_path / "in.tflite")
    plan = tac_opt.plan(path, system(npu), "--rewrites=off", "--simplify=on")
    assert [where for _, where in rows_of(plan)] == ["NPU"] * 4500
